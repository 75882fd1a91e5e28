"""The plugin as a pytest user meets it."""

import json
import sys
import xml.etree.ElementTree as ET

import pytest
import yaml

from pytest_archeval.schema.challenge import SUITE
from tests.project import SIMULATE, write_challenge
from tests.scripts import stored_bytes

CARDS = [yaml.safe_load(path.read_text()) for path in SUITE.glob("challenges/*/challenge.yaml")]
CORE = [card for card in CARDS if "core" in card.get("suites", [])]


def ids(run):
    return [line for line in run.pytest.outlines if "::" in line]


def test_without_an_agent_nothing_changes_and_nothing_heavy_is_imported(project):
    project.challenge()
    project.pytester.makepyfile("""
        import sys

        def test_light():
            assert not {"pydantic", "yaml", "numpy", "tabulate", "pytest_archeval.plugin.activation"} & set(sys.modules)
    """)
    project.pytester.runpytest_subprocess().assert_outcomes(passed=1)
    assert not (project.path / "reports").exists()


def test_each_challenge_setting_and_agent_is_an_item(project):
    project.challenge("toy")
    project.pytester.makepyfile(test_ordinary="def test_it(): pass")
    run = project.run("--agent=starter", "--agent=search", "--setting=l3,L1", "--collect-only", "-q")
    assert ids(run) == [f"challenges/toy/challenge.yaml::toy[{id}]" for id in ("starter-L1", "starter-L3", "search-L1")]
    assert not run.path.exists()


@pytest.mark.parametrize(
    ("selection", "names"),
    [
        (["-m", "core"], ["one"]),
        (["-m", "script and not memory"], ["two"]),
        (["-k", "two"], ["two"]),
        (["challenges/one"], ["one"]),
        (["challenges/two/challenge.yaml::two[starter-L1]"], ["two"]),
        (["."], ["one", "two"]),
    ],
)
def test_items_are_selected_as_usual(project, selection, names):
    project.challenge("one", suites=["core"])
    project.challenge("two", domain="cim")
    project.pytester.makepyfile(test_ordinary="def test_it(): pass")
    run = project.run("--agent=starter", "--setting=L1", "--collect-only", "-q", "--strict-markers", *selection)
    assert [id.split("/")[1] for id in ids(run)] == names


def test_without_challenges_of_its_own_a_project_gets_the_shipped_suite(project):
    project.agent("pass")
    shipped = "challenges/systolic_array/challenge.yaml::systolic_array[mine-L2]"
    assert shipped in ids(project.run("--agent=mine", "--collect-only", "-q"))
    assert ids(project.run("--agent=mine", "--collect-only", "-q", shipped)) == [shipped]


def test_a_project_with_challenges_of_its_own_can_still_choose_the_shipped_suite(project, archeval, monkeypatch):
    project.challenge("build")
    project.pytester.makeini("[pytest]")
    monkeypatch.chdir(project.pytester.mkdir("below"))
    collect = ("--agent=starter", "--setting=L2", "--collect-only", "-q")
    assert ids(project.run(*collect)) == ["challenges/build/challenge.yaml::build[starter-L2]"]
    assert len(ids(project.run(*collect, "shipped", "-m", "core"))) == len(CORE)
    assert "build" in archeval("list")[1]
    assert "systolic_array" in archeval("list", "shipped")[1]


def test_an_agent_may_live_beside_the_ordinary_tests(project):
    project.challenge()
    project.agent("submit(8)")
    (project.path / "conftest.py").rename(project.pytester.mkdir("tests") / "conftest.py")
    assert project.run("--agent=mine", "--setting=L2").result["score"] == 2.0


