"""What the generators of the accelerator challenges have in common."""

import math
import statistics
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml
from adapters.generation.instance import Instance
from adapters.networks.generation.annealing import Cost, Mend, Values, anneal, nest

CARD_FIELDS = ("baseline", "constraints", "parameters")
VERDICTS = 24
"""The annealing has found the reference. These verdicts find poorer designs, for the probes."""


class AcceleratorInstance(Instance):
    """It starts from the card in the working directory."""

    def __init__(self) -> None:
        super().__init__()
        self.card: dict[str, Any] = yaml.safe_load(Path("challenge.yaml").read_bytes())

    def settings(self, values: Values) -> dict[str, Any]:
        return dict(self.card["parameters"] | nest(values))

    def finish(self, baseline: Values, starts: Iterable[Values], cost: Cost, steps: int, mend: Mend = dict) -> None:
        """Writes the card and the baseline, which is also the starter, and anneals a candidate from each start."""
        self.write("card.json", {name: self.card[name] for name in CARD_FIELDS if name in self.card})
        self.write("baseline/design.json", nest(baseline))
        self.write("starter/design.json", nest(baseline))
        found = [anneal(self.card["space"], start, cost, self.chance, steps, mend) for start in starts]
        self.write_search(map(nest, found), verdicts=0 if self.quick else VERDICTS)


def remembered(cost: Cost) -> Cost:
    """A search comes back to many designs."""
    known: dict[str, float] = {}

    def recall(values: Values) -> float:
        key = repr(sorted(values.items()))
        if key not in known:
            known[key] = cost(values)
        return known[key]

    return recall


def mean_log(figures: Iterable[float]) -> float:
    """The logarithm of the geomean, by which designs are scored."""
    return statistics.fmean(map(math.log, figures))
