"""Finds good designs by annealing on the estimate. Accuracy is measured, but only for designs that would be kept."""

import math
from dataclasses import dataclass, field
from operator import ge, le
from random import Random
from statistics import fmean
from typing import Any

from adapters.zigzag_cim import measures
from adapters.zigzag_cim.generation import estimate
from adapters.zigzag_cim.measures import Knobs

Space = dict[str, list[Any]]

ACCURACY_KNOBS = {
    "hidden": 1,
    "weight_bits": 1,
    "activation_bits": 1,
    "rows": -1,
    "cell_size": 1,
    "dac_bits": -1,
    "adc_bits": 1,
}
"""With the direction in which each makes a design more accurate, as a rule."""
FIRST_TEMPERATURE = 0.25
"""The rise in the logarithm of `edp` that the search accepts at first, about one time in three."""
DOUBT = 0.02
"""Within this distance of the floor, a rough measurement cannot say whether a design holds it."""
AREA_MARGIN = 0.9999
"""The estimate's constants are rounded."""


@dataclass
class Problem:
    parameters: Knobs
    workloads: list[dict[str, Any]]
    area_mm2: float
    floor: float
    _costs: dict[str, float] = field(default_factory=dict)
    _accuracies: dict[tuple[Any, ...], float] = field(default_factory=dict)
    _holds: dict[tuple[int, ...], bool] = field(default_factory=dict)

    def cost(self, design: Knobs) -> float:
        """The mean logarithm of the estimated `edp`. Infinite for a design that would be rejected unsimulated."""
        knobs, key = self.parameters | design, repr(design)
        if knobs["activation_bits"] % knobs["dac_bits"] or estimate.area(knobs) > AREA_MARGIN * self.area_mm2:
            return math.inf
        if key not in self._costs:
            self._costs[key] = round(fmean(math.log(estimate.edp(knobs, each)) for each in self.workloads), 9)
        return self._costs[key]

    def accuracy(self, design: Knobs) -> float:
        knobs = self.parameters | design
        key = tuple(knobs[name] for name in (*ACCURACY_KNOBS, "trainings", "chips"))
        if key not in self._accuracies:
            self._accuracies[key] = measures.accuracy(knobs)
        return self._accuracies[key]

    def rough_accuracy(self, design: Knobs) -> float:
        return self.accuracy(design | {"trainings": min(3, self.parameters["trainings"]), "chips": 1})

    def holds_floor(self, design: Knobs, may_guess: bool) -> bool:
        """A design that is in no respect finer than one that failed is not measured.

        With `may_guess`, neither is one that is in no respect coarser than one that held.
        """
        knobs = self.parameters | design
        fineness = tuple(direction * knobs[name] for name, direction in ACCURACY_KNOBS.items())
        if fineness not in self._holds:
            if any(not held and all(map(le, fineness, other)) for other, held in self._holds.items()):
                return False
            if may_guess and any(held and all(map(ge, fineness, other)) for other, held in self._holds.items()):
                return True
            rough = self.rough_accuracy(design)
            self._holds[fineness] = (rough if abs(rough - self.floor) > DOUBT else self.accuracy(design)) >= self.floor
        return self._holds[fineness]

    def best(self, start: Knobs, space: Space, walks: int, steps: int, draw: Random) -> list[Knobs]:
        """The end of each of several walks, the best first."""
        return sorted((self.anneal(start, space, steps, draw) for _ in range(walks)), key=self.cost)

    def anneal(self, start: Knobs, space: Space, steps: int, draw: Random) -> Knobs:
        """The best design met on a walk from a valid one. Knobs that `space` does not name keep their values."""
        best = current = start
        for step in range(steps):
            design = neighbour(current, space, draw)
            allowance = FIRST_TEMPERATURE * (1 - step / steps) * draw.expovariate(1)
            cost = self.cost(design)
            if cost < self.cost(current) + allowance and self.holds_floor(design, may_guess=cost >= self.cost(best)):
                current = design
                best = min(best, design, key=self.cost)
        return best


def neighbour(design: Knobs, space: Space, draw: Random) -> Knobs:
    """Several knobs move at once, because area and accuracy that one gives up are needed by another."""
    moved = dict(design)
    for name in draw.sample(list(space), draw.randint(1, min(4, len(space)))):
        place = space[name].index(design[name]) + draw.choice([-2, -1, -1, 1, 1, 2])
        moved[name] = space[name][min(max(place, 0), len(space[name]) - 1)]
    return moved
