"""What the generators of the in-memory challenges share: the searches and the files."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import Any

import yaml
from adapters.generation.instance import Instance

from adapters.zigzag_cim.generation.search import ACCURACY_KNOBS, Problem, Space
from adapters.zigzag_cim.measures import Knobs

EVIDENCE_REACH = 0.04
"""The evidence holds designs whose accuracy is about this close to the floor, or closer."""


@dataclass(frozen=True)
class Effort:
    walks: int
    steps: int
    evidence_rows: int
    verdicts: int
    sampling: dict[str, int]
    """The `trainings` and `chips` over which an instance averages its accuracy."""


class MacroInstance(Instance):
    """It starts as the challenge in the working directory."""

    def __init__(self, full: Effort, quick: Effort) -> None:
        super().__init__()
        self.effort = quick if self.quick else full
        self.card = yaml.safe_load(Path("challenge.yaml").read_bytes())
        self.space: Space = {name: knob["choices"] for name, knob in self.card["space"].items()}
        self.starter: Knobs = json.loads(Path("starter/design.json").read_bytes())

    def problem(self, workloads: Iterable[dict[str, Any]], areas: list[float]) -> Problem:
        """Draws the budget, the noise and the seeds, and a floor that the starter clears."""
        area, accuracy = self.card["constraints"]
        problem = Problem(self.card["parameters"], list(workloads), area["max"], accuracy["min"])
        if not self.public:
            problem.parameters.update(
                self.effort.sampling,
                cell_noise=self.chance.randint(10, 35) / 100,
                read_noise=self.chance.randint(10, 50) / 10_000,
                first_seed=self.chance.randrange(10**6),
            )
            problem.area_mm2 = area["max"] = self.chance.choice(areas)
            margin = self.chance.uniform(0.015, 0.06)
            problem.floor = accuracy["min"] = round(problem.accuracy(self.starter) - margin, 3)
        return problem

    def finish(self, problem: Problem, fixed: Knobs, rule: str) -> None:
        """The baseline is the best design found with the `fixed` knobs, and the candidates those found without."""
        effort = self.effort
        free = {name: values for name, values in self.space.items() if name not in fixed}
        baseline = problem.best(self.starter | fixed, free, effort.walks, effort.steps, self.chance)[0]
        self.write("baseline/design.json", baseline)
        if self.quick:
            self.write("starter/design.json", baseline)
        found = problem.best(baseline, self.space, 2 * effort.walks, effort.steps, self.chance)
        self.write_search(found[: effort.walks], effort.verdicts)

        rows = sorted(islice(self._accuracies(problem), effort.evidence_rows), key=lambda row: list(row.values()))
        self.write_table("evidence/accuracy.csv", rows)
        changes = {name: self.card[name] for name in ("parameters", "constraints")}
        self.write("card.json", changes | {"baseline": {"description": rule}})

    def _accuracies(self, problem: Problem) -> Iterator[Knobs]:
        names = [name for name in ACCURACY_KNOBS if name in self.space]
        settings = list(product(*(self.space[name] for name in names)))
        self.chance.shuffle(settings)
        for values in settings:
            design = dict(zip(names, values, strict=True))
            knobs = problem.parameters | design
            possible = knobs["activation_bits"] % knobs["dac_bits"] == 0
            if possible and abs(problem.rough_accuracy(design) - problem.floor) < EVIDENCE_REACH:
                yield design | {"accuracy": round(problem.accuracy(design), 4)}
