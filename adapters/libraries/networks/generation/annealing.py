"""Simulated annealing over a card's space. A generator calls its model directly, which is cheaper than a verdict."""

import math
import random
from collections.abc import Callable
from typing import Any

Values = dict[str, Any]
"""By the knob's dotted name."""
Space = dict[str, Any]
"""As the card spells it."""
Cost = Callable[[Values], float]
"""A logarithm, or infinite for an invalid design, which takes no step."""
Mend = Callable[[Values], Values]

HEAT = 0.02
KNOBS_IN_A_MOVE = (1, 1, 1, 2, 2, 3)
STRIDES = (-4, -2, -1, -1, 1, 1, 2, 4)


def anneal(space: Space, start: Values, cost: Cost, chance: random.Random, steps: int, mend: Mend = dict) -> Values:
    """The cheapest design met. `mend` may improve each move, by a rule that takes no simulation."""
    here = best = start
    here_cost = best_cost = cost(start)
    step = 0
    while step < steps:
        names = chance.sample(list(space), min(len(space), chance.choice(KNOBS_IN_A_MOVE)))
        moved = mend(here | {name: _near(space[name], here[name], chance) for name in names})
        moved_cost = round(cost(moved), 9)
        if moved_cost == math.inf:
            continue
        step += 1
        if moved_cost <= here_cost + HEAT * (1 - step / steps) * chance.expovariate(1):
            here, here_cost = moved, moved_cost
        if moved_cost < best_cost:
            best, best_cost = moved, moved_cost
    return best


def choices(knob: Any) -> list[Any]:
    if isinstance(knob, list):
        return knob
    return list(knob.get("choices") or range(knob["min"], knob["max"] + 1, knob.get("step", 1)))


def nest(values: Values) -> dict[str, Any]:
    design: dict[str, Any] = {}
    for name, value in values.items():
        *parents, leaf = name.split(".")
        node = design
        for parent in parents:
            node = node.setdefault(parent, {})
        node[leaf] = value
    return design


def _near(knob: Any, value: Any, chance: random.Random) -> Any:
    if isinstance(value, list):
        order = list(value)
        item = order.pop(chance.randrange(len(order)))
        order.insert(chance.randint(0, len(order)), item)
        return order
    options = choices(knob)
    if isinstance(value, str):
        return chance.choice(options)
    return options[min(max(options.index(value) + chance.choice(STRIDES), 0), len(options) - 1)]
