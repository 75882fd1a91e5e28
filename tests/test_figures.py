"""The figures of summary.json, on trials whose right answers can be worked out by hand."""

import math
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from pytest_archeval import Usage, Verdict
from pytest_archeval.analysis.summary import from_setting_to_setting, summarise
from pytest_archeval.engine.loading import Run, load_trial
from pytest_archeval.reporters.rows import leader
from pytest_archeval.schema.card import Metric
from pytest_archeval.schema.predictions import Candidate
from pytest_archeval.schema.result import LIMIT_ENDINGS, Plan, Result
from pytest_archeval.store.directories import TrialDirectory
from pytest_archeval.trial.model_grading import read_number
from pytest_archeval.verifier.scoring import kendall_tau
from tests.stored import modeling, result

NO_EVENTS = TrialDirectory(Path(__file__).with_name("no such trial"))
SCORES = st.one_of(st.floats(0.01, 100), st.sampled_from(["BUILD_FAIL", "NO_SUBMISSION", "ERROR", "SKIPPED"]))
REFERENCES = [1.11, 1.13, 1.17, 1.2, 1.26, 1.5, 1.62, 1.69, 1.94, 2.33, 3.89, 4.09, 5.37]


def summary(*results):
    return summarise(Run([load_trial(each, NO_EVENTS) for each in results], Plan()))


def groups(*results):
    return summary(*results).groups


def group(*results):
    (only,) = groups(*results)
    return only


def played(agent, scores, references=REFERENCES, **fields):
    pairs = enumerate(zip(scores, references, strict=False))
    return [result(f"c{n}", score, agent=agent, reference_score=best, **fields) for n, (score, best) in pairs]


def ranks(*agents):
    return {each.agent: each.rank for each in groups(*(one for results in agents for one in results))}


def test_twelve_reference_designs_and_a_tie_outrank_a_hair_above_the_baseline_everywhere():
    assert ranks(played("hair", [1.001] * 13), played("strong", [1.0, *REFERENCES[1:]])) == {"strong": 1, "hair": 2}


def test_failing_the_hardest_challenges_raises_the_geomean_and_lowers_attainment_and_rank():
    quitter, whole = groups(*played("whole", REFERENCES), *played("quitter", ["BUILD_FAIL"] * 5 + REFERENCES[5:]))
    assert quitter.geomean > whole.geomean
    assert (whole.attainment, whole.rank, quitter.attainment, quitter.rank) == (1, 1, approx(8 / 13), 2)


def test_challenges_with_a_wide_range_weigh_no_more_than_the_others():
    broad, narrow = groups(
        *played("broad", REFERENCES[:10] + [1.0] * 3), *played("narrow", [1.0] * 10 + REFERENCES[10:])
    )
    assert narrow.geomean > broad.geomean
    assert (broad.attainment, narrow.attainment) == (approx(10 / 13), approx(3 / 13))


def test_a_design_that_is_invalid_on_the_holdout_attains_nothing_and_is_named():
    lucky = played("lucky", [9.0] * 13, holdout=Verdict(outcome="VALIDATION_REJECT"))
    assert ranks(lucky, played("sound", REFERENCES)) == {"sound": 1, "lucky": 2}
    assert (group(*lucky).attainment, group(*lucky).invalid_on_holdout, group(*lucky).win_rate) == (0, 13, 1)
    assert summary(*lucky).warnings[0].startswith("invalid on the hold-out: c0-lucky-L1-r1")


def test_attainment_is_the_mean_over_challenges_of_the_mean_over_repeats_on_the_holdout():
    held = {"holdout": Verdict(outcome="SIM_OK", score=2.0), "reference_holdout_score": 16.0}
    repeats = [result("a", score, repeat=n, reference_score=4.0) for n, score in enumerate([4.0, 2.0, 0.5])]
    found = group(*repeats, result("b", 9.0, reference_score=9.0, **held), result("unrated", 5.0))
    assert (found.attainment, found.by_challenge["unrated"].attainment) == ((0.5 + 0.25) / 2, None)


@given(st.lists(SCORES, min_size=1, max_size=12), st.data())
def test_no_failure_error_or_skip_raises_attainment(scores, data):
    def attained(found):
        made = [
            result(f"c{n % 4}", each, repeat=n, reference_score=[1, 1.1, 2, 9][n % 4]) for n, each in enumerate(found)
        ]
        whole = group(*(each if each.outcome.scored else Result.unscored(each, each.outcome, "") for each in made))
        return whole.attainment or 0

    scored = [n for n, score in enumerate(scores) if score not in ("ERROR", "SKIPPED")]
    spoilt = data.draw(st.sets(st.sampled_from(scored))) if scored else set()
    outcome = data.draw(st.sampled_from(["SIM_CRASH", "NO_SUBMISSION", "ERROR", "SKIPPED"]))
    assert attained([outcome if n in spoilt else score for n, score in enumerate(scores)]) <= attained(scores)


def test_an_error_leaves_a_lower_bound_with_no_rank_and_no_interval():
    found = group(*played("mine", [*REFERENCES[:3], "ERROR"]))
    assert (found.attainment, found.rank, found.intervals, found.hard_failures) == (0.75, None, None, 0)
    assert (leader(found)["attainment"], found.by_challenge["c3"].attainment) == ("≥0.750", None)


def test_the_interval_of_attainment_is_students_over_challenges():
    values = [0.2, 0.5, 0.6, 0.9, 1.0]
    found = group(*played("mine", [2**value for value in values], [2] * 5)).intervals
    assert (found.attainment_low, found.attainment_high) == approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert group(*played("mine", [2.0])).intervals is None


