"""Thresholds and regressions."""

import contextlib
import json
import random
import xml.etree.ElementTree as ET
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_archeval import Verdict
from pytest_archeval.analysis.conditions import OPERATORS, figures, parse_gate
from pytest_archeval.analysis.gates import decide
from pytest_archeval.analysis.regression import compare
from pytest_archeval.engine.loading import load_run
from pytest_archeval.schema.result import AgentIdentity, Budget
from tests.simulated import FAILS, OVERFITS, Scenario
from tests.stored import modeling, result, store

HOLDS, HALVED = Verdict(outcome="SIM_OK", score=2.0), Verdict(outcome="SIM_OK", score=1.0)
INVALID = Verdict(outcome="VALIDATION_REJECT")


def suite(scores, **fields):
    """Each entry is one challenge's score, or a list of its repeats."""
    return [
        result(f"c{n}", score, repeat=repeat, **fields)
        for n, entry in enumerate(scores)
        for repeat, score in enumerate(entry if isinstance(entry, list) else [entry], 1)
    ]


@given(st.sampled_from([*figures()]), st.sampled_from([*OPERATORS]), st.floats(-1e9, 1e9), st.sampled_from(["", " "]))
def test_any_summary_figure_can_be_gated(path, operator, bound, space):
    figure = ".".join(path).replace("*", "some-name")
    (condition,) = parse_gate(space.join(["", f"l3.{figure}", operator, repr(bound), ""]))
    assert (condition.setting, condition.figure, condition.operator, condition.bound) == ("L3", figure, operator, bound)


@given(st.text("L13.geomean<>=,-e ", max_size=20))
def test_any_text_is_a_gate_or_a_clear_error(text):
    with contextlib.suppress(ValueError):
        assert len(parse_gate(text)) == text.count(",") + 1


@pytest.mark.parametrize(
    ("option", "remedy"),
    [
        ("--archeval-gate=geomean=>1", "`geomean=>1` is not a condition"),
        ("--archeval-gate=geomean>=nan", "is not a condition"),
        ("--archeval-gate=", "is not a condition"),
        ("--archeval-gate=geomaen>=1", "did you mean `geomean`?"),
        ("--archeval-gate=agent>=1", "there is no figure `agent`"),
        ("--archeval-gate=L4.wins>=1", "there is no setting `L4`"),
        ("--archeval-gate=pass_rate>=1", "write modeling.pass_rate or closure.pass_rate"),
        ("--archeval-against=nowhere", "is not a run"),
        ("--archeval-against=", "is empty"),
        ("--archeval-shard=0/2", "with I from 1 to N"),
        ("--archeval-shard=3/2", "is not a shard"),
    ],
)
def test_a_malformed_option_stops_the_run_before_any_trial(project, option, remedy):
    project.challenge()
    run = project.run("--agent=starter", option)
    assert run.pytest.ret == pytest.ExitCode.USAGE_ERROR
    assert remedy in run.output
    assert not run.path.exists()


@pytest.mark.parametrize(
    ("gate", "status", "text"),
    [
        ("geomean>=2,L1.win_rate==1,L3.hard_failures<=1", 0, "Gate passed"),
        ("geomean>2", 1, "FAIL  mine L3: geomean > 2: it is 2"),
        ("L1.geomean>=2.8285", 1, "it is 2.828"),
        ("win_rate>=0.6", 1, "FAIL  mine L3: win_rate >= 0.6: it is 0.5"),
        ("L3.median_tau>=0.6,failures_by_outcome.SIM_TIMEOUT<=0,by_domain.memory.valid>0", 0, "modeling.median_tau"),
        ("median_tau>=0.6", 1, "FAIL  mine L1: modeling.median_tau >= 0.6: it is null"),
        ("attainment>=0.1", 1, "FAIL  mine L1: attainment >= 0.1: it is null"),
        ("agent_errors==0,cut_short==0,cut_short_by_limit.cost==0", 0, "Gate passed"),
        ("cost<=100", 1, "it is null"),
        ("by_domain.memroy.hard_failures<=9", 1, "it is null"),
        ("L2.errors<=0", 1, "the run has no trial at L2"),
    ],
)
def test_a_threshold_applies_to_each_agent_and_setting(archeval, tmp_path, gate, status, text):
    good = modeling([(1, 1), (2, 2), (3, 3)])
    run = store(tmp_path, suite([2.0, 4.0]) + suite([2.0, "BUILD_FAIL"], setting="L3", modeling=good))
    found, output = archeval("report", run, "--gate", gate)
    assert (found, json.loads((run / "gate.json").read_text())["passed"]) == (status, not status)
    assert text in output


