"""How `archeval report` and `history` grow with the stored trials, and how long the page takes to open in Chromium.

Run `python benchmarks/reports.py` on a quiet machine. The results are made up, and a third are at L1 with 20
submissions. Every trial has the events, history and assessment of one in the reference run. The first repeats, which
are those whose designs a report reads, also have its submitted files.
"""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import psutil
from tabulate import tabulate

ROOT = Path(__file__).resolve().parents[1]
REAL = ROOT / "reports/reference/trials/layer_mapping-search-L1-r1"
SIZES = (2_500, 10_000)
STORE = "from tests.stored import made_up, store; store(run, made_up({size}))"
REPORT = "from pytest_archeval.cli import main; sys.exit(main(['report', str(run)]))"
HISTORY = "from pytest_archeval.cli import main; sys.exit(main(['history', str(run), '--out', str(run / 'history')]))"
PARSE = "import json; [json.loads(path.read_bytes()) for path in run.glob('trials/*/result.json')]"


def measure(code: str, run: Path) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of a new Python, with the programs that it starts."""
    argv = [sys.executable, "-c", f"import pathlib, sys; run = pathlib.Path(sys.argv[1]); {code}", str(run)]
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, argv, os.environ, file_actions=quiet), 0)
    if status:
        sys.exit(f"failed: {code}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def make_run(size: int, run: Path) -> None:
    measure(STORE.format(size=size), run)
    for trial in run.glob("trials/*"):
        for name in ("events.jsonl", "workspace.git", "assessment.json"):
            (trial / name).symlink_to(REAL / name)
        if trial.name.endswith(("-r1", "-r2")):
            shutil.copytree(REAL / "submissions", trial / "submissions")


def open_list(page: Path) -> tuple[float, float]:
    """The seconds, and the browser's CPU seconds, from opening the page until its slowest view is shown."""
    from tests.browsers import chromium

    def used() -> float:
        return sum(sum(process.cpu_times()[:4]) for process in psutil.Process().children(recursive=True))

    with chromium(page.parent) as browser:
        start, used_before = time.monotonic(), used()
        browser.open(page, "#trials=&sort=attainment")
        return time.monotonic() - start, used() - used_before


def main() -> None:
    os.chdir(ROOT)
    rows = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            run, page = Path(scratch), Path(scratch, "index.html")
            make_run(size, run)
            seconds, megabytes = measure(REPORT, run)
            parsing = measure(PARSE, run)[0]
            figures = [size, seconds, megabytes, seconds / parsing, page.stat().st_size / 1e6, *open_list(page)]
            rows.append([*figures, measure(HISTORY, run)[0]])
    headers = [
        "trials",
        "CPU s",
        "peak MB",
        "÷ json.loads",
        "page MB",
        "opens in s",
        "browser's CPU s",
        "history: CPU s",
    ]
    print(tabulate(rows, headers, floatfmt=".2f"))
    trials, cpu, memory, *_ = (large / small for small, large in zip(*rows, strict=True))
    print(f"\n{trials:g}× the trials take {cpu:.1f}× the time and {memory:.1f}× the memory")


if __name__ == "__main__":
    main()