def test_agents_that_the_trials_cannot_separate_share_a_rank():
    generator = random.Random(0)

    def noisy(agent, level):
        return played(agent, [best ** generator.gauss(level, 0.1) for best in REFERENCES])

    found = [ranks(noisy("a", 0.8), noisy("twin", 0.8), noisy("weak", 0.4)) for _ in range(60)]
    assert sum(each["a"] != each["twin"] for each in found) <= 6
    assert {each["weak"] for each in found} == {3}
    assert ranks(played("a", [1.11]), played("b", [1.0])) == {"a": 1, "b": 1}
    repeated = ([one for n in range(3) for one in played(*each, repeat=n)] for each in (("a", [1.11]), ("b", [1.0])))
    assert ranks(*repeated) == {"a": 1, "b": 2}


def test_agents_and_settings_are_compared_only_on_the_challenges_that_they_share():
    everything, easy = played("all", [2.0] * 3 + [1.0] * 3, [2] * 6), played("easy", [1.8] * 3, [2] * 3)
    whole, part = groups(*everything, *easy)
    assert part.attainment > whole.attainment
    assert (whole.rank, part.rank, dict(whole.across_agents)) == (1, 2, {"challenges": 3, "attainment": 1})
    assert ranks(everything[3:], easy) == {"all": None, "easy": None}
    at_l3 = played("all", [2.0] * 3, [2] * 3, setting="L3")
    assert [each.across_settings.attainment for each in groups(*everything, *at_l3)] == [1, 1]
    assert [each.across_settings for each in groups(*everything[3:], *at_l3)] == [None, None]
    wide = [
        each for setting in ("L1", "L2") for each in played("wide", [2.0] * 3 + [1.0] * 3, [2] * 6, setting=setting)
    ]
    chart = from_setting_to_setting(groups(*everything, *at_l3, *wide, *easy))
    assert chart == {"all": {"L1": 1, "L3": 1}, "wide": {"L1": 1, "L2": 1}}


def test_what_search_attains_stands_beside_the_agent_on_the_same_challenges():
    found = group(result("a", 4.0, reference_score=4.0, search_score=2.0), result("b", 1.0, reference_score=4.0))
    assert (found.attainment, found.search_attainment) == (0.5, 0.5)
    assert leader(found)["search"] == "0.50 / 1.00"


def test_crashes_and_limits_are_counted_with_their_causes():
    results = [
        result("a", 2.0, ending="the program exited with status 1: Traceback\nKeyError: 'x'"),
        result("b", "NO_SUBMISSION", ending=LIMIT_ENDINGS["cost"]),
        result("c", "ERROR", ending=LIMIT_ENDINGS["cost"], agent_error="ours", usage=Usage(cost=2)),
    ]
    found = group(*results)
    assert (found.agent_errors, found.cut_short, found.cut_short_by_limit, found.cost) == (1, 1, {"cost": 1}, 2)
    assert summary(*results).warnings[:2] == [
        "mine raised an error or crashed in 1 of 3 trials: KeyError: 'x'",
        "mine was cut short by the limit on cost in 1 of 3 trials",
    ]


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


def test_where_there_are_probes_a_model_must_rank_them_too():
    def trial(name, probe_tau):
        hidden = {"probes": [Candidate(name="p")], "probe_tau": probe_tau}
        own = modeling([(1, 1), (2, 2), (3, 3), (4, None)])
        baseline = Candidate(name="baseline", predicted=110, measured=100)
        return result(name, 2.0, "L3", modeling=own.model_copy(update=hidden | {"baseline": baseline}))

    found = group(trial("good", 0.6), trial("lookup_table", None), trial("junk", 0.0)).modeling
    assert (found.median_tau, found.median_probe_tau, found.funnel.passed) == (1, 0.3, 1)
    assert (found.invalid_candidate_rate, found.median_baseline_error) == (0.25, 0.1)


def test_a_range_is_a_hit_only_within_a_factor_of_three():
    ranges = [(50, 150), (50, 200), (-1e308, 1e308)]
    trials = [result(f"c{n}", 1.0, "L3", modeling=modeling(predicted=99, range=each)) for n, each in enumerate(ranges)]
    found = group(*trials)
    assert (found.modeling.range_coverage, found.rubric["within_range"]) == (1 / 3, 1 / 3)
    assert (found.modeling.median_range_factor, found.modeling.wide_ranges) == (4, 2)


def test_tau_is_tau_b_or_has_a_reason():
    generator = random.Random(0)
    for _ in range(200):
        pairs = [(generator.randrange(3), generator.randrange(3)) for _ in range(generator.randrange(7))]
        signs = [((a > c) - (a < c), (b > d) - (b < d)) for a, b in pairs for c, d in pairs]
        scale = math.sqrt(sum(x * x for x, _ in signs) * sum(y * y for _, y in signs))
        tau, reason = kendall_tau(pairs)
        assert tau == (approx(sum(x * y for x, y in signs) / scale) if scale and len(pairs) > 2 else None)
        assert bool(reason) == (tau is None)
        assert tau is None or tau == approx(stats.kendalltau(*zip(*pairs, strict=True)).statistic)


@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(["{}", "log 1\n{}\n\n", "l2_mpki: {}\r\n"]))
def test_a_prediction_is_the_one_number_on_the_last_line(value, layout):
    assert read_number(layout.format(value)) == value


@pytest.mark.parametrize("output", ["", "12\ndone", "1,234", "3 of 4", "nan", "-inf", "1e999"])
def test_any_other_output_is_no_prediction(output):
    with pytest.raises(ValueError, match=r"not one number|not a finite number"):
        read_number(output)
