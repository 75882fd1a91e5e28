"""What the generators of the rvsim challenges share: drawn workloads, and the files of an instance."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from adapters.generation.instance import Instance

from adapters.rvsim.evaluate import static_costs
from adapters.rvsim.generation.evidence import write_evidence
from adapters.rvsim.machine import DEFAULTS
from adapters.rvsim.workspace.costs import Design

Phase = dict[str, Any]

# For each kernel: the `count` that makes a call of about 6,000 instructions, and the choices for its other fields.
KERNELS: dict[str, tuple[int, dict[str, Sequence[float]]]] = {
    "sort": (40, {}),
    "forest": (7, {"groves": (1, 2, 3), "drift": (0.02, 0.04, 0.08)}),
    "compress": (350, {"words": (50, 100, 200)}),
    "gemm": (11, {}),
    "cipher": (4, {}),
    "join": (200, {"skew": (0.3, 0.6, 0.9)}),
    "lookup": (40, {"skew": (0.3, 0.6)}),
    "stencil": (8, {"columns": (32, 48, 64)}),
    "triad": (600, {}),
    "transpose": (32, {"columns": (16, 24, 32)}),
    "update": (200, {}),
    "histogram": (100, {"skew": (0, 0.3, 0.6)}),
    "embedding": (28, {"skew": (0, 0.3, 0.6)}),
    "chase": (100, {"run": (4, 8, 16, 32)}),
}
QUICK_LENGTHS = {"warmup": 10_000, "instructions": 15_000}


def fixed(*names: str) -> dict[str, dict[str, Any]]:
    """These sections of the default machine."""
    defaults = json.loads(DEFAULTS.read_bytes())
    return {name: defaults[name] for name in names}


def cache(sets: int, ways: int, policy: str = "lru", **inclusion: str) -> dict[str, Any]:
    return {"sets": sets, "ways": ways, "policy": policy, **inclusion}


class RvsimInstance(Instance):
    def __init__(self) -> None:
        super().__init__()
        self.workload_count = 2 if self.quick else 4

    def phase(self, kernels: Sequence[str], **fields: float) -> Phase:
        """One of the kernels, with these fields and with the others drawn."""
        kernel = self.chance.choice(kernels)
        count, choices = KERNELS[kernel]
        share = self.chance.uniform(0.6, 1.4) * (0.5 if self.quick else 1)
        drawn = {name: self.chance.choice(values) for name, values in choices.items()}
        return {"kernel": kernel, "count": max(2, round(count * share)), **drawn, **fields}

    def write_workloads(self, workloads: Iterable[Sequence[Phase]], parameters: Mapping[str, Any]) -> None:
        for number, phases in enumerate(workloads, 1):
            for split in "workloads", "holdout":
                self.write(f"{split}/mix_{number}.json", {"seed": 1 + self.chance.getrandbits(48), "phases": phases})
        write_evidence(self.out / "evidence", self.out / "workloads", parameters)

    def write_card(self, parameters: Mapping[str, Any], baseline: Design, description: str, slack: float) -> None:
        """The budget is the baseline's cost times `slack`. The agent starts from the baseline."""
        ((metric, cost),) = static_costs(parameters, baseline).items()
        budget = round(cost * slack, 3) if metric == "area_mm2" else round(cost * slack)
        card = {
            "parameters": parameters,
            "constraints": [{"metric": metric, "max": budget}],
            "baseline": {"description": description},
        }
        self.write("card.json", card)
        self.write("baseline/design.json", baseline)
        self.write("starter/design.json", baseline)