def test_the_gate_decides_the_exit_status_and_reaches_junit_and_markdown(project):
    project.challenge("wins")
    project.challenge("fails", constraints=[{"metric": "area", "max": 50}])
    project.agent("submit(8)")
    arguments = ("--agent=mine", "--setting=L2", "--junitxml=junit.xml")
    lenient = project.run(*arguments, "--archeval-gate=hard_failures<=1", "-n1")
    lenient.pytest.assert_outcomes(passed=1, failed=1)
    properties = {p.get("name"): p.get("value") for p in ET.parse("junit.xml").iterfind("testsuite/properties/*")}
    assert lenient.pytest.ret == 0
    assert (properties["archeval.gate"], properties["archeval.mine.L2.win_rate"]) == ("passed", "0.5")
    assert float(properties["archeval.mine.L2.attainment"]) == 0.5
    strict = project.run(*arguments, "-kwins", "--archeval-gate=geomean>=2.5", "--archeval-gate=wins>=1")
    strict.pytest.assert_outcomes(passed=1)
    assert strict.pytest.ret == 1
    assert "**FAIL**: mine L2: geomean >= 2.5: it is 2\n" in (strict.path / "summary.md").read_text()


@pytest.mark.parametrize(
    ("trouble", "arguments", "reason"),
    [
        ("raise ProviderError('503')", [], "1 of 2 trials ended in an error: b-mine-L2-r1: 503"),
        ("pytest.skip('no simulator')", [], "1 of 2 trials skipped"),
        ("pass", ["-knothing"], "no trial was selected"),
        ("pass", ["-knothing", "-n1"], "no trial was selected"),
        ("pass", ["--continue-on-collection-errors"], "challenges/broken/challenge.yaml could not be collected"),
    ],
)
def test_what_was_not_scored_fails_the_gate(project, trouble, arguments, reason):
    project.challenge("a")
    project.challenge("b")
    if "broken" in reason:
        project.challenge("broken", title="")
    project.agent(f"submit(8)\nif trial.challenge == 'b': {trouble}")
    run = project.run("--agent=mine", "--setting=L2", "--archeval-gate=geomean>=1", *arguments)
    assert run.pytest.ret == 1
    assert reason in run.output


def test_a_run_is_held_against_an_earlier_one_of_the_same_challenges(project):
    project.challenge()
    arguments = ("--setting=L2", "--archeval-repeats=5")
    earlier = project.run("--agent=reference", *arguments).path
    worse = project.run("--agent=starter", *arguments, f"--archeval-against={earlier}")
    assert worse.pytest.ret == 1
    assert "starter against reference L2: regression: scores ×0.125" in worse.output
    assert project.run("--agent=reference", *arguments, f"--archeval-against={earlier}").pytest.ret == 0
    project.challenge(files={"workloads/b.json": '{"work": 8}'})
    changed = project.run("--agent=reference", "--setting=L2", f"--archeval-against={earlier}")
    assert changed.pytest.ret == 1
    assert "toy was measured under different fingerprints" in changed.output


