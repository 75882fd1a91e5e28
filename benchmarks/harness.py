"""What the harness itself costs: the idle plugin, a trial and collection.

Run `python benchmarks/harness.py` on a quiet machine.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

from tabulate import tabulate

from pytest_archeval.sandbox.environments import base_tree
from pytest_archeval.schema.challenge import SUITE

BIN = Path(sys.executable).parent
TEMPLATE = SUITE / "adapters/script/template"
AGENTS = """
import json, resource, pytest

@pytest.fixture
def agent_trivial(entry):
    def solve(trial):
        design = {"sets": 16, "ways": 4, "line_bytes": 64, "new": entry.repeat}
        trial.write("design.json", json.dumps(design))
        assert trial.submit_and_wait().score
        with open("memory", "w") as file:
            print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, file=file)
    return solve
"""


def seconds(*command: str | Path, cwd: Path, repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        times.append(time.perf_counter() - start)
        if done.returncode:
            sys.exit(done.stdout)
    return statistics.median(times)


def idle(root: Path) -> list[object]:
    (root / "test_one.py").write_text("def test_one(): pass\n")
    pairs = [[seconds(BIN / "pytest", "-q", *off, cwd=root) for off in ([], ["-p", "no:archeval"])] for _ in range(21)]
    without = statistics.median(off for _, off in pairs)
    added = statistics.median(on - off for on, off in pairs)
    return [
        "the idle plugin adds to pytest's start",
        f"{added * 1000:.0f} ms",
        f"{1 + added / without:.2f}× without it",
    ]


def trials(root: Path, count: int) -> list[list[object]]:
    """Every design is new, so none is answered from the cache."""
    challenge = Path(shutil.copytree(TEMPLATE, root / "challenges/cache", ignore=shutil.ignore_patterns("holdout")))
    card = (challenge / "challenge.yaml").read_text()
    (challenge / "challenge.yaml").write_text(card.partition("space:")[0])
    (root / "conftest.py").write_text(AGENTS)

    def run(repeats: int) -> float:
        (challenge / "prompt.md").write_text(uuid.uuid4().hex)
        return seconds(BIN / "pytest", "--agent=trivial", "--setting=L1", f"--archeval-repeats={repeats}", cwd=root)

    run(1)
    each = (run(count + 1) - run(1)) / count
    evaluate = ["env", f"PATH={base_tree()}/bin", "bash", "evaluate.sh", challenge / "reference"]
    workloads = (challenge / "workloads").iterdir()
    bare = sum(seconds(*evaluate, workload, root / "result", cwd=challenge, repeats=9) for workload in workloads)
    run(count)
    megabytes = int((root / "memory").read_text()) / 1024
    return [
        [f"a whole trial, over {count}", f"{each * 1000:.0f} ms", f"{each / bare:.2f}× its bare evaluation"],
        [f"a worker's memory after {count} trials", f"{megabytes:.0f} MB", ""],
    ]


def collection(root: Path) -> list[list[object]]:
    times = {}
    for count in (100, 1000):
        for number in range(count):
            shutil.copytree(TEMPLATE, root / f"challenges/c{number}", dirs_exist_ok=True)
        times[count] = seconds(BIN / "pytest", "--agent=starter", "--collect-only", "-q", cwd=root, repeats=3)
    return [["--collect-only on 1,000 challenges", f"{times[1000]:.2f} s", f"{times[1000] / times[100]:.1f}× 100"]]


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        roots = [Path(directory, name) for name in ("idle", "trials", "collection")]
        for root in roots:
            root.mkdir()
        rows = [idle(roots[0]), *trials(roots[1], int(sys.argv[1]) if sys.argv[1:] else 100), *collection(roots[2])]
    print(tabulate(rows, ["", "measured", "ratio"]))


if __name__ == "__main__":
    main()
