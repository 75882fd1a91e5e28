"""Unruly agents and a failing machine change no score.

ENDURANCE_TRIALS=2000 makes this the long run. The blows are seeded, though not where they land.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import suppress

import psutil
import pytest

from pytest_archeval.sandbox.cache import cache_root
from tests.fixtures import cache_without_measurements
from tests.model_server import Fail

pytest_plugins = ["tests.engine"]
TRIALS = int(os.environ.get("ENDURANCE_TRIALS", "42"))
AT_ONCE = 8 if TRIALS > 100 else 3
MORE_FILES = {"bwrap": 24, "docker": 72}
"""What a worker may open after its first trial. With Docker that is up to four spare containers, of six files each,
and connections to the engine. When they appear depends on the order of the trials."""
UNRULY = r"""
    import psutil, random
    with open(f"memory-{os.getpid()}-{psutil.Process().create_time()}", "a") as log, open("/proc/self/statm") as status:
        print(status.read().split()[1], len(os.listdir("/proc/self/fd")), file=log)
    dice = random.Random(trial.seed)
    trial.write("design.json", json.dumps({"width": dice.randint(1, 20)}))
    match dice.choice(["crash", "hang", "fork", "fill", "flood", "garble", "rush", "ask"]):
        case "crash":
            trial.submit()
            raise ZeroDivisionError
        case "hang":
            trial.run("sleep 600", timeout=0.1)
        case "fork":
            trial.run("for i in $(seq 20); do (sleep 600 &); done")
        case "fill":
            trial.run("cat /dev/zero >/tmp/all; cat /dev/zero >all")
        case "flood":
            trial.run("yes | head -c 5M")
        case "garble":
            trial.run(r"printf '\xff\x00\x1b[2J' | tee $'\xff'")
        case "rush":
            trial.run("for i in $(seq 4); do connector submit_and_wait & done; wait")
        case "ask":
            Program("python3 ask.py", model="openai/gpt-5-mini")(trial)
    trial.submit_and_wait()
"""
LIBRARY = """
import json, os, sys
from pytest_archeval import *

def mine(trial):
{body}

directory, sandbox, repeats, concurrency, resume = sys.argv[1:]
with Engine(directory, sandbox=sandbox, resume=resume == "True") as engine:
    engine.evaluate(mine, repeats=int(repeats), concurrency=int(concurrency))
