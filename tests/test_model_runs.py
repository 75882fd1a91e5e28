"""A whole run of a model agent: its threads, its bill and its progress. The model is scripted."""

import os
import pty
import re
import subprocess
import sys
import threading
from contextlib import suppress

import pytest

from pytest_archeval.engine import progress
from tests.model_server import Fail, bash
from tests.scripts import SUBMIT_EIGHT

SUBMIT = bash(SUBMIT_EIGHT)
END = bash("connector session_end")
GPT = ("--agent=gpt:gpt-5-mini", "--setting=L1")


def test_n_trials_wait_for_the_model_at_once_without_a_worker(project, models):
    def script(request):
        if request.turn:
            return END
        everyone.wait()
        return SUBMIT

    project.challenge()
    everyone, models.script = threading.Barrier(6, timeout=300), script
    run = project.run(*GPT, "--archeval-repeats=6", "-n6", "--junitxml=junit.xml")
    run.pytest.assert_outcomes(passed=6)
    assert "in threads of this process" in run.output and "workers" not in run.output
    assert (project.path / "junit.xml").read_text().count('name="attainment" value="0.5"') == 6


def test_a_fixture_that_acts_on_each_trial_gets_workers(project, models):
    project.challenge()
    project.pytester.makeconftest("""
        import glob, pytest

        @pytest.fixture(autouse=True)
        def around():
            yield
            assert glob.glob("run1/trials/*/result.json")
            open("torn down", "w").close()
    """)
    models.script = [SUBMIT, END]
    run = project.run(*GPT, "-n1")
    run.pytest.assert_outcomes(passed=1)
    assert "threads" not in run.output and (project.path / "torn down").exists()


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_a_wrong_key_stops_the_run_at_once_and_it_resumes(project, models, workers):
    project.challenge()
    models.script = [Fail(401)]
    stopped = project.run(*GPT, "--archeval-repeats=5", workers)
    assert stopped.pytest.ret != 0 and "can be resumed" in stopped.output
    assert len(models.requests) <= 2 and stopped.group["errors"] == 5
    models.script = [SUBMIT, END]
    resumed = project.run(*GPT, "--archeval-repeats=5", workers, "--archeval-resume", directory=stopped.path)
    resumed.pytest.assert_outcomes(passed=5)


def test_the_run_says_what_it_can_cost_and_stops_at_its_limit(project, models):
    project.challenge()
    models.script = [SUBMIT, END]
    first = project.run(*GPT, "--archeval-max-cost=50")
    assert "models can cost at most $50.00" in first.output and "expect" not in first.output
    limit = 1.2 * first.group["cost"]
    second = project.run(*GPT, "--archeval-repeats=4", f"--archeval-max-run-cost={limit}")
    assert f"Going by {first.path}, expect about ${4 * first.group['cost']:,.2f}" in second.output
    assert (second.group["valid"], second.group["errors"], second.group["hard_failures"]) == (1, 3, 0)
    assert limit <= second.group["cost"] < 2 * first.group["cost"]


def test_without_a_terminal_a_plain_line_tells_how_far_the_run_is(project, monkeypatch, caplog):
    monkeypatch.setattr(progress, "LINE_SECONDS", 0.05)
    project.challenge()
    project.agent("""
        import logging.handlers, queue
        trial.report(Message(usage=Usage(cost=1.5)))
        submit(8)
        lines, log = queue.Queue(), logging.getLogger("pytest_archeval")
        listener = logging.handlers.QueueHandler(lines)
        log.addHandler(listener)
        # The first line may have been composed earlier.
        lines.get(timeout=120), lines.get(timeout=120)
        log.removeHandler(listener)
    """)
    project.run("--agent=mine", "--setting=L1", "--archeval-repeats=3")
    assert re.search(r"1 done, 1 running, 1 queued; \$3.00 spent; about 0:\d\d:\d\d left", caplog.text)


def test_a_terminal_shows_each_running_trial_and_reports_call_it_running(project, models, archeval):
    def script(request):
        if not request.turn:
            return SUBMIT
        released.wait(300)
        return END

    project.challenge()
    released, models.script = threading.Event(), script
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "pytest", *GPT, "--archeval-repeats=2", "-n1", "--archeval-dir=run"]
    variables = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    process = subprocess.Popen(command, stdout=theirs, stderr=theirs, env=variables)
    os.close(theirs)
    seen = b""
    try:
        while b"step 1, best 2.000" not in seen:
            seen += os.read(ours, 4096)
        assert b"0 done, 1 running, 1 queued" in seen
        assert "RUNNING" in archeval("show", "run", "r1")[1]
        report = archeval("report", "run")[1]
        assert "RUNNING" in report and "ERROR" not in report
    finally:
        released.set()
        with suppress(OSError), open(ours, "rb", buffering=0) as terminal:
            while terminal.read(4096):
                pass
    assert process.wait() == 0