def test_options_can_be_ini_settings(project):
    project.challenge()
    project.pytester.makepyprojecttoml('[tool.pytest]\nagent = ["reference"]\nsetting = ["L2"]\narcheval_repeats = 2')
    run = project.run()
    assert [(result["setting"], result["repeat"]) for result in run.results] == [("L2", 1), ("L2", 2)]
    assert run.group["contestant"] is False
    assert "reference (not a contestant)" in run.output


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["--agent=serch"], "there is no agent `serch`: did you mean `search`?"),
        (["--agent=serch", "-n2"], "there is no agent `serch`"),
        (["--agent=starter", "--setting=L4"], "--setting: there is no setting `L4`: use L1, L2 or L3"),
        (["--agent=search", "--setting=L2"], "--agent=search runs only at L1"),
        (["--agent=starter", "--archeval-repeats=0"], "--archeval-repeats: should be greater than or equal to 1"),
        (["--agent=starter", "--archeval-sim=scalesin=/x"], "did you mean `scalesim`?"),
        (["--agent=starter", "--archeval-resume"], "is not a run"),
        (["--agent=starter", "--setup-only"], "--setup-only and --setup-plan would run it"),
        (["--agent=starter", "--archeval-against", ".."], "write --archeval-against=.."),
    ],
)
def test_a_bad_option_stops_the_run_with_one_line(project, arguments, remedy):
    project.challenge()
    run = project.run(*arguments)
    assert run.pytest.ret == pytest.ExitCode.USAGE_ERROR
    (line,) = filter(None, run.pytest.errlines)
    assert remedy in line
    assert not run.path.exists()


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_a_malformed_card_is_a_collection_error(project, workers):
    project.challenge("sound")
    project.challenge(metric={"name": "cycles", "direction": "down"})
    run = project.run("--agent=starter", workers)
    assert not run.path.exists()
    assert run.pytest.ret == pytest.ExitCode.INTERRUPTED
    assert "toy/challenge.yaml: metric.direction: should be 'higher' or 'lower', but is 'down'" in run.output


def test_two_challenges_cannot_share_a_name(project):
    run = project.run("--agent=starter", project.challenge(), write_challenge(project.path / "more/toy"))
    assert "both named toy" in run.output


def test_an_existing_run_is_never_overwritten(project):
    project.challenge()
    first = project.run("--agent=reference", "--setting=L1")
    second = project.run("--agent=starter", "--setting=L1", directory=first.path)
    assert "already holds a run" in second.output
    assert second.result["agent"] == "reference"


def test_runs_get_directories_of_their_own(project):
    project.challenge()
    for _ in range(2):
        project.pytester.runpytest("--agent=starter", "--setting=L1").assert_outcomes(passed=1)
    assert len(list(project.path.glob("reports/*/summary.json"))) == 2


def test_passes_failures_errors_and_skips_are_told_apart_with_and_without_workers(project):
    project.challenge("wins")
    project.challenge("fails", constraints=[{"metric": "area", "max": 50}])
    project.challenge("outage")
    project.challenge("skipped")
    project.agent("""
        if trial.challenge == "outage":
            raise ProviderError("429 from the provider")
        if trial.challenge == "skipped":
            pytest.skip("not for me")
        submit(8)
    """)
    serial = project.run("--agent=mine", "--setting=L2", "--junitxml=junit.xml")
    parallel = project.run("--agent=mine", "--setting=L2", "-n2")
    for run in (serial, parallel):
        run.pytest.assert_outcomes(passed=1, failed=1, errors=1, skipped=1)
        figures = [run.group[name] for name in ("trials", "valid", "wins", "hard_failures", "errors", "skipped")]
        assert (figures, run.group["geomean"], run.group["win_rate"]) == ([4, 1, 1, 1, 1, 1], 2.0, 0.5)
        run.pytest.stdout.fnmatch_lines(
            ["wins * mine * L2 * SIM_OK * 2.000*", "*mine * L2 * 50% * 1 VALIDATION_REJECT*"]
        )
    suite = ET.parse(project.path / "junit.xml").find("testsuite")
    assert [suite.get(name) for name in ("failures", "errors", "skipped")] == ["1", "1", "1"]
    assert "2.0" in [node.get("value") for node in suite.iterfind(".//property[@name='score']")]


