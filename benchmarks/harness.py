"""What the harness itself costs: the idle plugin, a trial, many trials at once and in a row, and collection.

Run `python benchmarks/harness.py [TRIALS_IN_A_ROW]` on a quiet Linux machine. The default is 10,000.
"""

import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import trivial
from tabulate import tabulate
from trivial import FRONT_ENDS

from pytest_archeval.sandbox.environments import base_tree
from pytest_archeval.schema.challenge import SUITE

BIN = Path(sys.executable).parent
TEMPLATE = SUITE / "adapters/script/template"
TRIALS = 1000
AT_ONCE = 256
IDLE_SECONDS = 5
TOGETHER = f"""
import os, threading, time
from pathlib import Path

def family(pid):
    lists = Path(f"/proc/{{pid}}/task").glob("*/children")
    return [pid, *(each for path in lists for child in path.read_text().split() for each in family(child))]

def cpu_seconds(pids):
    fields = (Path(f"/proc/{{pid}}/stat").read_text().rpartition(")")[2].split() for pid in pids)
    return sum(int(each[11]) + int(each[12]) for each in fields) / os.sysconf("SC_CLK_TCK")

def survey():
    time.sleep(1)
    pids = family(os.getpid())
    before = cpu_seconds(pids)
    time.sleep({IDLE_SECONDS})
    idle = cpu_seconds(pids) - before
    rollups = (Path(f"/proc/{{pid}}/smaps_rollup").read_text() for pid in pids)
    Path("figures").write_text(f"{{sum(int(each.partition('Pss:')[2].split()[0]) for each in rollups)}} {{idle}}")

all_open = threading.Barrier({AT_ONCE}, survey, timeout=600)
solve_alone = solve

def solve(trial):
    solve_alone(trial)
    all_open.wait()
"""
"""Each agent waits, after its verdict, until all have had theirs and their processes have been measured."""
REMEMBERING = """
solve_only = solve

def solve(trial):
    solve_only(trial)
    with open("/proc/self/status") as status, open("figures", "a") as figures:
        print(status.read().partition("VmRSS:")[2].split()[0], file=figures)
"""


def seconds(*command: str | Path, cwd: Path, repeats: int = 1) -> float:
    return statistics.median(trivial.seconds(*command, cwd=cwd) for _ in range(repeats))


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


def trials(root: Path) -> Iterator[list[object]]:
    times = {
        front: trivial.trial_and_start(partial(trivial.run, root, front, "bwrap"), TRIALS)[0] for front in FRONT_ENDS
    }
    challenge = root / "challenges/trivial"
    evaluate = [
        "env",
        f"PATH={base_tree()}/bin",
        "bash",
        "evaluate.sh",
        "reference",
        "workloads/work",
        str(root / "out"),
    ]
    bare = seconds(*evaluate, cwd=challenge, repeats=21)
    for front, each in times.items():
        yield [
            f"a trivial trial, over {TRIALS:,}, {front}",
            f"{each * 1000:.1f} ms",
            f"{each / bare:.1f}× its bare evaluation",
        ]


def at_once(root: Path) -> Iterator[list[object]]:
    """Memory is the sum of the proportional set sizes of the process, its sandboxes and its `git` processes."""
    trivial.run(root, "Engine.evaluate", "bwrap", AT_ONCE, at_once=AT_ONCE, agent=trivial.AGENT + TOGETHER)
    kilobytes, idle_seconds = take_figures(root)
    megabytes = kilobytes / 1024
    yield [f"memory of {AT_ONCE} open trials", f"{megabytes:,.0f} MB", f"{megabytes / AT_ONCE:.1f} MB each"]
    yield ["their CPU time while they wait", f"{idle_seconds / IDLE_SECONDS:.1%} of a core", ""]


def in_a_row(root: Path, count: int) -> Iterator[list[object]]:
    for front in FRONT_ENDS:
        trivial.run(root, front, "bwrap", count, agent=trivial.AGENT + REMEMBERING)
        kilobytes = take_figures(root)
        early, late = kilobytes[count // 10], kilobytes[-1]
        ratio = f"{late / early:.2f}× that after {count // 10:,}"
        yield [f"memory after {count:,} in a row, {front}", f"{late / 1024:.0f} MB", ratio]


def take_figures(root: Path) -> list[float]:
    """What the agents of the last run have noted."""
    words = (root / "figures").read_text().split()
    (root / "figures").unlink()
    return list(map(float, words))


def collection(root: Path) -> list[list[object]]:
    times = {}
    for count in (100, 1000):
        for number in range(count):
            shutil.copytree(TEMPLATE, root / f"challenges/c{number}", dirs_exist_ok=True)
        times[count] = seconds(BIN / "pytest", "--agent=starter", "--collect-only", "-q", cwd=root, repeats=3)
    return [["--collect-only on 1,000 challenges", f"{times[1000]:.2f} s", f"{times[1000] / times[100]:.1f}× 100"]]


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        plain, project, suite = (Path(tempfile.mkdtemp(dir=directory)) for _ in range(3))
        count = int(sys.argv[1]) if sys.argv[1:] else 10_000
        rows = [idle(plain), *trials(project), *at_once(project), *in_a_row(project, count), *collection(suite)]
    print(tabulate(rows, ["", "measured", "ratio"]))


if __name__ == "__main__":
    main()
