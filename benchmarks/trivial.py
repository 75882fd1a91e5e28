"""A trivial trial, made through pytest or through the library. `harness.py` and `peers.py` measure it.

The agent writes a design with one shell command, and a script of two lines scores it.
"""

import json
import resource
import shutil
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path

from pytest_archeval.sandbox.cache import cache_root

FRONT_ENDS = ("pytest", "Engine.evaluate", "Engine.trial")
DESIGN = "echo {} > width.txt"
EVALUATE = 'read -r width < "$1/width.txt"\necho "{\\"speed\\": $((width * $(cat "$2")))}" > "$3"\n'
CARD = """
title: Pick a width
domain: core
adapter: script
deliverables: [width.txt]
metric: {name: speed, direction: higher}
baseline: {description: One lane}
"""
AGENT = f"""
import itertools

widths = itertools.count(2)

def solve(trial):
    trial.run("{DESIGN}".format(next(widths)))
    trial.submit_and_wait()
"""
CONFTEST = """
import pytest
from trivial_agent import solve

@pytest.fixture
def agent_trivial():
    return solve
"""
LIBRARY = """
import sys
from pytest_archeval import Engine
from trivial_agent import solve

front_end, sandbox, trials, at_once = *sys.argv[1:3], *map(int, sys.argv[3:])
with Engine(directory="run", sandbox=sandbox) as engine:
    if front_end == "Engine.evaluate":
        engine.evaluate(solve, ["trivial"], ["L1"], repeats=trials, concurrency=at_once)
    else:
        for _ in range(trials):
            with engine.trial("trivial", "L1") as trial:
                solve(trial)
"""
PROJECT = {
    "challenges/trivial/challenge.yaml": CARD,
    "challenges/trivial/prompt.md": "Choose a width.\n",
    "challenges/trivial/workloads/work": "7",
    **{f"challenges/trivial/{design}/width.txt": "1\n" for design in ("starter", "baseline", "reference")},
    "conftest.py": CONFTEST,
    "library.py": LIBRARY,
}


def write(directory: Path, files: Mapping[str, str]) -> Path:
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
        (directory / name).chmod(0o755)
    return directory


def childrens_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds(*command: str | Path, cwd: Path) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        sys.exit(done.stdout)
    return time.perf_counter() - start


def run(project: Path, front_end: str, sandbox: str, trials: int, at_once: int = 1, agent: str = AGENT) -> float:
    """The seconds of a whole run, with its reports. Each trial has its own design, and no verdict is in the cache."""
    new_evaluator = f"{EVALUATE}# {uuid.uuid4().hex}\n"
    write(project, {**PROJECT, "challenges/trivial/evaluate.sh": new_evaluator, "trivial_agent.py": agent})
    if front_end == "pytest":
        options = [f"--archeval-sandbox={sandbox}", f"--archeval-repeats={trials}", "--archeval-dir=run"]
        arguments = ["-m", "pytest", "--agent=trivial", "--setting=L1", *options]
    else:
        arguments = ["library.py", front_end, sandbox, str(trials), str(at_once)]
    earlier = set(cache_root().glob("measurements/*"))
    took = seconds(sys.executable, *arguments, cwd=project)

    scores = [json.loads(path.read_text())["score"] for path in project.glob("run/trials/*/result.json")]
    assert sorted(map(round, scores)) == list(range(2, trials + 2))
    added = set(cache_root().glob("measurements/*")) - earlier
    (measurements,) = (each for each in added if '"speed"' in next(each.glob("*.json")).read_text())
    assert len(list(measurements.iterdir())) == trials + 1, "one for each trial, and the baseline"
    shutil.rmtree(measurements)
    shutil.rmtree(project / "run")
    return took


def trial_and_start(timed_run: Callable[[int], float], trials: int) -> tuple[float, float]:
    """The seconds of a trial, and of the harness's start. The first run fills every cache."""
    timed_run(1)
    one = timed_run(1)
    each = (timed_run(trials + 1) - one) / trials
    return each, one - each