def test_an_invalid_baseline_is_an_error_and_the_exit_status_says_so(project):
    project.challenge(files={"baseline/design.json": '{"width": 64}'})
    run = project.run("--agent=starter", "--setting=L1")
    run.pytest.assert_outcomes(errors=1)
    assert run.pytest.ret == 1
    assert "the baseline is not valid" in run.result["detail"]
    assert (run.group["hard_failures"], run.group["win_rate"]) == (0, None)


def test_a_scored_input_in_the_evidence_stops_the_trial_before_the_agent_starts(project):
    project.challenge(files={"evidence/sample.json": '{"work": 1600}'})
    project.agent("open('started', 'w').close()")
    run = project.run("--agent=mine", "--setting=L3")
    assert "evidence/sample.json, which is a copy of workloads/a.json" in run.result["detail"]
    assert not (project.path / "started").exists()


def test_the_checker_refuses_a_workspace_that_holds_more_than_the_setting_allows(project):
    project.challenge()
    project.pytester.makeconftest("""
        import pytest
        from pytest_archeval import Setting
        from pytest_archeval.trial.workspace import Workspace

        @pytest.fixture
        def workspace(verifier):
            with Workspace(verifier, Setting.L2) as richer:
                yield richer
    """)
    assert "which L3 does not allow" in project.run("--agent=starter", "--setting=L3").result["detail"]


def test_an_agent_gets_its_argument_and_may_live_beside_the_challenges(project):
    project.challenge()
    (project.path / "challenges/conftest.py").write_text("""
import pytest

@pytest.fixture
def agent_my_own(agent_arg):
    async def solve(trial):
        trial.write("design.json", '{"width": %d}' % len(agent_arg))
        trial.submit()
    return solve
""")
    run = project.run("--agent=my-own:é/[a]::b", "--setting=L2", "-n1")
    assert (run.result["agent"], run.result["score"]) == ("my-own:é/[a]::b", 2.0)


def test_plugins_add_adapters_agents_and_reporters(project):
    project.challenge(adapter="mine")
    adapter = project.path / "elsewhere/mine"
    adapter.mkdir(parents=True)
    (adapter / "adapter.yaml").write_text("{title: Mine, stages: [simulate]}")
    (adapter / "evaluate.py").write_text("def simulate(job, _): return {'cycles': 9 - job.design['width'], 'area': 1}")
    project.pytester.makeconftest("""
        from pathlib import Path
        from pytest_archeval import AgentInfo

        def pytest_archeval_adapters():
            return [Path(__file__).parent / "elsewhere"]

        def pytest_archeval_agents():
            return [AgentInfo("starter", settings=("L3",))]

        def pytest_archeval_report(directory, results):
            (directory / "mine.txt").write_text(f"{results[0].setting} {results[0].score:.3f}")
    """)
    assert (project.run("--agent=starter").path / "mine.txt").read_text() == "L3 0.714"


def test_search_explores_the_declared_space_and_skips_a_card_without_one(project):
    project.challenge("plain")
    project.challenge("spaced", space={"width": [1, 2, 4, 8, 16, 32]}, limits={"submissions": 20})
    run = project.run("--agent=search")
    run.pytest.assert_outcomes(passed=1, skipped=1)
    scores = [submission["score"] for submission in run.results[1]["submissions"]]
    assert (scores[0], run.results[1]["score"]) == (0.5, 4.0)
    assert len(scores) == len(set(scores))


def test_a_key_reaches_no_sandbox_and_no_stored_file(project, archeval, monkeypatch):
    monkeypatch.setenv("MADE_UP_API_KEY", key := "made-up-0123456789")
    project.challenge()
    project.agent("""
        key = os.environ["MADE_UP_API_KEY"]
        assert key not in trial.run("env; cat /proc/*/environ /proc/*/cmdline").output
        trial.report(Message(text=f"my key is {key}"))
        trial.write("design.json", json.dumps({"width": 8, "note": key}))
        trial.submit_and_wait()
        raise RuntimeError(f"bad key {key}")
    """)
    run = project.run("--agent=mine", "--setting=L1")
    assert "RuntimeError: bad key [redacted]" in run.result["agent_error"]
    assert key.encode() not in stored_bytes(run)
    assert key not in run.output
    assert key not in archeval("show", run.trial)[1]


