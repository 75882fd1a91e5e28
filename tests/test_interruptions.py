"""However a trial is cut short, no process lives on, it counts as an error, and the run can be resumed."""

import uuid

import pytest

from tests.system import lingers

# A short timeout could strike while the trial is still being set up.
BRING_THE_TIMEOUT_FORWARD = "import signal; signal.setitimer(signal.ITIMER_REAL, 0.01)"


@pytest.mark.parametrize(
    ("blow", "arguments"),
    [
        (f"{BRING_THE_TIMEOUT_FORWARD}; time.sleep(600)", ["--timeout=600"]),
        ("os.kill(os.getpid(), 2); time.sleep(600)", []),
        ("os.kill(os.getpid(), 9)", ["-n1"]),
    ],
    ids=["pytest-timeout", "ctrl-c", "killed-worker"],
)
def test_an_interrupted_trial_leaves_nothing_and_resumes(project, blow, arguments):
    marker = uuid.uuid4().hex
    project.challenge()
    # A shell starts its background jobs with Ctrl-C ignored.
    project.pytester.makeconftest("import signal; signal.signal(signal.SIGINT, signal.default_int_handler)")
    project.agent(f"""
        if not os.path.exists("struck"):
            open("struck", "w").close()
            trial.run("python3 -c 'import os, time; os.setsid(); time.sleep(600)' {marker} &")
            trial.run("until grep -q {marker[:-1]}[{marker[-1]}] /proc/*/cmdline; do sleep 0.01; done", timeout=120)
            {blow}
        submit(8)
    """)
    first = project.run("--agent=mine", "--setting=L2", *arguments, subprocess=True)
    assert first.pytest.ret != 0
    assert (first.group["errors"], first.group["hard_failures"]) == (1, 0)
    assert [event["exit_code"] for event in first.events("command")] == [0, 0]
    assert not lingers(marker)
    second = project.run("--agent=mine", "--setting=L2", "--archeval-resume", directory=first.path)
    assert (second.pytest.ret, second.group["geomean"], second.group["errors"]) == (0, 2.0, 0)


def test_a_dead_sandbox_is_an_error_even_if_the_agent_swallows_it(project):
    project.challenge()
    project.pytester.makeconftest("""
        import contextlib, pytest

        @pytest.fixture
        def agent_mine(workspace):
            def solve(trial):
                workspace.close()
                with contextlib.suppress(Exception):
                    trial.run("true")
            return solve
    """)
    run = project.run("--agent=mine", "--setting=L1")
    run.pytest.assert_outcomes(errors=1)
    assert "the sandbox has ended" in run.result["detail"]
