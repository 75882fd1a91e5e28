"""What the generators of the accelerator challenges have in common."""

import argparse
import json
import math
import random
import statistics
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import yaml
from adapters.networks.generation.annealing import Values, anneal, nest

CARD_FIELDS = ("baseline", "constraints", "parameters")
PUBLIC_SEED = 0
"""Gives the shipped challenge's networks and baseline, and leaves the card's technology as it is."""


class Instance:
    """Reads the command line, and the card in the working directory."""

    def __init__(self) -> None:
        parser = argparse.ArgumentParser()
        parser.add_argument("out", type=Path)
        parser.add_argument("--seed", type=int, required=True)
        parser.add_argument("--quick", action="store_true")
        arguments = parser.parse_args()
        self.out: Path = arguments.out
        self.quick: bool = arguments.quick
        self.public: bool = arguments.seed == PUBLIC_SEED
        self.chance = random.Random(arguments.seed)
        self.card: dict[str, Any] = yaml.safe_load(Path("challenge.yaml").read_bytes())

    def settings(self, values: Values) -> dict[str, Any]:
        return dict(self.card["parameters"] | nest(values))

    def finish(self, baseline: Values, starts: Iterable[Values], cost: Callable[[Values], float], steps: int) -> None:
        """Writes the card and the baseline, which is also the starter, and anneals a candidate from each start."""
        self._write("card.json", {name: self.card[name] for name in CARD_FIELDS if name in self.card})
        self._write("baseline/design.json", nest(baseline))
        self._write("starter/design.json", nest(baseline))
        for number, start in enumerate(starts):
            found = anneal(self.card["space"], start, cost, self.chance, steps)
            self._write(f"candidates/{number}/design.json", nest(found))
        # The search is done. These verdicts find poorer designs, for the probes.
        self._write("search.json", {"verdicts": 5 if self.quick else 40})

    def _write(self, name: str, document: dict[str, Any]) -> None:
        (self.out / name).parent.mkdir(parents=True, exist_ok=True)
        (self.out / name).write_text(json.dumps(document, indent=2) + "\n")


def mean_log(figures: Iterable[float]) -> float:
    """The logarithm of the geomean, by which designs are scored."""
    return statistics.fmean(map(math.log, figures))