def test_resuming_reruns_only_errors(project):
    project.challenge("steady")
    project.challenge("flaky")
    project.agent("""
        with open("calls", "a") as calls:
            print(trial.challenge, file=calls)
        if trial.challenge == "flaky" and not os.path.exists("recovered"):
            raise ProviderError("503")
        submit(8)
    """)
    first = project.run("--agent=mine", "--setting=L2")
    (project.path / "recovered").touch()
    second = project.run("--agent=mine", "--setting=L2", "--archeval-resume", directory=first.path)
    second.pytest.assert_outcomes(passed=2)
    assert (project.path / "calls").read_text().split() == ["flaky", "steady", "flaky"]
    (earlier,) = second.path.glob("superseded/*/result.json")
    assert json.loads(earlier.read_text())["detail"] == "503"


def test_a_run_is_not_resumed_on_a_changed_challenge(project):
    project.challenge()
    first = project.run("--agent=starter", "--setting=L1")
    project.challenge(files={"workloads/b.json": '{"work": 8}'})
    second = project.run("--agent=starter", "--setting=L1", "--archeval-resume", directory=first.path)
    assert second.pytest.ret != 0
    assert "toy has changed" in second.output
    assert second.result["score"] == 0.5


@pytest.mark.parametrize("option", ["--archeval-gate=geomean>=9", "--archeval-against=old", "--setting=L2"])
def test_an_option_of_ours_without_an_agent_is_refused_unless_the_ini_file_gives_it(project, option):
    project.pytester.makepyfile(test_ordinary="def test_it(): pass")
    result = project.pytester.runpytest(option)
    assert result.ret == pytest.ExitCode.USAGE_ERROR and "add --agent=NAME" in str(result.stderr)
    project.pytester.makeini(f"[pytest]\naddopts = {option}\narcheval_gate = geomean>=9")
    project.pytester.runpytest().assert_outcomes(passed=1)


def test_a_project_keeps_its_own_agent_and_setting(project):
    project.pytester.makeconftest("""
        def pytest_addoption(parser):
            parser.addoption("--browser", dest="agent", default="firefox")
            parser.addoption("--env", dest="setting", default="dev")
            parser.addini("agent", "its own", default="curl")
    """)
    project.pytester.makepyfile("""
        def test_it(pytestconfig):
            assert (pytestconfig.option.agent, pytestconfig.option.setting) == ("firefox", "prod")
    """)
    project.pytester.runpytest("--env=prod").assert_outcomes(passed=1)


def test_an_option_of_the_same_name_gets_the_remedy(project):
    project.pytester.makeconftest("def pytest_addoption(parser): parser.addoption('--agent')")
    project.pytester.makepyfile("def test_it(): pass")
    result = project.pytester.runpytest()
    assert result.ret == pytest.ExitCode.USAGE_ERROR and "`-p no:archeval`" in str(result.stderr)
    project.pytester.runpytest("-p", "no:archeval", "--agent=x").assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("name", "value"),
    [("agent", "lambda question: 42"), ("workspace", "'/tmp'"), ("setting", "'dev'"), ("verifier", "1")],
)
def test_an_unrelated_fixture_of_the_same_name_is_an_error_that_names_it(project, name, value):
    project.challenge()
    project.pytester.makeconftest(f"import pytest\n@pytest.fixture\ndef {name}(): return {value}")
    result = project.run("--agent=starter", "--setting=L1").result
    assert result["outcome"] == "ERROR" and f"the fixture `{name}`" in result["detail"]


def test_a_fixture_that_builds_on_the_chosen_agent_is_used(project):
    project.challenge()
    project.pytester.makeconftest("""
        import pytest

        @pytest.fixture
        def agent(agent):
            return lambda trial: (trial.write("design.json", '{"width": 8}'), agent(trial))
    """)
    assert project.run("--agent=starter", "--setting=L1").result["score"] == 2


