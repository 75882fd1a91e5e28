"""The rules of L1, L2 and L3, as an agent meets them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import pytest_archeval
from pytest_archeval.schema.result import differing
from pytest_archeval.trial.prompt import harness_parts
from pytest_archeval.verifier.verifier import Verifier
from tests.project import EVALUATE, SIMULATE
from tests.system import copy_sources, eventually


def test_at_l1_the_best_valid_design_counts(project):
    run = project.play("""
        assert (trial.setting, trial.deliverables) == ("L1", ["design.json"])
        first = submit(8)
        assert (first.outcome, first.score, first.metrics) == ("SIM_OK", 2.0, {"cycles": 400, "area": 80})
        submit(16), submit(32), submit(2)
        assert trial.over
        with pytest.raises(TrialOver):
            trial.submit()
    """)
    run.pytest.assert_outcomes(passed=1)
    assert [s["score"] for s in run.result["submissions"]] == [2.0, 4.0, None, 0.5]
    assert (run.result["score"], run.result["final"], run.result["reference_score"]) == (4.0, 2, 4.0)


@pytest.mark.parametrize("setting", ["L2", "L3"])
def test_the_first_valid_verdict_ends_the_trial(project, setting):
    run = project.play("submit('wide'); submit(2)\nwith pytest.raises(TrialOver): submit(16)", setting)
    assert [s["outcome"] for s in run.result["submissions"]] == ["VALIDATION_REJECT", "SIM_OK"]
    assert run.result["score"] == 0.5


def test_a_trial_without_a_valid_design_fails_with_its_last_verdict(project):
    run = project.play("submit(32); submit('wide')\nwith pytest.raises(TrialOver): submit(8)")
    run.pytest.assert_outcomes(failed=1)
    assert "VALIDATION_REJECT: width must be a whole number" in run.output
    assert (run.group["hard_failures"], run.group["geomean"], run.group["win_rate"]) == (1, None, 0)


def test_nothing_is_submitted_for_the_agent(project):
    run = project.play("trial.write('design.json', '{\"width\": 16}')")
    assert (run.result["outcome"], run.result["score"]) == ("NO_SUBMISSION", None)


def test_what_an_agent_submitted_before_it_crashed_counts(project):
    project.challenge()
    project.agent("trial.write('design.json', '{\"width\": 8}'); trial.submit(); raise KeyError('oops')")
    run = project.run("--agent=mine", "--setting=L2")
    run.pytest.assert_outcomes(passed=1)
    assert run.result["score"] == 2.0
    assert "KeyError: 'oops'" in run.result["agent_error"]


@pytest.mark.parametrize(("setting", "told"), [("L1", True), ("L2", False), ("L3", False)])
def test_only_at_l1_a_failed_verdict_gives_figures_and_logs(project, setting, told):
    run = project.play("submit(17); submit(0)", setting)
    too_large, crashed = (event["verdict"] for event in run.events("verdict"))
    assert "area must be at most 160" in too_large["detail"]
    assert crashed["outcome"] == "SIM_CRASH"
    assert ("170" in json.dumps(too_large)) == ("simulator log" in json.dumps(crashed)) == told


@pytest.mark.parametrize(("setting", "budget"), [("L1", 3), ("L2", 1)])
def test_concurrent_submissions_cannot_overdraw_the_budget(project, setting, budget):
    body = "trial.run('for i in $(seq 8); do connector submit_and_wait & done; wait')"
    assert len(project.play(body, setting).result["submissions"]) == budget


def test_concurrent_failures_cannot_overdraw_the_attempts(project):
    run = project.play("trial.run('rm design.json; for i in $(seq 8); do connector submit & done; wait')")
    assert len(run.result["submissions"]) == 2


ROOMY = {"submissions": 3, "attempts": 9, "cpu_seconds": 5}
SPACE = {"width": {"min": 0, "max": 64}}


@pytest.mark.parametrize(("setting", "verdicts"), [("L1", 9), ("L2", 2), ("L3", 2)])
def test_without_feedback_rejections_by_a_measured_constraint_have_their_own_cap(project, setting, verdicts):
    project.challenge(limits=ROOMY)
    body = """
        trial.write("design.json", '{"width": 32}')
        trial.run("for i in $(seq 12); do connector submit & done; wait")
    """
    run = project.play(body, setting)
    assert len(run.result["submissions"]) == verdicts
    assert ("rejections by measured constraints" in run.result["ending"]) == (setting != "L1")


def test_static_rejections_and_crashes_of_a_json_design_do_not_count_as_rejections(project):
    project.challenge(limits=ROOMY | {"rejections": 3}, space=SPACE)
    run = project.play("for width in (99, 99, 99, 0, 0, 32, 32, 8): submit(width)", "L2")
    assert (len(run.result["submissions"]), run.result["score"]) == (8, 2)


def test_what_the_simulator_itself_refuses_counts_as_a_rejection(project):
    project.challenge(limits=ROOMY)
    project.play("submit('wide'); assert not trial.over; submit('wide'); assert trial.over", "L2")


def test_a_design_that_keeps_the_constraints_and_cannot_be_rewarded_counts_as_a_rejection(project):
    simulate = SIMULATE.replace('"area":', '"speed": max(0, design["width"] - 1), "area":')
    reward = [{"metric": "speed", "target": 8, "direction": "higher"}]
    project.challenge(files={"simulate.py": simulate}, limits=ROOMY, reward=reward)
    project.play("assert 'speed is missing, zero' in submit(1).detail; submit(1); assert trial.over", "L2")


@pytest.mark.parametrize(("constraints", "over"), [([{"metric": "area", "max": 160}], True), ([], False)])
def test_a_program_cannot_report_on_a_measured_constraint_by_crashing(project, constraints, over):
    files = {f"{directory}/policy.txt": "" for directory in ("starter", "baseline", "reference")}
    deliverables = ["design.json", "policy.txt"]
    project.challenge(files=files, limits=ROOMY, deliverables=deliverables, constraints=constraints)
    project.play(f"assert submit(0).outcome == submit(0).outcome == 'SIM_CRASH'; assert trial.over is {over}", "L3")


def test_a_constrained_metric_shows_its_worst_workload_and_only_l1_shows_each(project):
    simulate = SIMULATE.replace('10 * design["width"]', 'workload["work"] / 100')
    project.challenge(files={"simulate.py": simulate, "holdout/c.json": '{"work": 80}'})
    project.agent("submit(8)")
    run = project.run("--agent=mine", "--setting=L1,L2,L3")
    verdicts = [event["verdict"] for event in run.events("verdict")]
    assert [verdict["metrics"] for verdict in verdicts] == [{"cycles": 400, "area": 64}] * 3
    each = {"workload_1": {"cycles": 200, "area": 16}, "workload_2": {"cycles": 800, "area": 64}}
    assert [verdict["workloads"] for verdict in verdicts] == [each, {}, {}]
    assert [result["holdout"]["workloads"] for result in run.results] == [{}] * 3


def test_a_failed_verdict_says_which_workload_failed_but_not_its_name(project):
    refuse = 'grep -q 8 $1/design.json && grep -q 6400 $2 && { echo "bad $2 ($(basename $2))" >&2; exit 2; }\n'
    project.challenge(files={"evaluate.sh": refuse + EVALUATE})
    detail = project.play("submit(8)").result["detail"]
    assert detail.startswith("bad workload_2 (workload_2)\non workload_2")
    assert "b.json" not in detail


def test_an_agent_that_changes_its_verdict_changes_nothing_else(project):
    run = project.play("""
        verdict = submit(8)
        verdict.metrics["cycles"] = verdict.workloads["workload_1"]["cycles"] = 1
        for again in (trial.check_submission(1), submit(8)):
            assert (again.metrics["cycles"], again.workloads["workload_1"]["cycles"]) == (400, 200)
    """)
    assert run.result["metrics"]["cycles"] == run.result["submissions"][0]["metrics"]["cycles"] == 400


def test_the_verifier_sees_a_snapshot(project):
    run = project.play("""
        trial.write("design.json", '{"width": 2}')
        number = trial.submit()
        trial.write("design.json", '{"width": 16}')
        while trial.check_submission(number) is None:
            time.sleep(0.01)
    """)
    assert run.result["score"] == 0.5


def test_an_identical_resubmission_spends_budget(project):
    run = project.play("submit(8); submit(8); submit(8); assert trial.over")
    assert [s["score"] for s in run.result["submissions"]] == [2.0] * 3


def test_the_shell_command_offers_the_same_tools(project):
    project.play("""
        assert trial.run("connector submit").output == "1\\n"
        assert json.loads(trial.run("connector submit_and_wait").output)["score"] == 0.5
        assert json.loads(trial.run("connector check_submission 1").output)["outcome"] == "SIM_OK"
        assert trial.run("connector browse_simulator").output == '["simulate.py"]\\n'
        assert "json.dump" in trial.run("connector read_simulator_file simulate.py").output
        assert "check_submission ID" in trial.run("connector --help").output
        for wrong, cause in [("sumbit", "did you mean `submit`"), ("check_submission 9", "no submission 9"),
                             ("check_submission", "check_submission ID")]:
            done = trial.run(f"connector {wrong}")
            assert done.exit_code == 1 and cause in done.output
        trial.run("connector session_end")
        assert "the trial is over" in trial.run("connector submit").output
    """)


@pytest.mark.parametrize("setting", ["L1", "L2", "L3"])
def test_hidden_files_cannot_be_browsed_by_any_path(project, setting):
    project.challenge(files={"workloads/c.py": '{"work": 123}', "reference/secret.py": "pass"})
    paths = ["evaluate.sh", "workloads/c.py", "./x/../workloads/c.py", "../toy/reference/secret.py", "/etc/passwd"]
    run = project.play(
        f"""
        for path in {paths}:
            with pytest.raises(Refused):
                trial.read_simulator_file(path)
        assert not trial.run("find / -path /proc -prune -o -name evaluate.sh -print -o -name a.json -print").output
        """,
        setting,
    )
    assert [event["refused"] for event in run.events("tool")] == [True] * len(paths)


def test_at_l2_the_simulator_can_be_changed_and_run_without_moving_the_score(project):
    run = project.play(
        """
        trial.write("w.json", '{"work": 10}')
        trial.run("sed -i 's/10 [*]/0 */' simulator/simulate.py")
        done = trial.run("python3 simulator/simulate.py design.json w.json r")
        assert done.exit_code == 0 and json.loads(trial.read("r")) == {"cycles": 5, "area": 0}
        assert submit(64).outcome == "VALIDATION_REJECT"
        """,
        "L2",
    )
    assert ["simulator/simulate.py"] in [event["paths"] for event in run.events("edit")]


def test_at_l3_there_is_no_simulator_and_the_modelling_files_are_frozen(project):
    run = project.play(
        """
        with pytest.raises(Refused):
            trial.browse_simulator()
        assert not trial.run("find / -path /proc -prune -o -name simulate.py -print").output
        assert "prediction.json" in trial.prompt
        trial.write("analysis.md", "before")
        trial.write("candidates/a/design.json", '{"width": 8}')
        submit(8)
        trial.write("analysis.md", "after")
        """,
        "L3",
    )
    assert (run.trial / "submissions/1/analysis.md").read_text() == "before"
    assert (run.trial / "submissions/1/candidates/a/design.json").exists()
    assert run.result["score"] == 2.0


def test_the_history_is_a_git_repository_with_verdicts_as_notes(project):
    run = project.play("""
        assert trial.run("ls -A").output.split() == ["design.json", "evidence"]
        trial.run(r"mkdir -p a/.GIT; touch a/.GIT/config $'odd \\x22name\\n\\xff'")
        submit(8), submit(32)
    """)
    first, second = (submission["commit"] for submission in run.result["submissions"])
    assert json.loads(run.git("notes", "show", first))["score"] == 2.0
    assert json.loads(run.git("notes", "show", second))["outcome"] == "VALIDATION_REJECT"
    assert run.git("show", f"{first}:design.json") == '{"width": 8}'
    assert run.git("log", "--format=%s").split("\n")[-2] == "Starter"
    assert run.git("fsck", "--strict") == ""
    assert [event["kind"] for event in run.events()][:2] == ["prompt", "command"]


def test_the_final_design_is_measured_on_the_hold_out(project):
    project.challenge(files={"holdout/c.json": '{"work": 80}'})
    holdout = project.play("submit(8); submit(2)").result["holdout"]
    assert (holdout["score"], holdout["metrics"]["cycles"]) == (2.0, 10)


@pytest.mark.parametrize(
    "hang",
    [
        "clock.advance(61); time.sleep(600)",
        "trial.run('echo; sleep 600', on_output=lambda _: clock.advance(61)); trial.run('true'); raise KeyError",
    ],
    ids=["in Python", "in a command"],
)
def test_an_agent_that_hangs_is_stopped_at_its_time_limit(project, stopped_clock, hang):
    run = project.play(f"from tests import clock; submit(8); {hang}", "L1", "--archeval-max-minutes=1")
    assert (run.result["score"], run.result["ending"]) == (2.0, "the time limit was reached")


AWAITING_A_VERDICT = """
    from tests import clock
    from tests.system import eventually

    def a_second_is_free():
        before = trial.seconds_left
        clock.advance(1)
        return trial.seconds_left == before

    trial.write("design.json", '{"width": 8}')
    trial.run("(connector submit_and_wait >/dev/null; touch answered) &")
    assert eventually(lambda: os.path.exists("verifying"))
    assert eventually(a_second_is_free)
