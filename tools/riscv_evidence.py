"""Regenerate evidence/ for the gem5 challenges, from the programs' sample inputs.

Usage: python tools/riscv_evidence.py CHALLENGE_DIR..., from the repository's root, with unicorn==2.1.4 and the
ziglang of adapters/libraries/riscv/adapter.yaml.
adapters/libraries/riscv/workspace/programs/README.md explains the fields.
"""

import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
sys.path.insert(0, str(Path(__file__).parent / "libraries"))

from adapters.riscv.images import SAMPLE_SEED, compile_program, image
from adapters.riscv.inputs import GENERATORS

from adapters.rvsim.generation.profiles import one_field_a_line, profile, trace

MAX_INSTRUCTIONS = 10_000_000


def main(challenge: Path) -> None:
    (challenge / "evidence").mkdir(exist_ok=True)
    for workload in sorted((challenge / "workloads").iterdir()):
        name = json.loads(workload.read_bytes())["program"]
        with tempfile.TemporaryDirectory() as compiled:
            compile_program(name, Path(compiled))
            steps = trace(image(name, SAMPLE_SEED, Path(compiled)), MAX_INSTRUCTIONS)
        fields = {"description": GENERATORS[name].__doc__, **profile(steps)}
        (challenge / "evidence" / f"{name}.json").write_text(one_field_a_line(fields))


if __name__ == "__main__":
    for directory in sys.argv[1:]:
        main(Path(directory))