def test_a_shipped_suite_is_found_from_a_project_that_has_none_of_it(project):
    project.challenge()
    collect = ("--agent=starter", "--setting=L2", "--collect-only", "-q", "-m")
    assert len(ids(project.run(*collect, "core"))) == len(CORE)
    assert len(ids(project.run(*collect, "not core"))) == 1
    project.challenge("ours", suites=["core"])
    assert len(ids(project.run(*collect, "core"))) == 1


@pytest.mark.parametrize("workers", ["-n0", "-n1"])
def test_reruns_repeat_an_error_and_keep_a_scored_trial(project, workers):
    for name in ("flaky", "failing"):
        project.challenge(name)
    project.agent("""
        with open("calls", "a") as calls:
            print(trial.challenge, file=calls)
        if trial.challenge == "flaky" and open("calls").read().count("flaky") == 1:
            raise ProviderError("503")
        submit(8 if trial.challenge == "flaky" else 32)
    """)
    run = project.run("--agent=mine", "--setting=L2", "--reruns=1", "--archeval-gate=errors==0", workers)
    assert sorted((project.path / "calls").read_text().split()) == ["failing", "flaky", "flaky"]
    assert ([result["outcome"] for result in run.results], run.pytest.ret) == (["VALIDATION_REJECT", "SIM_OK"], 0)


def test_a_broken_hold_out_is_found_before_the_agent_starts(project):
    project.challenge(files={"holdout/c.json": "{"})
    project.agent("open('started', 'w').close()")
    assert "not valid on holdout/" in project.run("--agent=mine", "--setting=L1").result["detail"]
    assert not (project.path / "started").exists()


def test_an_agent_cannot_change_the_space_of_the_next_one(project):
    project.challenge(space={"width": [2, 4, 8, 16]})
    project.agent("trial.space['width'].choices.remove(8)", "pruner")
    project.agent("submit(8)")
    assert project.run("--agent=pruner", "--agent=mine", "--setting=L1").results[0]["score"] == 2


def test_a_stuck_async_agent_does_not_keep_pytest_from_exiting(project):
    project.challenge()
    project.pytester.makeconftest("""
        import asyncio, time, pytest

        @pytest.fixture
        def agent_mine():
            async def solve(trial):
                await asyncio.to_thread(time.sleep, 3600)
            return solve
    """)
    arguments = ("--agent=mine", "--setting=L1", "--archeval-max-minutes=0.01")
    project.pytester.runpytest_subprocess(*arguments, timeout=300).assert_outcomes(failed=1)


def test_a_run_says_what_made_it_and_is_not_resumed_with_another_agent(project):
    project.challenge()
    (project.path / "agent").mkdir()
    (project.path / "agent/main.sh").write_text("connector submit")
    arguments = ("--agent=command:bash /opt/agent/main.sh", "--archeval-agent-files=agent", "--setting=L1")
    first = project.run(*arguments, "--archeval-label=v1")
    plan = json.loads((first.path / "run.json").read_text())
    printed = project.pytester.run(sys.executable, "-m", "pytest_archeval.cli", "--version").stdout.str()
    assert printed == f"pytest-archeval {plan['version']}"
    assert (plan["label"], plan["sandboxes"], plan["trials"][0]["seed"]) == ("v1", ["bwrap"], first.result["seed"])
    assert [list(agent["files"]) for agent in plan["agents"].values()] == [["main.sh"]]
    assert {"prompt.md", "workloads", "adapter", "environment", "instructions"} < set(plan["fingerprints"]["toy"])
    assert "sandbox: bwrap" in first.output

    (project.path / "agent/main.sh").write_text("exit 1")
    resume = (*arguments, "--archeval-resume", "--archeval-repeats=2")
    refused = project.run(*resume, directory=first.path)
    assert refused.pytest.ret != 0 and "has changed since this run scored it (the file main.sh)" in refused.output
    assert (refused.group["valid"], refused.group["hard_failures"]) == (1, 0)
    accepted = project.run(*resume, "--archeval-accept-change=agent", directory=first.path)
    assert (accepted.group["valid"], accepted.group["hard_failures"]) == (1, 1)


