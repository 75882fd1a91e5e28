"""Metered tools, gates, rewards, pass/fail cards, and the figures that follow from them."""

import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from pytest_archeval.analysis.closure import area_under_best, trial_closure
from pytest_archeval.schema.card import Card
from pytest_archeval.schema.ledger import Ledger, LedgerStep
from pytest_archeval.schema.result import Result
from pytest_archeval.verifier.scoring import reward
from tests.project import CARD
from tests.stored import result as stored_result

TOOLS = {
    "simulation": {"description": "Prints the design", "command": "cat design.json; ls /challenge"},
    "place_and_route": {"description": "Fails", "command": "exit 7", "layer": "physical"},
}
LAYERS = {"logic": ["design.json"], "physical": []}
REWARD = [{"metric": "cycles", "target": 100, "weight": 0.5}, {"metric": "area", "target": 80}]
GRADED = {"baseline": None, "constraints": []}


def reporting(**metrics):
    """An evaluator whose metrics are expressions in `width` and `work`."""
    fields = ", ".join(f"{name}={value}" for name, value in metrics.items())
    return {
        "simulate.py": "import json, sys\n"
        "width, work = json.load(open(sys.argv[1]))['width'], json.load(open(sys.argv[2]))['work']\n"
        f"json.dump(dict({fields}), open(sys.argv[3], 'w'))\n"
    }


def graded(kind, **card):
    return GRADED | {"metric": {"name": "good", "direction": "higher", "kind": kind}} | card


def test_concurrent_calls_stay_within_the_cap_and_a_refusal_costs_nothing(project):
    project.challenge(tools=TOOLS, layers=LAYERS)
    body = """
        assert "`place_and_route` (3 calls)" in trial.prompt and "240 minutes" in trial.prompt
        output = trial.run("for n in 1 2 3 4 5 6; do connector run_tool place_and_route & done; wait").output
        assert (output.count("exit status 7"), output.count("all 3 calls of place_and_route are used up")) == (3, 3)
        trial.write("design.json", "{")
        with pytest.raises(Refused, match="not valid JSON"):
            trial.run_tool("simulation")
        with pytest.raises(Refused, match="did you mean `simulation`"):
            trial.run_tool("simulate")
        submit(8)
        assert trial.run_tool("simulation").calls_left == 39
    """
    steps = project.play(body, "L1", "--archeval-budget=low").result["ledger"]["steps"]
    assert [step["tool"] for step in steps] == ["place_and_route"] * 3 + ["verifier", "simulation"]
    assert [step["cost"] for step in steps] == pytest.approx([1 / 9] * 3 + [1 / 12, 1 / 120])


@pytest.mark.parametrize(
    ("tier", "caps", "minutes"),
    [("low", [40, 10, 3], 240), ("medium", [100, 25, 8], 600), ("high", [None, 60, 20], 1440)],
)
def test_the_tiers_are_those_of_closer_bench(tier, caps, minutes):
    card = Card(**CARD, tools=dict.fromkeys(["simulation", "synthesis", "place_and_route"], TOOLS["simulation"]))
    assert (list(card.caps(tier).values()), card.minutes(tier)) == (caps, minutes)


@pytest.mark.parametrize("setting", ["L1", "L2"])
def test_a_tool_sees_no_hidden_input_and_its_program_is_not_in_the_workspace(project, setting):
    project.challenge(files={"holdout/c.json": '{"work": 9}'}, tools={"simulation": TOOLS["simulation"]})
    body = """
        seen = trial.run_tool("simulation").output
        assert '{"width": 2}' in seen and "simulate.py" in seen
        assert not any(name in seen for name in ("workloads", "holdout", "reference", "baseline"))
        assert trial.run("find / -name simulate.py 2>/dev/null").output == ""
        assert trial.browse_simulator() == []
    """
    project.play(body, setting)


def test_no_tool_runs_at_l3(project):
    project.challenge(tools={"simulation": TOOLS["simulation"]})
    body = """
        assert "Prints the design" not in trial.prompt
        with pytest.raises(Refused, match="no metered tool in this setting"):
            trial.run_tool("simulation")
    """
    project.play(body, "L3")


def test_a_tool_that_runs_away_is_killed_and_counted(project):
    spin = {"description": "Spins", "command": "while :; do :; done", "caps": {"medium": 2}}
    project.challenge(tools={"spin": spin}, limits={"cpu_seconds": 0.5})
    project.play("""
        done = trial.run_tool("spin")
        assert (done.calls_left, "limit on CPU time" in done.output) == (1, True)
    """)


