"""Properties of the score."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_archeval.schema.card import Metric
from pytest_archeval.verifier.scoring import score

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