"""


@pytest.fixture
def held_verifier(project, monkeypatch):
    """On eight lanes it makes the file `verifying`, and gives no verdict until there is a file `released`."""
    verify = Verifier.verify

    def verify_once_released(verifier, design, *arguments, **options):
        if b"8" in design.files["design.json"]:
            (project.path / "verifying").touch()
            eventually((project.path / "released").exists)
        return verify(verifier, design, *arguments, **options)

    monkeypatch.setattr(Verifier, "verify", verify_once_released)


def test_waiting_for_the_verifier_costs_the_agent_no_time(project, stopped_clock, held_verifier):
    body = """
    before = trial.seconds_left
    open("released", "x").close()
    assert eventually(lambda: trial.check_submission(1))
    trial.run("until [ -e answered ]; do sleep 0.01; done")
    assert trial.seconds_left == before
    """
    project.play(AWAITING_A_VERDICT + body)


def test_an_agent_that_works_on_after_submitting_pays_for_the_time(project, stopped_clock, held_verifier):
    body = """
    assert eventually(lambda: trial.run("true") and not a_second_is_free(), seconds=60)
    assert trial.check_submission(1) is None
    open("released", "x").close()
    """
    project.play(AWAITING_A_VERDICT + body)


@pytest.mark.parametrize(("limit", "steps"), [("steps=3", 3), ("tokens=150", 2), ("cost=1", 4)])
def test_a_spent_model_budget_ends_the_trial_normally(project, limit, steps):
    body = """
        submit(8)
        while True:
            trial.require_budget()
            trial.report(Message(text="hm", usage=Usage(input_tokens=90, output_tokens=10, cost=0.25)))
    """
    run = project.play(body, "L1", f"--archeval-max-{limit}")
    run.pytest.assert_outcomes(passed=1)
    assert run.result["usage"]["steps"] == steps


def test_the_prompt_states_the_card(project):
    project.challenge(space={"width": {"min": 1, "max": 64, "description": "Lanes"}})
    (prompt,) = project.play("pass").events("prompt")
    for fact in ("Choose `width`.", "from 1 to 64. Lanes", "`area` is at most 160", "Four lanes", "up to 3 valid"):
        assert fact in prompt["text"]


def prompts(project):
    """At L1, L2 and L3."""
    run = project.run("--agent=starter", "--setting=L1,L2,L3")
    return [event["text"] for event in run.events("prompt")]


@pytest.mark.parametrize("task", ["Choose `width`.", "# Lanes\n\nChoose `width`.", "Lanes\r\n=====\r\nChoose."])
def test_a_prompt_has_one_title(project, task):
    project.challenge(files={"prompt.md": task})
    (prompt,) = project.play("pass").events("prompt")
    assert sum(token.type == "heading_open" and token.tag == "h1" for token in MarkdownIt().parse(prompt["text"])) == 1


def test_each_settings_prompt_states_its_own_rules(project):
    probes = {f"probes/p{width}/design.json": f'{{"width": {width}}}' for width in (1, 3, 5)}
    source = {"example": "python3 simulator/simulate.py --help"}
    project.challenge(files=probes | {"holdout/c.json": '{"work": 80}'}, limits=ROOMY, source=source)
    stated = {
        "on a hold-out": [True, True, True],
        "ln(your score)": [True, True, True],
        "`workload_1`": [True, False, False],
        "It ends sooner, after 2,": [False, True, True],
        "simulate.py --help": [False, True, False],
        "on 3 hidden designs": [False, False, True],
        "τ of at least 0.6": [False, False, True],
        "within a factor of 3": [False, False, True],
    }
    texts = prompts(project)
    assert {fact: [fact in text for text in texts] for fact in stated} == stated


def test_the_prompt_promises_no_hold_out_or_probes_where_there_are_none(project):
    project.challenge()
    assert not any("hold-out" in text or "hidden designs" in text for text in prompts(project))


@pytest.mark.parametrize(("setting", "extra"), [("L1", ["browse_simulator", "read_simulator_file"]), ("L3", [])])
def test_an_agent_is_shown_only_the_tools_that_it_can_use(project, setting, extra):
    tools = ["submit", "submit_and_wait", "check_submission", *extra, "session_end"]
    body = f"""
        import asyncio, re
        from mcp import Client

        async def listed():
            async with Client(trial.mcp_server()) as client:
                return [tool.name for tool in (await client.list_tools()).tools]

        for text in (trial.prompt, trial.run("connector --help").output, trial.run("connector submit -h").output):
            assert re.findall(r"^- `connector (\\w+)", text, re.MULTILINE) == {tools}
        assert asyncio.run(listed()) == {tools}
    """
    assert project.play(body, setting).result["submissions"] == []


@pytest.mark.parametrize(
    ("file", "changed"),
    [
        ("trial/prompt.md.jinja", ["instructions"]),
        ("verifier/scoring.py", ["harness"]),
        ("guest/stages.py", ["harness"]),
        ("reporters/page.py", []),
    ],
)
def test_the_fingerprint_covers_what_the_harness_says_and_runs(tmp_path, file, changed):
    copy = copy_sources(Path(pytest_archeval.__file__).parent, tmp_path / "pytest_archeval")
    (copy / file).write_text((copy / file).read_text() + "# A hint.\n")
    code = "import json, pytest_archeval.trial.prompt as prompt; print(json.dumps(prompt.harness_parts()))"
    edited = json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path))
    assert differing(edited, harness_parts()) == changed