@pytest.mark.parametrize(
    ("before", "after", "status", "text"),
    [
        (suite([2.0] * 8), suite([2.0] * 8), 0, "no regression"),
        (suite([2.0] * 8), suite([3.0] * 8), 0, "no regression: scores ×1.500"),
        (suite([2.0] * 8), suite([1.9] * 8), 1, ": regression: scores ×0.950"),
        (suite([0.1] * 8), suite(["BUILD_FAIL"] * 7 + [0.1]), 1, ": regression: scores ×1.000, hard failures 0 → 7"),
        (suite([2.0] * 13), suite(["BUILD_FAIL"] * 5 + [2.0] * 8), 1, ": regression: scores ×1.000"),
        (suite([2.0] * 13), suite(["BUILD_FAIL"] + [2.0] * 12), 0, "The new hard failures may be chance"),
        (suite([2.0] * 3), suite([1.8] * 3), 0, "too small to tell"),
        (suite([2.0] * 3), suite([1.0] * 3), 1, "too small to prove it: --archeval-repeats=2 in both runs would tell"),
        (suite([2.0] * 3), suite([2.0, 2.0, "SIM_CRASH"]), 1, "Worst: c2 L1 has no valid design"),
        (suite([2.0] * 13), suite([0.4] * 4 + [2.0] * 9), 1, "Worst: c0 L1 ×0.2, c1"),
        (suite([2.0] * 13), suite([0.1] + [3.0] * 12), 1, "inconclusive: scores ×1.155"),
        (suite([[2.0] * 3] * 13), suite([["SIM_CRASH"] * 3] + [[2.0] * 3] * 12), 1, ": regression: scores ×1.000"),
        (suite([1.1] * 2, reference_score=1.1), suite([1.0] * 2, reference_score=1.1), 1, "attainment 1.000 → 0.000"),
        (suite([2.0] * 4, reference_score=2), suite([2.0] * 4, reference_score=4), 0, "attainment 0.500 → 0.500"),
        (suite([2.0] * 8, holdout=HOLDS), suite([2.0] * 8, holdout=INVALID), 1, "invalid on the hold-out 0 → 8"),
        (suite([2.0] * 8, holdout=HOLDS), suite([3.0] * 8, holdout=HALVED), 1, ": regression: scores ×0.500"),
        (suite([2.0] * 8), suite([2.0] * 7), 0, "This run lacks 1 of the earlier run's pairs"),
        (suite([[1.0, 9.0]] * 4), suite([[9.0, 1.0]] * 4), 0, "A drop of 20% would not show"),
        (suite([2.0] * 8), suite([2.0] * 7), 0, "only the earlier run has them: c7 L1"),
        (suite([2.0] * 8), suite([2.0] * 7 + ["ERROR"]), 1, "1 of 8 trials ended in an error"),
        (suite([2.0] * 7 + ["SKIPPED"]), suite([2.0] * 8), 1, "the earlier run has errors or skips"),
        (suite([2.0]), suite([2.0], setting="L2"), 1, "no comparable challenge"),
        (suite([2.0], agent="a") + suite([2.0], agent="b"), suite([2.0]), 1, "the earlier run has no agent mine"),
        (suite([9.0], agent="told", contestant=False) + suite([2.0], agent="old"), suite([2.0]), 0, "against old"),
    ],
)
def test_compare_fails_on_what_the_data_supports_and_says_when_it_cannot_tell(
    archeval, tmp_path, before, after, status, text
):
    found, output = archeval("compare", store(tmp_path / "before", before), store(tmp_path / "after", after))
    assert text in output
    assert found == status


def test_a_gain_in_one_setting_does_not_hide_a_regression_in_another(archeval, tmp_path):
    before = store(tmp_path / "before", suite([2.0] * 10) + suite([2.0] * 10, setting="L3"))
    after = suite([4.0] * 10) + suite([1.5] * 10, setting="L3")
    status, output = archeval("compare", before, store(tmp_path / "after", after, budget=Budget(steps=1)))
    assert status == 1
    assert "FAIL  mine L3: regression" in output
    assert "other limits than this one: steps 100 and 1" in output


