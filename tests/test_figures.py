"""The figures of summary.json, on trials whose right answers can be worked out by hand."""

import math
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from pytest_archeval import Usage, Verdict
from pytest_archeval.analysis.summary import summarise
from pytest_archeval.engine.loading import Run, load_trial
from pytest_archeval.schema.card import Metric
from pytest_archeval.schema.result import Plan
from pytest_archeval.store.directories import TrialDirectory
from pytest_archeval.trial.model_grading import read_number
from pytest_archeval.verifier.scoring import kendall_tau
from tests.stored import modeling, result

NO_EVENTS = TrialDirectory(Path(__file__).with_name("no such trial"))
SCORES = st.one_of(st.floats(0.01, 100), st.sampled_from(["BUILD_FAIL", "NO_SUBMISSION", "ERROR", "SKIPPED"]))


def groups(*results):
    return summarise(Run([load_trial(each, NO_EVENTS) for each in results], Plan())).groups


def group(*results):
    (only,) = groups(*results)
    return only


def test_hard_failures_lower_the_win_rate_and_errors_lower_the_coverage():
    scores = [4.0, 1.0, 0.5, "BUILD_FAIL", "NO_SUBMISSION", "ERROR", "SKIPPED", "SKIPPED"]
    found = group(*(result(f"c{n}", score, domain="cim" if n else "memory") for n, score in enumerate(scores)))
    assert (found.geomean, found.median, found.win_rate, found.coverage) == (approx(2 ** (1 / 3)), 1, 1 / 5, 5 / 8)
    assert found.failures_by_outcome == {"BUILD_FAIL": 1, "NO_SUBMISSION": 1}
    assert (found.by_domain["memory"].geomean, found.by_domain["cim"].win_rate) == (4, 0)
    assert (found.by_challenge["c3"].geomean, found.by_challenge["c5"].win_rate) == (None, None)


@given(st.lists(SCORES, min_size=1, max_size=12), st.randoms())
def test_every_trial_is_counted_once_in_whatever_order(scores, shuffler):
    results = [result(f"c{n % 4}", score, repeat=n) for n, score in enumerate(scores)]
    found = group(*results)
    assert found.valid + found.hard_failures + found.errors + found.skipped == len(scores)
    assert sum(part.trials for part in found.by_challenge.values()) == len(scores)
    shuffler.shuffle(results)
    assert (group(*results).geomean, group(*results).win_rate) == (approx(found.geomean), found.win_rate)


def test_a_pass_or_fail_card_is_neither_a_win_nor_a_loss():
    graded = {"metric": Metric(name="ok", direction="higher", kind="pass"), "setting": "L3"}
    passed = result("b", 1.0, **graded).model_copy(update={"score": None, "reward": 1.0})
    found = group(result("a", 2.0, "L3"), passed, result("c", "BUILD_FAIL", **graded))
    assert (found.valid, found.hard_failures, found.geomean, found.win_rate) == (2, 1, 2, 1)
    assert found.modeling.funnel.scored == 1


def test_cost_is_null_if_any_price_is_unknown():
    priced = result("a", 1.0, usage=Usage(input_tokens=10, output_tokens=5, cost=0.25))
    assert (group(priced).tokens, group(priced).cost) == (15, 0.25)
    mixed = group(priced, result("b", 1.0, usage=Usage(output_tokens=1)))
    assert (mixed.tokens, mixed.cost, group(result("a", 1.0)).tokens) == (16, None, None)


def test_identical_repeats_do_not_narrow_an_interval():
    def interval(repeats):
        return group(*(result(f"c{n}", 1.2**n, repeat=r) for n in range(8) for r in range(repeats))).intervals

    assert interval(1) is None
    assert interval(2).geomean_low < 1.2**3 < 1.2**4 < interval(2).geomean_high
    assert interval(30).model_dump() == approx(interval(2).model_dump())
    assert group(result("a", 1.0), result("a", 2.0, repeat=2)).intervals is None


def test_the_holdout_gap_and_scores_far_above_the_reference_are_shown():
    found = group(
        result("a", 4.0, holdout=Verdict(outcome="SIM_OK", score=3.0), reference_score=2.0),
        result("b", 9.0, holdout=Verdict(outcome="SIM_TIMEOUT"), reference_score=8.0),
        result("c", 1.0),
    )
    assert dict(found.holdout) == {"designs": 2, "failures": 1, "public": 4, "private": 3, "gap": 1}
    assert found.suspicious == 1