def test_a_trial_records_its_steps_and_gets_its_closure_figures(project):
    limits = {"submissions": 3, "attempts": 3}
    accept = [{"metric": "reward", "min": 0.45}]
    files = {"holdout/c.json": '{"work": 12800}'}
    project.challenge(files=files, tools=TOOLS, layers=LAYERS, reward=REWARD, accept=accept, limits=limits)
    run = project.play("""
        assert (submit(99).reward, submit(2).accepted) == (0, False)
        trial.run_tool("simulation")
        assert submit(8).accepted
        trial.run_tool("place_and_route")
        submit(4)
    """)
    result = Result.model_validate(run.result)
    assert (result.score, result.reward, result.accepted) == (2, 0.5, True)
    assert [(step.changed, step.rollback, step.best_reward) for step in result.ledger.steps] == [
        (["design.json"], False, 0),
        (["design.json"], True, 0.25),
        ([], False, 0.25),
        (["design.json"], False, 0.5),
        ([], False, 0.5),
        (["design.json"], True, 0.5),
    ]
    figures, times = trial_closure(result), [step.time for step in result.ledger.steps]
    assert (figures.seconds_to_feasible, figures.seconds_to_threshold) == (times[1], times[3])
    closure = run.group["closure"]
    assert run.group["anytime"]["seconds_to_feasible"] == closure["median_seconds_to_feasible"]
    assert closure["mean_auc"] == pytest.approx(0.5 - 0.5 / 15 - 0.25 / 15 - 0.25 / 300)
    assert (closure["rollback_precision"], closure["mean_public_private_gap"]) == (0.5, 0.25)
    assert closure["calls"] == {"place_and_route": 1, "simulation": 1, "verifier": 4}


@pytest.mark.parametrize(
    ("story", "precise"),
    [
        ("tool " + "back " * 20 + "best", 0),
        ("best " + "back " * 20 + "best", 1),
        ("failed back best", 1),
        ("best back worse", 0),
        ("failed back", 0),
    ],
)
def test_only_a_rollback_that_answers_a_setback_and_leads_straight_to_the_best_verdict_is_precise(story, precise):
    def step(word):
        tool = "verifier" if word in ("best", "worse") else "place_and_route"
        found = {"succeeded": word != "failed", "rollback": word == "back", "improved": word == "best"}
        return LedgerStep(tool=tool, time=0, cost=0, cpu_seconds=0, **found)

    ledger = Ledger(caps={}, rewarded=False, has_acceptance=False, steps=list(map(step, story.split())))
    assert trial_closure(stored_result("a", 2.0, ledger=ledger)).precise_rollbacks == precise


def test_a_design_is_valid_only_if_every_gate_is_reported_as_passed(project):
    files = reporting(
        cycles="work / width", area=1, drc="int(width != 8 or work > 2000)", lvs="1 if width < 9 else None"
    )
    project.challenge(files=files, gates={"drc": "Clean", "lvs": "Matches"}, limits={"attempts": 3})
    project.play("""
        assert "Gate `drc`: Clean" in trial.prompt
        assert [submit(width).gate for width in (8, 9, 7)] == ["drc", "lvs", None]
    """)


def test_graded_cards_get_a_pass_rate_and_stay_out_of_the_geomean(project):
    project.challenge("ratio")
    project.challenge("passed", reporting(good="int(width >= 8)"), **graded("pass"))
    project.challenge("failed", reporting(good="int(width > 8)"), **graded("pass"))
    project.challenge(
        "half", reporting(good="int(width > 8 or work > 2000)"), **graded("fraction", paired_with=["passed"])
    )
    project.challenge("none", reporting(good="int(width > 8)"), **graded("fraction"))
    project.agent("submit(8)")
    run = project.run("--agent=mine", "--setting=L1")
    run.pytest.assert_outcomes(passed=4, failed=1)
    assert {result["challenge"]: (result["score"], result["reward"]) for result in run.results} == {
        "ratio": (2, None),
        "passed": (None, 1),
        "failed": (None, 0),
        "half": (None, 0.5),
        "none": (None, 0),
    }
    assert (run.group["geomean"], run.group["win_rate"], run.group["closure"]["pass_rate"]) == (2, 1, 0.25)
    assert run.group["closure"]["stage_gaps"] == [{"challenge": "half", "partner": "passed", "gap": 0.5}]


