"""How much faster `-n 2` is than `-n 0` on work that the simulator bounds. Run `python benchmarks/scaling.py`."""

import shutil
import sys
import tempfile
import uuid
from pathlib import Path

from harness import BIN, seconds
from trivial import childrens_cpu_seconds

from pytest_archeval.schema.challenge import SUITE

CHALLENGE = SUITE / "challenges/dram_controller"
COPIES = 6


def run(workers: int, copies: int) -> float:
    """Each copy has one workload, which one worker cannot spread over cores, and a fingerprint that is not cached."""
    with tempfile.TemporaryDirectory() as directory:
        for number in range(copies):
            copy = Path(shutil.copytree(CHALLENGE, Path(directory, f"challenges/c{number}")))
            (copy / "salt").write_text(uuid.uuid4().hex)
            for workload in [*sorted((copy / "workloads").iterdir())[1:], *(copy / "holdout").iterdir()]:
                workload.unlink()
        return seconds(BIN / "pytest", "--agent=search", f"-n{workers}", cwd=Path(directory))


def report(workers: int, copies: int) -> float:
    """Where CPU time grows with the workers, the machine's cores slow each other down."""
    before = childrens_cpu_seconds()
    took = run(workers, copies)
    print(f"-n {workers}: {took:.1f} s, {childrens_cpu_seconds() - before:.1f} CPU s")
    return took


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else COPIES
    print(f"{report(0, count) / report(2, count):.2f}× as fast")