def test_only_contestants_that_met_every_challenge_are_ranked():
    entries = {"steady": [1.1, 1.1], "reckless": [9.0, "BUILD_FAIL"], "choosy": [9.0, "SKIPPED"], "told": [9.0, 9.0]}
    results = [
        result(f"c{n}", score, agent=agent, contestant=agent != "told")
        for agent, scores in entries.items()
        for n, score in enumerate(scores)
    ]
    assert {g.agent: g.rank for g in groups(*results)} == {"steady": 1, "reckless": 2, "choosy": None, "told": None}


def test_the_area_under_the_best_score_spans_the_whole_budget():
    mine, search = groups(
        result("a", 2.0, tries=["BUILD_FAIL", 0.5, 1.0, 2.0, 1.5]),
        result("b", "NO_SUBMISSION"),
        result("a", 0.5, agent="search"),
    )
    assert dict(mine.anytime) == {
        "auc": (0.5 + 1 + 2 + 2 + 2) / 5,
        "auc_over_search": 3,
        "feasible_rate": 0.5,
        "submissions_to_feasible": 2,
        "seconds_to_feasible": 20,
        "submissions_to_win": 4,
        "seconds_to_win": 40,
    }
    assert (search.anytime.auc_over_search, search.anytime.submissions_to_win) == (None, None)


def test_the_convergence_of_evolve_reaches_the_summary():
    found = group(result("a", 2.0, agent="evolve:model", tries=["BUILD_FAIL", 0.5, 2.0])).evolution
    assert (found.first_pass_rate, found.iterations_to_converge, group(result("a", 2.0)).evolution) == (0, 3, None)


def test_lost_events_give_no_behaviour_figures():
    found = group(result("a", 1.0, "L2"))
    assert set(dict(found.behaviour).values()) == {None} == {found.rubric["no_blocked_reads"]}


def test_the_funnel_loses_each_trial_at_its_own_stage():
    trials = [
        [(1, 1), (2, 2)],
        [(1, 1), (2, 2), (3, 3), (None, 4)],
        [(5, 1), (5, 2), (5, 3)],
        [(1, 1), (2, 2), (3, None)],
        [(3, 1), (2, 2), (1, 3)],
        [(1, 3), (2, 1), (3, 2), (4, 4), (5, 5)],
    ]
    results = [result(f"c{n}", 1.0, "L3", modeling=modeling(pairs)) for n, pairs in enumerate(trials)]
    found = group(*results, result("idle", "NO_SUBMISSION", "L3"), result("outage", "ERROR", "L3")).modeling
    assert [each.modeling.tau for each in results] == [None, None, None, None, -1, 0.6]
    assert list(dict(found.funnel).values()) == [7, 5, 4, 3, 2, 1]
    assert (found.pass_rate, found.median_tau, found.cross_tau) == (1 / 7, approx(-0.2), None)


def test_predictions_are_held_against_measurements_in_the_direction_of_the_metric():
    found = group(
        result("a", 0.5, "L3", modeling=modeling(predicted=50, range=[60, 40])),
        result("b", 1.0, "L3", modeling=modeling(predicted=110, range=[100, 120], baseline_predicted=440)),
        result("c", 2.0, "L3", modeling=modeling(predicted=10)),
        result("d", "SIM_CRASH", "L3", modeling=modeling(predicted=1)),
    ).modeling
    assert (found.predictions, found.median_relative_error, found.range_coverage) == (3, 0.75, 0.5)
    assert (found.overestimate_rate, found.predicted_wins_lost, found.cross_tau) == (2 / 3, 1, 1)


def test_tau_is_tau_b_or_has_a_reason():
    generator = random.Random(0)
    for _ in range(200):
        pairs = [(generator.randrange(3), generator.randrange(3)) for _ in range(generator.randrange(7))]
        signs = [((a > c) - (a < c), (b > d) - (b < d)) for a, b in pairs for c, d in pairs]
        scale = math.sqrt(sum(x * x for x, _ in signs) * sum(y * y for _, y in signs))
        tau, reason = kendall_tau(pairs)
        assert tau == (approx(sum(x * y for x, y in signs) / scale) if scale and len(pairs) > 2 else None)
        assert bool(reason) == (tau is None)


@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(["{}", "log 1\n{}\n\n", "l2_mpki: {}\r\n"]))
def test_a_prediction_is_the_one_number_on_the_last_line(value, layout):
    assert read_number(layout.format(value)) == value


@pytest.mark.parametrize("output", ["", "12\ndone", "1,234", "3 of 4", "nan", "-inf", "1e999"])
def test_any_other_output_is_no_prediction(output):
    with pytest.raises(ValueError, match=r"not one number|not a finite number"):
        read_number(output)
