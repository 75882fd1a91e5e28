"""What the generators of the in-memory challenges share: the command line, the searches and the files."""

import argparse
import csv
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from random import Random
from typing import Any

import yaml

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


class Instance:
    """It starts as the challenge in the working directory. With `--shipped`, it keeps that card's technology."""

    def __init__(self, full: Effort, quick: Effort) -> None:
        parser = argparse.ArgumentParser()
        parser.add_argument("out", type=Path)
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--quick", action="store_true")
        parser.add_argument("--shipped", action="store_true")
        arguments = parser.parse_args()
        self.out: Path = arguments.out
        self.quick: bool = arguments.quick
        self.shipped: bool = arguments.shipped
        self.effort = quick if self.quick else full
        self.draw = Random(arguments.seed)

        self.card = yaml.safe_load(Path("challenge.yaml").read_bytes())
        self.space: Space = {name: knob["choices"] for name, knob in self.card["space"].items()}
        self.starter: Knobs = json.loads(Path("starter/design.json").read_bytes())

    def problem(self, workloads: Iterable[dict[str, Any]], areas: list[float], **if_quick: int) -> Problem:
        """Draws the budget, the noise and the seeds, and a floor that the starter clears."""
        area, accuracy = self.card["constraints"]
        problem = Problem(self.card["parameters"], list(workloads), area["max"], accuracy["min"])
        if self.quick:
            problem.parameters.update(if_quick)
        if not self.shipped:
            problem.parameters.update(
                cell_noise=self.draw.randint(10, 35) / 100,
                read_noise=self.draw.randint(10, 50) / 10_000,
                first_seed=self.draw.randrange(10**6),
            )
            problem.area_mm2 = area["max"] = self.draw.choice(areas)
            problem.floor = accuracy["min"] = round(problem.accuracy(self.starter) - self.draw.uniform(0.01, 0.04), 3)
        return problem

    def finish(self, problem: Problem, fixed: Knobs, rule: str) -> None:
        """The baseline is the best design found with the `fixed` knobs, and the candidates those found without."""
        effort = self.effort
        free = {name: values for name, values in self.space.items() if name not in fixed}
        baseline = problem.best(self.starter | fixed, free, effort.walks, effort.steps, self.draw)[0]
        self.write("baseline/design.json", baseline)
        for number, design in enumerate(problem.best(baseline, self.space, 2 * effort.walks, effort.steps, self.draw)):
            self.write(f"candidates/walk_{number:02}/design.json", design)

        rows = sorted(islice(self._accuracies(problem), effort.evidence_rows), key=lambda row: list(row.values()))
        self.write_table("evidence/accuracy.csv", rows)
        changes = {name: self.card[name] for name in ("parameters", "constraints")}
        self.write("card.json", changes | {"baseline": {"description": rule}})
        self.write("search.json", {"verdicts": effort.verdicts})

    def _accuracies(self, problem: Problem) -> Iterator[Knobs]:
        names = [name for name in ACCURACY_KNOBS if name in self.space]
        settings = list(product(*(self.space[name] for name in names)))
        self.draw.shuffle(settings)
        for values in settings:
            design = dict(zip(names, values, strict=True))
            knobs = problem.parameters | design
            possible = knobs["activation_bits"] % knobs["dac_bits"] == 0
            if possible and abs(problem.rough_accuracy(design) - problem.floor) < EVIDENCE_REACH:
                yield design | {"accuracy": round(problem.accuracy(design), 4)}

    def write(self, name: str, document: Any) -> None:
        self._place(name).write_text(json.dumps(document, indent=1) + "\n")

    def write_table(self, name: str, rows: list[dict[str, Any]]) -> None:
        with self._place(name).open("w") as file:
            writer = csv.DictWriter(file, rows[0], lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)

    def _place(self, name: str) -> Path:
        path = self.out / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path
