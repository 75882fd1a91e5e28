"""Workers on other machines, which see none of the controller's files."""

import io
import json
import re
import subprocess
import sys
import tarfile

import pytest

from pytest_archeval.plugin.xdist import project_copy
from tests.project import Run, write_files
from tests.system import PATH, eventually

pytest_plugins = ["tests.network"]

FICKLE = "-o ServerAliveInterval=2 -o ConnectTimeout=60 b"
TRAVELLER = f"""
    from helpers.widths import WIDTH
    machine = os.environ.get("MACHINE")
    trial.run(f"echo {{machine}}")
    if machine == "b" and os.path.exists(doom := os.path.expanduser("~/doomed")):
        os.remove(doom)
        os.system("PATH={PATH} ip link set eth0 down")
    submit(WIDTH + trial.seed % 5)
"""


@pytest.fixture
def travelling(project):
    """A project whose agent needs a module and a setting of the project's."""
    project.challenge("one")
    project.challenge("two")
    project.agent(TRAVELLER)
    project.pytester.makeini("[pytest]\npythonpath = lib\nsetting = L1,L2")
    project.pytester.makepyfile(**{"lib/helpers/widths": "WIDTH = 8"})
    return project


def run_on(network, project, *arguments):
    return Run(network.pytest("--archeval-dir", project.path / "spread", *arguments), project.path / "spread")


def machines(run):
    return {event["output"].strip() for event in run.events("command")}


def figures(run):
    """All of the summary but its times."""

    def untimed(pairs):
        return {name: value for name, value in pairs if "seconds" not in name}

    return json.loads(json.dumps(run.summary), object_pairs_hook=untimed)


def stored_files(run):
    paths = (path.relative_to(run.path) for path in run.path.glob("trials/**/*"))
    return {path for path in paths if "pack" not in path.parts}


def test_whole_trials_come_back_and_the_report_equals_a_local_run(network, travelling):
    spread = run_on(network, travelling, "--agent=mine", network.tx("a"), network.tx("b"), "challenges")
    spread.pytest.assert_outcomes(passed=4)
    local = travelling.run("--agent=mine")
    assert machines(spread) == {"a", "b"}
    assert stored_files(spread) == stored_files(local)
    assert figures(spread) == figures(local)
    assert len({re.sub(r"[\d.]+ s\b", "", (run.path / "summary.md").read_text()) for run in (spread, local)}) == 1
    for history in spread.path.glob("trials/*/workspace.git"):
        assert b'"width"' in subprocess.check_output(["git", f"--git-dir={history}", "show", "main:design.json"])
    assert not [path for name in "ab" for path in network.home(name).glob("archeval-*")]


def test_a_run_outlives_a_lost_machine_and_resumes(network, travelling):
    (network.home("b") / "doomed").touch()
    workers = ["--agent=mine", network.tx("a"), network.tx(FICKLE)]
    first = run_on(network, travelling, *workers)
    first.pytest.assert_outcomes(passed=3, errors=1)
    assert sum(group["errors"] for group in first.summary["groups"]) == 1
    kept = {path: path.read_bytes() for path in first.path.glob("trials/*/events.jsonl")}
    network.ip("b", "link set eth0 up")
    second = run_on(network, travelling, *workers, "--archeval-resume")
    second.pytest.assert_outcomes(passed=4)
    assert len(kept) == 3 and all(path.read_bytes() == events for path, events in kept.items())
    assert figures(second) == figures(travelling.run("--agent=mine"))
    assert eventually(lambda: not list(network.home("b").glob("archeval-*")))


def test_a_run_that_loses_its_last_machine_stops_and_says_how_to_go_on(network, travelling):
    (network.home("b") / "doomed").touch()
    run = run_on(network, travelling, "--agent=mine", network.tx(FICKLE))
    assert run.pytest.ret == pytest.ExitCode.INTERRUPTED and "--archeval-resume" in run.output
    assert [group["errors"] for group in run.summary["groups"]] == [2, 2]


def test_the_shipped_suite_is_found_there_and_no_file_of_a_mere_directory_travels(network, project):
    (project.path / "diary.txt").write_text("private")
    item = "challenges/systolic_array/challenge.yaml::systolic_array[starter-L3]"
    run = run_on(network, project, "--agent=starter", network.tx("a"), item)
    assert (run.result["challenge"], run.result["outcome"]) == ("systolic_array", "SIM_OK")
    assert b"diary" not in project_copy.pack_project(project.pytester.parseconfig())


def test_a_machine_that_cannot_work_is_refused_before_the_run(network, project):
    bare = network.home("a") / "python"
    bare.write_text(f'#!/bin/sh\nexec {sys.executable} -S "$@"\n')
    bare.chmod(0o755)
    network.ip("b", "link set eth0 down")
    for tx, cause in ((network.tx("a", bare), "no release of pytest-archeval"), (network.tx(FICKLE), "cannot start")):
        run = run_on(network, project, "--agent=starter", tx)
        assert run.pytest.ret == pytest.ExitCode.USAGE_ERROR and cause in run.output


def test_secrets_environments_and_runs_stay_behind(project):
    project.challenge(files={"workloads/run.json": "{}"})
    names = (".env", "venv/pyvenv.cfg", "venv/lib.py", "old/run.json", "old/trials/t/result.json", "data/big")
    write_files(project.path, dict.fromkeys(names, ""))
    packed = project_copy.pack_project(project.pytester.parseconfig("--rsyncignore=data"))
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        assert {name.partition("/")[0] for name in archive.getnames()} == {"challenges"}
        assert "challenges/toy/workloads/run.json" in archive.getnames()


def test_a_project_that_is_too_large_to_copy_is_refused(project):
    project.challenge()
    with (project.path / "weights").open("wb") as sparse:
        sparse.truncate((project_copy.MAX_MB + 1) << 20)
    run = project.run("--agent=starter", f"--tx=popen//chdir={project.path}/elsewhere")
    assert run.pytest.ret == pytest.ExitCode.USAGE_ERROR and "--rsyncignore" in run.output
