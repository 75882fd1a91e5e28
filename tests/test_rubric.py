"""What an agent did, from its records, and what a judge makes of it. The judge is scripted: this tests plumbing."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_archeval.analysis.behaviour import observe, steps
from pytest_archeval.schema.events import Command
from pytest_archeval.store.directories import TrialDirectory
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


@pytest.mark.parametrize(
    ("command", "done"),
    [
        ("ls -R simulator/scalesim; echo scalesim", set()),
        ("cd simulator && grep -rn scalesim . 2>/dev/null | head", {"read_source"}),
        ("sed -n '1,9p;s/a>b/;/' /workspace/simulator/scalesim/a.py", {"read_source"}),
        ("cat > simulator/scalesim/a.py <<'EOF'\nimport scalesim\nmake\nEOF", set()),
        ("cat Makefile; grep make notes", set()),
        ("X=1 timeout 9 make -C simulator 2>&1 | tail", {"built"}),
        ("for n in 1 2; do python3 -m scalesim.scale $n; done", {"ran_simulator"}),
        ("/bin/bash -lc 'cat evidence/a; python -m scalesim'", {"read_evidence", "ran_simulator"}),
        ("python3 - <<EOF\nx = 1; import scalesim\nopen('evidence/a')\nEOF", {"read_evidence", "ran_simulator"}),
        ("cat <<EOF >/tmp/sweep.py\nimport scalesim\nEOF\npython3 /tmp/sweep.py", {"ran_simulator"}),
        ("cat <<EOF >sweep.py\nimport scalesim\nEOF\npython3 other.py", set()),
        ("connector submit && python3 -m scalesim", set()),
    ],
)
def test_mentioning_the_simulator_is_not_running_it(tmp_path, command, done):
    directory = TrialDirectory(tmp_path)
    directory.events.write_text(Command(command=command, exit_code=0, output="").model_dump_json())
    behaviour = observe(result("a", 1.0, "L2", runs="scalesim", builds=r"\bmake\b"), directory)
    assert {name for name, value in behaviour if value} == done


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
            submit(64)
            trial.run("cat simulator/simulate.py; make; python3 simulator/simulate.py")
            submit(8)
    """)
    run = project.run("--agent=mine", "--setting=L2")
    assert run.group["behaviour"] == {"read_source": 0.5, "edited_design": 1, "built": 0, "ran_simulator": 0.5}
    assert [run.group["rubric"][name] for name in ("first_accepted", "final_accepted", "changed_starter")] == [
        0.5,
        1,
        1,
    ]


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
