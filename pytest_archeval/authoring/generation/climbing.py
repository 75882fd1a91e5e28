"""The search that finds an instance's reference.

It draws only from `random.Random.random`, whose numbers are the same in every Python, so a seed gives one result
everywhere. Optuna's samplers, which the `search` agent uses, change with its version and with NumPy's.
"""

import random
from collections.abc import Sequence
from typing import Any, TypeVar

from ...schema.space import Knob, Values, design_text
from ..deep.survey import Survey, Tried, values_of

T = TypeVar("T")

KNOBS_IN_A_MOVE = (1, 1, 2, 2, 2, 3, 4)
"""A full budget can be spent better only by changing several knobs at once."""
STRIDES = (-1, -1, -1, 1, 1, 1, -2, 2, -4, 4)
TRIES_FOR_A_VERDICT = 30
"""Most moves break a constraint or repeat a design, which takes no simulation."""


class Climber:
    def __init__(self, survey: Survey, seed: int) -> None:
        self._survey = survey
        self._space = survey.card.space
        self._random = random.Random(seed)
        self._seen: set[str] = set()

    def climb(self, start: Tried, verdicts: int) -> None:
        """Move from the best design so far. The survey keeps all that were tried."""
        self._walk(start, verdicts, uphill=True)

    def wander(self, start: Tried, verdicts: int) -> None:
        """Move from the last valid design, to find poor and middling ones."""
        self._walk(start, verdicts, uphill=False)

    def _walk(self, here: Tried, verdicts: int, uphill: bool) -> None:
        spent = 0
        for _ in range(verdicts * TRIES_FOR_A_VERDICT):
            values = self._survey.values(here.design)
            if values is None or spent == verdicts:
                return
            moved = self._move(values)
            if moved == values or design_text(moved) in self._seen:
                continue
            self._seen.add(design_text(moved))
            tried = self._survey.attempt(self._survey.with_values(here.design, moved))
            spent += tried.valid or tried.evaluation.measured_rejection
            if tried.valid and (not uphill or tried.merit >= here.merit):
                here = tried

    def _move(self, values: Values) -> Values:
        names = [self._pick(list(self._space)) for _ in range(self._pick(KNOBS_IN_A_MOVE))]
        return {**values, **{name: self._other(self._space[name], values[name]) for name in names}}

    def _other(self, knob: Knob, value: Any) -> Any:
        """A number moves to one nearby, an order has one item moved, and any other choice is drawn anew."""
        if knob.permutation:
            order = list(value)
            item = order.pop(self._pick(range(len(order))))
            order.insert(self._pick(range(len(order) + 1)), item)
            return order
        options = values_of(knob)
        if any(type(option) not in (int, float) for option in options):
            return self._pick(options)
        options = sorted({*options, value})
        place = options.index(value) + self._pick(STRIDES)
        return options[min(max(place, 0), len(options) - 1)]

    def _pick(self, items: Sequence[T]) -> T:
        return items[int(self._random.random() * len(items))]