def test_a_change_of_wording_is_named_and_can_be_accepted(project):
    project.challenge()
    arguments = ("--agent=starter", "--setting=L1")
    first = project.run(*arguments).path
    project.challenge(files={"prompt.md": "Choose `width`.\n\n"})
    for option, directory in ((f"--archeval-against={first}", None), ("--archeval-resume", first)):
        refused = project.run(*arguments, option, directory=directory)
        assert refused.pytest.ret != 0 and "prompt.md" in refused.output
        accepted = project.run(*arguments, option, "--archeval-accept-change=prompt.md", directory=directory)
        assert accepted.pytest.ret == 0


def test_a_design_that_fails_the_hold_out_is_reported_where_there_is_no_reference(project):
    simulate = SIMULATE.replace('10 * design["width"]', 'workload.get("scale", 10) * design["width"]')
    holdout = '{"work": 80, "scale": 40}'
    project.challenge(files={"simulate.py": simulate, "holdout/c.json": holdout, "reference/design.json": None})
    run = project.play("submit(8)", "L1", "-v")
    run.pytest.assert_outcomes(passed=1)
    assert "PASSED 2.000, attainment 0.00" in run.output


def test_a_reference_that_fails_the_hold_out_is_found_before_the_agent_starts(project):
    simulate = SIMULATE.replace('10 * design["width"]', 'workload.get("scale", 10) * design["width"]')
    project.challenge(files={"simulate.py": simulate, "holdout/c.json": '{"work": 80, "scale": 20}'})
    project.agent("open('started', 'w').close()")
    result = project.run("--agent=mine", "--setting=L1").result
    assert result["outcome"] == "ERROR" and "the reference is not valid on holdout/" in result["detail"]
    assert not (project.path / "started").exists()


def test_a_fixture_that_changes_the_card_is_obeyed(project):
    project.challenge()
    project.pytester.makeconftest("""
        import dataclasses, pytest
        @pytest.fixture
        def challenge(challenge):
            return dataclasses.replace(challenge, card=challenge.card.model_copy(update={"constraints": []}))
    """)
    assert project.play("submit(32)").result["score"] == 8


@pytest.mark.parametrize(
    ("errors", "outcome", "is_blamed"),
    [
        ("KeyError(), ExceptionGroup('inner', [ProviderError('503')])", "ERROR", False),
        ("TrialOver(), TrialOver()", "SIM_OK", False),
        ("TrialOver(), KeyError()", "SIM_OK", True),
    ],
)
def test_what_a_task_group_raises_is_judged_by_the_errors_in_it(project, errors, outcome, is_blamed):
    project.challenge()
    project.agent(f"submit(8); raise ExceptionGroup('tasks', [{errors}])")
    result = project.run("--agent=mine", "--setting=L1").result
    assert (result["outcome"], bool(result["agent_error"])) == (outcome, is_blamed)


def test_the_reason_for_which_a_run_stopped_holds_no_key(project, monkeypatch):
    monkeypatch.setenv("MADE_UP_API_KEY", key := "made-up-0123456789")
    run = project.play("raise RunStopped('wrong key ' + os.environ['MADE_UP_API_KEY'])", error=True)
    assert "can be resumed: wrong key [redacted]" in run.output
    assert key not in run.output and key.encode() not in stored_bytes(run)


def test_half_an_emoji_in_a_design_is_the_agents_mistake(project):
    project.challenge(space={"width": [2, 4, 8, 16]})
    body = r"""
        trial.write("design.json", '{"\\ud83d": 1}')
        trial.write("candidates/a/design.json", '{"\\ud83d": 1}')
        trial.write("prediction.json", '{"\\ud83d": 1, "\\ud83d": 1}')
        assert "is not a knob" in trial.run("connector submit_and_wait").output
    """
    assert project.play(body, "L3").result["outcome"] == "VALIDATION_REJECT"