def test_the_best_fraction_counts_and_one_above_one_is_invalid(project):
    project.challenge(files=reporting(good="width / 16"), **graded("fraction"))
    run = project.play("assert [submit(width).reward for width in (4, 12, 32, 8)] == [0.25, 0.75, 0, 0.5]")
    assert (run.result["final"], run.result["reward"], run.result["accepted"]) == (2, 0.75, False)


def test_a_pass_card_that_nobody_can_pass_is_an_error_and_not_the_agent_s_failure(project):
    project.challenge(files=reporting(good=0), **graded("pass"))
    result = project.run("--agent=starter", "--setting=L1").result
    assert (result["outcome"], "the reference is not valid" in result["detail"]) == ("ERROR", True)


@pytest.mark.parametrize(
    ("card", "cause"),
    [
        ({"accept": [{"metric": "score", "min": 5}]}, "not even the reference"),
        ({"accept": [{"metric": "power", "max": 5}]}, "not even the reference"),
        ({"accept": [{"metric": "area", "max": 160}]}, "the starter achieves already"),
        ({"reward": [{"metric": "power", "target": 5}]}, "power is missing"),
        ({"gates": {"drc": "Clean"}}, "the gate `drc` failed"),
        ({"tools": TOOLS, "layers": LAYERS}, "the tool place_and_route exits with status 7"),
    ],
)
def test_check_finds_a_card_that_disagrees_with_its_evaluator(project, archeval, card, cause):
    status, output = archeval("check", project.challenge(**card))
    assert (status, cause in output) == (1, True), output


@pytest.mark.parametrize(
    ("card", "cause"),
    [
        ({"baseline": None}, "baseline: is missing"),
        (graded("pass", baseline=CARD["baseline"]), "remove `baseline`"),
        (graded("pass", accept=[{"metric": "score", "min": 1}]), "gives no score"),
        (GRADED | {"metric": {"name": "m", "direction": "lower", "kind": "fraction"}}, "direction `higher`"),
        ({"accept": [{"metric": "reward", "min": 1}]}, "gives no reward"),
        ({"tools": {"lint": TOOLS["simulation"]}}, "give `caps`"),
        ({"tools": {"verifier": TOOLS["simulation"]}}, "stands for submissions"),
        ({"tools": TOOLS}, "not in `layers`"),
        ({"layers": {"logic": ["other.v"]}}, "not a deliverable"),
        ({"tools": TOOLS, "layers": LAYERS, "limits": {"minutes": 5}}, "--archeval-budget sets the time"),
    ],
)
def test_a_card_that_contradicts_itself_is_refused(card, cause):
    with pytest.raises(ValidationError, match=cause):
        Card.model_validate(CARD | card)


POSITIVE = st.floats(1e-3, 1e6)


@given(
    st.lists(
        st.tuples(POSITIVE, POSITIVE, st.floats(0.01, 3), st.sampled_from(["lower", "higher"])), min_size=1, max_size=4
    )
)
def test_the_reward_is_the_product_of_the_weighted_shortfalls(terms):
    targets = [{"metric": f"m{n}", "target": t[1], "weight": t[2], "direction": t[3]} for n, t in enumerate(terms)]
    expected = math.prod(
        min(1, target / value if direction == "lower" else value / target) ** weight
        for value, target, weight, direction in terms
    )
    found = reward(Card(**CARD, reward=targets), {"a": {f"m{n}": term[0] for n, term in enumerate(terms)}})
    assert found == pytest.approx(expected, rel=1e-9)
    assert 0 <= found <= 1


@given(st.lists(st.floats(0, 1), min_size=1, max_size=9))
def test_the_area_is_at_most_the_best_reward_and_a_wasted_first_step_never_raises_it(rewards):
    def area(values):
        common = {"tool": "verifier", "time": 0, "cost": 0.1, "cpu_seconds": 0, "succeeded": True}
        return area_under_best([LedgerStep(**common, best_reward=max(values[: at + 1])) for at in range(len(values))])

    assert area([0, *rewards]) <= area(rewards) + 1e-11 <= max(rewards) + 2e-11
    assert area(sorted(rewards, reverse=True)) == pytest.approx(max(rewards), abs=1e-11)


def test_a_field_that_a_card_does_not_set_is_not_in_its_fingerprint():
    assert json.loads(Card(**CARD).model_dump_json(exclude_defaults=True)) == CARD
