"""Writes a profile of each workload, on the sample input. `archeval evidence` runs it in a challenge's directory."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from adapters.rvsim.evaluate import SAMPLE_SEED, lengths
from adapters.rvsim.generation.profiles import one_field_a_line, profile, trace
from adapters.rvsim.workspace.programs.inputs import executable

# Tracing is slow, and a few rounds of the phases are like all others.
MAX_WARMUP = 160_000
MAX_INSTRUCTIONS = 80_000


def write_evidence(out: Path, workloads: Path, parameters: Mapping[str, Any]) -> None:
    warmup, instructions = map(min, lengths(parameters), (MAX_WARMUP, MAX_INSTRUCTIONS))
    out.mkdir(exist_ok=True)
    for path in sorted(workloads.glob("*.json")):
        sample = {"seed": SAMPLE_SEED, "phases": json.loads(path.read_bytes())["phases"]}
        steps = trace(executable(sample), warmup + instructions)
        (out / path.name).write_text(one_field_a_line(sample | profile(steps, warmup)))


if __name__ == "__main__":
    write_evidence(Path(sys.argv[1]), Path("workloads"), json.loads(sys.argv[2])["parameters"])
