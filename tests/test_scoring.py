"""Properties of the score, and of the figures in a verdict."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_archeval.schema.card import Card, Constraint, Metric
from pytest_archeval.schema.verdict import Evaluation
from pytest_archeval.verifier.scoring import accepts, combine, score, scored_evaluation
from tests.project import CARD

LOWER, HIGHER = Metric(name="m", direction="lower"), Metric(name="m", direction="higher")
POSITIVE = st.floats(1e-6, 1e12)
PAIRS = st.lists(st.tuples(POSITIVE, POSITIVE), min_size=1, max_size=8)


def scored(metric, pairs):
    design, baseline = ({str(n): {"m": pair[side]} for n, pair in enumerate(pairs)} for side in (0, 1))
    return score(metric, design, baseline)


@given(PAIRS)
def test_the_score_is_the_geomean_of_the_ratios(pairs):
    expected = math.prod(design / baseline for design, baseline in pairs) ** (1 / len(pairs))
    assert scored(HIGHER, pairs) == pytest.approx(expected, rel=1e-9)
    assert scored(LOWER, pairs) == pytest.approx(1 / expected, rel=1e-9)


@given(st.lists(st.integers(1, 10**6), min_size=1, max_size=8), st.randoms())
def test_gains_and_losses_that_cancel_are_exactly_a_tie(values, random):
    assert scored(LOWER, list(zip(values, random.sample(values, len(values)), strict=True))) == 1.0


@given(PAIRS, st.floats(1.001, 1000))
def test_doing_worse_on_one_workload_lowers_the_score(pairs, factor):
    (design, baseline), *rest = pairs
    assert scored(LOWER, [(design * factor, baseline), *rest]) < scored(LOWER, pairs)


@given(st.floats(0, 1), POSITIVE)
def test_nothing_is_gained_below_the_floor(value, baseline):
    floored = Metric(name="m", direction="lower", floor=1)
    assert scored(floored, [(value, baseline)]) == scored(floored, [(1, baseline)])


def workloads(name, values):
    return {str(place): {"m": 1, "cycles": 1, name: value} for place, value in enumerate(values)}


@given(st.lists(st.integers(-9, 30), min_size=1, max_size=6), st.sampled_from([(0, None), (None, 20), (0, 20)]))
def test_a_constrained_metric_shows_no_more_slack_than_any_workload_has(values, bounds):
    low, high = bounds
    constraints = [Constraint(metric="heat", min=low, max=high)]

    def slack(value):
        return min(math.inf if low is None else value - low, math.inf if high is None else high - value)

    shown = combine(LOWER, workloads("heat", values), constraints)
    assert shown["heat"] in values and slack(shown["heat"]) == min(map(slack, values))
    assert accepts(constraints, shown) == all(slack(value) >= 0 for value in values)


def test_a_scored_metric_that_is_constrained_keeps_its_geomean_beside_its_worst():
    shown = combine(LOWER, workloads("m", [2, 8]), [Constraint(metric="m", max=9)])
    assert (shown["m"], shown["worst_m"]) == (4, 8)


@pytest.mark.parametrize(("rule", "accepted"), [({"max": 5}, False), ({"min": 3}, False), ({"min": 2, "max": 8}, True)])
def test_an_acceptance_rule_on_a_constrained_metric_must_hold_on_every_workload(rule, accepted):
    card, each = Card(**CARD, accept=[{"metric": "area", **rule}]), workloads("area", [2, 8])
    measured = Evaluation(outcome="SIM_OK", metrics=combine(card.metric, each, card.constraints), workloads=each)
    assert scored_evaluation(card, measured, each).accepted is accepted