"""
ASK = """
import os, urllib.request
urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", b'{"model": "gpt-5-mini", "messages": []}')
"""


def children(controller, recursive=False):
    """psutil knows a process by its start as well as its number, which a long run uses many times over."""
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(controller.pid).children(recursive) if controller.poll() is None else []
    return []


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def scores(directory):
    results = (json.loads(path.read_text()) for path in directory.glob("trials/*/result.json"))
    return {(r["setting"], r["repeat"]): (r["outcome"], r["score"]) for r in results}


@pytest.fixture
def disk(project):
    """A small file system for the run, where we may mount one; else a plain directory, which is never filled."""
    path = project.path / "disk"
    path.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={64 + TRIALS // 2}m", "none", path]
    mounted = subprocess.run(mount, capture_output=True).returncode == 0
    yield path
    if mounted:
        subprocess.run(["umount", "--lazy", path], check=True)


def write_toy(project):
    """Returns a file that only this version has, so that nothing else shares its copies and measurements."""
    salt = uuid.uuid4().hex
    files = {"starter/ask.py": ASK, f"{salt}.txt": ""}
    shutil.rmtree(project.path / "challenges", ignore_errors=True)
    project.challenge(files=files, limits={"submissions": 3, "attempts": 2, "disk_mb": 4})
    return f"{salt}.txt"


@pytest.mark.parametrize(
    ("front_end", "sandbox"),
    [
        ("pytest", "bwrap"),
        ("library", "bwrap"),
        pytest.param("pytest", "docker", marks=pytest.mark.xdist_group("docker")),
    ],
)
def test_a_run_that_is_struck_again_and_again_resumes_to_the_scores_of_a_calm_one(
    project, disk, models, monkeypatch, request, front_end, sandbox
):
    engine = request.getfixturevalue("engine") if sandbox == "docker" else None
    monkeypatch.setenv("ARCHEVAL_RETRIES", "0")
    monkeypatch.setenv("ARCHEVAL_CACHE", str(cache_without_measurements(request.config)))
    salt = write_toy(project)
    project.agent(UNRULY)
    (project.path / "evaluate.py").write_text(LIBRARY.format(body=UNRULY))
    monkeypatch.setenv("TMPDIR", str(project.pytester.mkdir("temporary")))
    arguments = ["--agent=mine", f"--archeval-repeats={TRIALS // 3}", f"-n{AT_ONCE}", "-p", "no:cacheprovider"]
    run, dice = disk / "run", random.Random(1)
    started, damaged = set(), []

    def start(resume):
        if front_end == "library":
            command = ["evaluate.py", run, sandbox, TRIALS // 3, AT_ONCE, resume]
        else:
            options = [f"--archeval-sandbox={sandbox}", f"--archeval-dir={run}", *["--archeval-resume"] * resume]
            command = ["-m", "pytest", *arguments, *options]
        return subprocess.Popen([sys.executable, *map(str, command)], stdout=subprocess.DEVNULL)

    def outage(controller):
        models.script = [Fail(503)]
        await_progress(controller, TRIALS // 10)
        models.script = ["Done."]

    def stopped_engine(controller):
        if engine:
            engine.stop()
            engine.start()

    def full_disk(controller):
        if disk.is_mount():
            subprocess.run(["cp", "/dev/zero", disk / "filler"], capture_output=True)
            time.sleep(0.5)
            (disk / "filler").unlink()

    def damaged_cache(controller):
        """The measurements too, so that they have to be made again from the damaged files."""
        marks = list(cache_root().glob(f"trees/challenge-*/{salt}"))
        for path in (mark.parent / name for mark in marks for name in ("simulate.py", "workloads/a.json")):
            with suppress(FileNotFoundError):
                os.truncate(path, 10)
                damaged.append(path)
        for path in cache_root().glob("measurements/*/*.json"):
            os.truncate(path, 10)

    def killed_worker(controller):
        """The library has no workers, so it loses a sandbox."""
        workers = children(controller)
        if workers:
            with suppress(psutil.NoSuchProcess):
                dice.choice(workers).kill()

    def await_progress(controller, trials):
        goal = len(list(run.glob("trials/*/result.json"))) + trials
        while controller.poll() is None and len(list(run.glob("trials/*/result.json"))) < goal:
            time.sleep(TRIALS / 2000)
        started.update(children(controller, recursive=True))

    for resume in (False, True):
        controller = start(resume)
        for blow in dice.sample([outage, full_disk, killed_worker, stopped_engine, damaged_cache], 5):
            await_progress(controller, TRIALS // 20)
            blow(controller)
        await_progress(controller, 1)
        controller.kill()
        controller.wait()
    start(resume=True).wait()
    write_toy(project)
    calm = project.run(*arguments, subprocess=True)

    assert damaged
    assert len(scores(run)) == TRIALS // 3 * 3
    assert scores(run) == scores(calm.path)
    assert {outcome for outcome, _ in scores(run).values()} == {"SIM_OK", "VALIDATION_REJECT"}
    assert json.loads((run / "summary.json").read_text())["groups"][0]["errors"] == 0
    assert started and not list(filter(alive, started))
    assert not list((project.path / "temporary").iterdir())
    assert not list(run.glob("trials/*/.*"))
    for log in project.path.glob("memory-*"):
        pages, files = zip(*(map(int, line.split()) for line in log.read_text().splitlines()), strict=True)
        assert (pages[-1] - pages[len(pages) // 2]) * os.sysconf("SC_PAGE_SIZE") < 30 << 20
        assert files[-1] - files[0] < MORE_FILES[sandbox]