def test_a_refusal_names_the_parts_that_differ_and_accepted_parts_are_compared(tmp_path):
    def run(name, score, parts, **plan):
        fields = {"fingerprint": name, "fingerprint_parts": parts}
        return load_run(store(tmp_path / name, suite([score] * 8, **fields), **plan))

    def texts(new, old, *accepted):
        decision = decide(new, new.summary, [], old, accepted=accepted)
        return decision.passed, "\n".join([*(check.text for check in decision.checks), *decision.notes])

    old = run("old", 2.0, {"prompt.md": "a", "workloads": "a", "harness": "a"})
    parts = {"prompt.md": "b", "workloads": "a", "harness": "b"}
    new = run("new", 2.0, parts)
    passed, text = texts(new, old, "harness")
    assert (passed, "no regression" in text) == (False, False)
    assert "differ in harness, prompt.md. If that does not matter, pass --archeval-accept-change=prompt.md" in text
    passed, text = texts(new, old, "harness", "prompt.md")
    assert (passed, "no regression" in text, "That change was accepted" in text) == (True, True, True)
    passed, text = texts(run("worse", 1.0, parts, accepted_changes=["harness", "prompt.md"]), old)
    assert (passed, ": regression" in text) == (False, True)
    first_release = run("first", 2.0, {})
    assert "pass --archeval-accept-change=fingerprint" in texts(new, first_release, "harness")[1]
    assert texts(new, first_release, "fingerprint")[0]


def test_a_comparison_names_the_releases_and_what_changed_in_the_agent(archeval, tmp_path):
    runs = [
        store(tmp_path / label, suite([2.0] * 8, agent_identity=AgentIdentity(model=model)), label=label)
        for label, model in (("v1", "small"), ("v2", "large"))
    ]
    status, output = archeval("compare", *runs)
    assert status == 0
    assert "mine (v2) against mine (v1) L1: no regression" in output
    assert "changed since the earlier run: model from small to large" in output


@given(st.lists(st.lists(st.floats(0.01, 100) | st.just("BUILD_FAIL"), min_size=1, max_size=4), min_size=1, max_size=6))
def test_identical_scores_pass_at_any_size(scores):
    before, after = (suite([each[::step] for each in scores], reference_score=1.1) for step in (1, -1))
    (comparison,) = compare(before, after).comparisons
    assert comparison.passed


@pytest.mark.parametrize("failures", [0, 0.1])
def test_an_unchanged_noisy_agent_fails_at_most_one_time_in_twenty(failures):
    assert 0 < Scenario(failures=failures).failed_gates(400) <= 20


def test_many_challenges_without_repeats_bring_no_more_false_alarms():
    assert Scenario(challenges=150, repeats=1).failed_gates(100) <= 5


@pytest.mark.parametrize("failures", [0, 0.1])
@pytest.mark.parametrize(
    "changes", [[0.8] * 13, [0.05], [0.1, 0.1], [FAILS] * 4], ids=["fifth", "one", "two", "failures"]
)
def test_a_loss_is_caught_at_least_nineteen_times_in_twenty_however_few_challenges_bear_it(changes, failures):
    assert Scenario(changes, failures=failures).failed_gates(100) >= 95


@pytest.mark.parametrize("change", [0.2, FAILS, OVERFITS])
def test_four_collapses_fail_without_repeats(change):
    assert Scenario([change] * 4, repeats=1).failed_gates(100) == 100


@pytest.mark.parametrize("challenges", [2, 3])
def test_a_small_run_that_looks_much_worse_fails_and_says_how_many_repeats_would_tell(challenges):
    generator, small = random.Random(0), Scenario([0.4] * challenges, challenges, repeats=1)
    found = [each for _ in range(50) for each in small.compare(generator)]
    assert {each.finding for each in found} == {"inconclusive"}
    advised = [replace(small, repeats=each.repeats_needed).compare(generator)[0].finding for each in found]
    assert advised.count("regression") >= 48
