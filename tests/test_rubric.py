"""What an agent did, from its records, and what a judge makes of it. The judge is scripted: this tests plumbing."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_archeval.analysis.behaviour import observe, steps
from pytest_archeval.engine.judging import CONCURRENT_CALLS
from pytest_archeval.schema.assessment import Behaviour
from pytest_archeval.schema.challenge import SUITE
from pytest_archeval.schema.events import Activity, Command, Program, Prompt
from pytest_archeval.schema.setting import Setting
from pytest_archeval.store.directories import TrialDirectory
from pytest_archeval.trial.monitor import Monitor
from pytest_archeval.trial.workspace import Workspace
from tests.model_server import Fail
from tests.stored import result

JUDGE = "openai/gpt-5-mini"
ANALYST = """
    trial.run("cat evidence/notes.md")
    trial.write("analysis.md", "The work is\\nspread evenly, so width pays.")
    submit(8)
"""


def assessment(run):
    return json.loads((run.trial / "assessment.json").read_text())


RUN = "from scalesim.scale_sim import scalesim"


@pytest.fixture
def behaviour_after(verifier_of, tmp_path):
    """What is observed of one real command in an L2 workspace."""

    def observe_command(challenge, command, **patterns):
        verifier, directory = verifier_of(challenge), TrialDirectory(tmp_path)
        with Workspace(verifier, Setting.L2) as workspace, Monitor(directory, workspace) as monitor:
            done = workspace.run(command, 120)
            monitor.record(Prompt(text=""))
            monitor.record(Command(command=command, exit_code=done.exit_code, output=done.output))
            monitor.record_edits()
        patterns = {"runs": verifier.visibility.policy.runs} | patterns
        return observe(result("a", 1.0, "L2", **patterns), list(directory.read_events()))

    return observe_command


@pytest.mark.parametrize(
    ("command", "done"),
    [
        ("ls -R simulator/scalesim evidence; echo scalesim", set()),
        ("cd simulator && grep -rn scalesim . 2>/dev/null | head", {"read_source"}),
        ("sed -n '1,9p;s/a>b/;/' /workspace/simulator/scalesim/a.py", {"read_source"}),
        ("cat > simulator/scalesim/a.py <<'EOF'\nimport scalesim\nmake\nEOF", set()),
        ('cat Makefile; grep make notes; python3 -c \'print("make", "import scalesim.compute")\'', set()),
        ("false && make; false && python3 -m scalesim.scale; false && cat evidence/*", set()),
        ("X=1 timeout 9 make -C simulator 2>&1 | tail", {"built"}),
        ("python3 -c 'import subprocess; subprocess.run([\"ekam\"[::-1]])'", {"built"}),
        ("for n in 1; do python3 -m scalesim.scale $n; done", {"ran_simulator"}),
        (
            f"/bin/bash -c 'cat evidence/*; PYTHONPATH=/opt/sim/site python -c \"{RUN}\"'",
            {"read_evidence", "ran_simulator"},
        ),
        (f"python3 - <<E\n{RUN}\nE", {"ran_simulator"}),
        (f"cat <<EOF >/tmp/sweep.py\n{RUN}\nEOF\npython3 /tmp/sweep.py", {"ran_simulator"}),
        (f"cat <<EOF >sweep.py\n{RUN}\nEOF\npython3 other.py", set()),
        ("python3 -c 'import glob; open(glob.glob(\"evi*/*\")[0]).read()'", {"read_evidence"}),
    ],
)
def test_mentioning_the_simulator_is_not_running_it(behaviour_after, command, done):
    behaviour = behaviour_after("systolic_array", command, builds=r"\bmake\b")
    assert {name for name, value in behaviour if value} == done


@pytest.mark.parametrize(
    "challenge", ["core_sizing", "layer_mapping", "systolic_array", SUITE / "adapters/script/template"]
)
def test_the_example_in_the_prompt_counts_as_running_the_simulator(behaviour_after, verifier_of, challenge):
    assert behaviour_after(challenge, verifier_of(challenge).visibility.policy.example).ran_simulator


@pytest.mark.parametrize(
    ("line", "ran"),
    [
        ("python3 -u -X dev simulator/replay.py a", True),
        ("python3 -m replay", True),
        ("python3 check.py replay.py", False),
        ("python3 -Sc replay.py", False),
        ("python3 - replay.py", False),
        ("wc replay.py", False),
    ],
)
def test_a_pattern_matches_the_program_or_its_script_and_no_other_argument(line, ran):
    program = Program(file=f"/opt/base/bin/{line.split()[0]}", argv=line.split())
    events = [Prompt(text="", programs_watched=True), Activity(programs=[program])]
    assert observe(result("a", 1.0, "L2", runs=r"replay\.py|-m replay"), events).ran_simulator is ran


def test_a_trial_of_the_first_release_keeps_what_was_observed_then():
    stored = Behaviour(read_evidence=True, built=False, ran_simulator=True)
    assert observe(result("a", 1.0, "L2", runs="x", builds="y"), [Prompt(text="")], stored) == stored


@pytest.mark.parametrize(("submissions", "used_feedback"), [(1, None), (3, False)])
def test_a_criterion_that_does_not_apply_is_not_a_no(project, submissions, used_feedback):
    project.challenge(files={"evidence/notes.md": None}, limits={"submissions": submissions})
    rubric = assessment(project.play("submit(8)"))["rubric"]
    assert (rubric["read_evidence"], rubric["used_feedback"]) == (None, used_feedback)


@given(st.text("ab <'\"\\\n;&|>E(=", max_size=40))
def test_any_command_can_be_split(command):
    assert all(step.text for step in steps(command))


def test_l2_behaviour_is_what_happened_before_the_first_submission(project):
    for name in ("careful", "hasty"):
        project.challenge(name)
    project.agent("""
        if trial.challenge == "careful":
            trial.read("simulator/simulate.py")
            trial.write("probe.sh", "python3 simulator/simulate.py design.json w out")
            trial.run("echo '{\\"width\\": 8}' >design.json; bash probe.sh; connector submit_and_wait")
        else:
            trial.write("design.json", '{"width": 64}')
            trial.run("connector submit_and_wait; cat simulator/simulate.py; make; python3 simulator/simulate.py")
            submit(8)
    """)
    run = project.run("--agent=mine", "--setting=L2")
    assert run.group["behaviour"] == {"read_source": 0.5, "edited_design": 1, "built": 0, "ran_simulator": 0.5}
    expected = {"first_accepted": 0.5, "final_accepted": 1, "changed_starter": 1}
    assert {name: run.group["rubric"][name] for name in expected} == expected


def test_a_reformatted_starter_and_blocked_reads_are_noticed(project):
    run = project.play(
        """
        trial.run("connector read_simulator_file workloads/a.json; connector browse_simulator")
        trial.write("design.json", '{\\r\\n "width":2}')
        trial.submit_and_wait()
        """,
        "L3",
    )
    found = assessment(run)
    failed = {"delivered_all", "read_evidence", "wrote_analysis", "model_ranks", "changed_starter", "no_blocked_reads"}
    assert {name for name, answer in found["rubric"].items() if answer is False} == failed
    assert (found["behaviour"]["blocked_reads"], set(found["judged"].values())) == (2, {"not judged"})
    assert "| novel (model-labelled) | not judged |" in (run.path / "summary.md").read_text()


def test_the_judge_is_asked_once_and_only_answers_with_real_quotes_count(project, archeval, models):
    answers = {
        "grounded": {"answer": True, "quote": "work is spread evenly", "reason": "It names the work."},
        "follows_analysis": {"answer": True, "quote": "words that nobody wrote"},
        "matches_claim": "perhaps",
        "novel": {"answer": False, "quote": '"width": 8'},
    }
    models.script = [f"```json\n{json.dumps(answers)}\n```"]
    run = project.play(ANALYST, "L3", f"--archeval-judge={JUDGE}")
    assert "a few thousand items" in models.requests[0].text
    assert [run.group["rubric"][name] for name in answers] == [1, None, None, 0]
    assert (run.group["judges"], assessment(run)["judged"]["novel"]) == ([JUDGE], "no (model-labelled)")
    assert f'yes (model-labelled by {JUDGE}): "work is spread evenly"' in archeval("show", run.path)[1]
    stored = (run.trial / "result.json").read_bytes(), run.summary
    assert archeval("regrade", run.path, "--judge", JUDGE)[0] == archeval("regrade", run.path)[0] == 0
    assert (len(models.requests), (run.trial / "result.json").read_bytes(), run.summary) == (1, *stored)
    assert archeval("regrade", run.path, "--judge", "openai/gpt-5-nano")[0] == 0
    assert (len(models.requests), run.group["judges"]) == (2, ["openai/gpt-5-nano"])


def test_the_judge_stops_when_the_run_has_spent_all_that_it_may(project, models):
    models.script = [json.dumps({"novel": {"answer": False, "quote": '"width": 8'}})]
    project.challenge()
    project.agent("submit(8)")
    limits = "--archeval-repeats=6", "--archeval-max-run-cost=1e-9"
    run = project.run("--agent=mine", "--setting=L1", f"--archeval-judge={JUDGE}", *limits)
    assert 1 <= len(models.requests) <= CONCURRENT_CALLS < 6
    assert len((run.path / "costs.txt").read_text().split()) == len(models.requests)
    assert f"{JUDGE} did not judge" in run.output and "may spend $1e-09" in run.output
    assert (run.pytest.ret, run.group["valid"]) == (0, 6)


@pytest.mark.parametrize("reply", [Fail(401), "I would rather not."])
def test_a_judge_that_fails_changes_no_result(project, archeval, models, reply):
    models.script = [reply]
    run = project.play(ANALYST, "L3", f"--archeval-judge={JUDGE}")
    assert (run.pytest.ret, run.result["score"], run.group["rubric"]["grounded"]) == (0, 2, None)
    assert f"warning: {JUDGE} did not judge toy-mine-L3-r1" in run.output
    assert archeval("regrade", run.path, "--judge", JUDGE)[0] == 1


@pytest.mark.parametrize(("judge", "remedy"), [("", "--archeval-judge: is empty"), ("nobody/x", "knows no provider")])
def test_a_judge_that_cannot_be_called_stops_the_run_before_any_trial(project, models, judge, remedy):
    project.challenge()
    run = project.run("--agent=starter", f"--archeval-judge={judge}")
    assert (run.pytest.ret, run.path.exists(), models.requests) == (pytest.ExitCode.USAGE_ERROR, False, [])
    assert remedy in run.output
