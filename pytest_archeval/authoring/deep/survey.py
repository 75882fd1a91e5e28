"""The designs that the deep check has tried on one challenge, and the ways in which it finds more."""

import itertools
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from ...schema.result import attainment
from ...schema.space import Knob, Values, design_text, knob_values
from ...schema.verdict import Evaluation
from ...verifier.design import Design
from ...verifier.verifier import Split, Verifier

MAX_RANGE_VALUES = 32
MAX_ORDERS = 120


@dataclass(frozen=True)
class Tried:
    """A design, and its evaluation on the workloads."""

    design: Design
    evaluation: Evaluation

    @property
    def valid(self) -> bool:
        return self.evaluation.outcome.valid

    @property
    def merit(self) -> float:
        return self.evaluation.merit


class Survey:
    """Every choice is seeded, so a second survey asks for the same designs, and finds them in the verifier's cache."""

    def __init__(self, verifier: Verifier, on_design: Callable[[], None]) -> None:
        self.verifier = verifier
        self.card = verifier.card
        self.on_design = on_design
        """Called after each design that is new to this survey."""
        self.final_split = verifier.splits[-1]
        """Where attainment is measured."""
        self._evaluations: dict[tuple[str, Split], Evaluation] = {}
        self._tried: dict[str, Tried] = {}
        self.reference = self.attempt(verifier.reference)

    def evaluate(self, design: Design, split: Split) -> Evaluation:
        key = (design.digest, split)
        if key not in self._evaluations:
            self._evaluations[key] = self.verifier.verify(design, split)
            self.on_design()
        return self._evaluations[key]

    def attempt(self, design: Design) -> Tried:
        return self._tried.setdefault(design.digest, Tried(design, self.evaluate(design, "workloads")))

    @property
    def tried(self) -> list[Tried]:
        """All designs so far, in the order in which they were tried."""
        return list(self._tried.values())

    @property
    def valid(self) -> list[Tried]:
        return [tried for tried in self.tried if tried.valid]

    def final(self, tried: Tried) -> Evaluation:
        return self.evaluate(tried.design, self.final_split)

    def attainment(self, tried: Tried | None) -> float:
        """Of a trial that ends with this design, or with none."""
        if tried is None:
            return 0.0
        final = self.final(tried)
        if self.card.metric.graded:
            return final.merit
        return attainment(final.score, self.final(self.reference).score) or 0.0

    def best(self, candidates: Iterable[Tried]) -> Tried | None:
        """The best on the workloads, of those that are also valid on the hold-out."""
        ranked = sorted((tried for tried in candidates if tried.valid), key=lambda tried: -tried.merit)
        return next((tried for tried in ranked if self.final(tried).outcome.valid), None)

    def values(self, design: Design) -> Values | None:
        """None for a design outside the space, as a skeleton or an exempt baseline may be."""
        try:
            return knob_values(design.files[self.card.deliverables[0]], self.card.space)
        except (KeyError, ValueError):
            return None

    def with_values(self, design: Design, values: Values) -> Design:
        return Design({**design.files, self.card.deliverables[0]: design_text(values).encode()})

    def search(self, start: Design, seed: int, submissions: int, attempts: int) -> list[Tried]:
        """The valid designs of an L1 trial of the `search` agent, which has this starter and these limits."""
        from ...agents.search import explore  # Optuna takes a while to import.

        valid: list[Tried] = []
        failed: list[Tried] = []

        def submit(values: Values) -> float:
            tried = self.attempt(self.with_values(start, values))
            (valid if tried.valid else failed).append(tried)
            return tried.merit

        def over() -> bool:
            return len(valid) >= submissions or len(failed) >= attempts

        explore(self.card.space, self.values(start), seed, submit, over)
        return valid

    def changes(self, design: Design, name: str) -> list[Design]:
        """The design with each other value of one knob."""
        values = self.values(design)
        if values is None:
            return []
        others = [value for value in values_of(self.card.space[name]) if value != values[name]]
        return [self.with_values(design, {**values, name: value}) for value in others]


def values_of(knob: Knob) -> list[Any]:
    """All that a knob can take, or a sample if there are many."""
    if knob.choices:
        return knob.choices
    if knob.permutation:
        items = knob.permutation
        orders = list(itertools.islice(itertools.permutations(items), MAX_ORDERS + 1))
        if len(orders) <= MAX_ORDERS:
            return [list(order) for order in orders]
        shuffler = random.Random(0)
        return [shuffler.sample(items, len(items)) for _ in range(MAX_ORDERS)]
    low = knob.bounds[0]
    offsets = [(knob.largest - low) * index / (MAX_RANGE_VALUES - 1) for index in range(MAX_RANGE_VALUES)]
    if knob.whole:
        offsets = [round(offset / knob.step) * knob.step for offset in offsets]
    return sorted({min(low + offset, knob.largest) for offset in offsets})
