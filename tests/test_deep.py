"""`archeval check --deep`, on a challenge that ranks designs well and on copies with one weakness each."""

import json
import math
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_archeval.agents.search import explore
from pytest_archeval.authoring.deep.check import TITLES, DeepCheck
from pytest_archeval.authoring.deep.survey import values_of
from pytest_archeval.cli import main
from pytest_archeval.schema.challenge import SUITE
from pytest_archeval.schema.space import Knob
from pytest_archeval.verifier.evaluator import Evaluator
from pytest_archeval.verifier.scoring import kendall_tau
from tests.project import write_challenge

# A pipeline is as fast as its narrowest stage, so no one knob helps, and a blind search seldom widens all three.
BALANCED = "min(a, b, c) ** 3 * (1 + (a + 2 * b + 4 * c) / 100)"
SIMULATE = """\
import json, sys
names = {{"inert": 0, "held_out": False}}
for path in sys.argv[1:3]:
    names |= json.load(open(path))
metrics = {{"cycles": names["iterations"] / eval({speed!r}, names), "area": eval({area!r}, names)}}
json.dump(metrics, open(sys.argv[3], "w"))
"""
CARD = {
    "space": {name: {"min": 1, "max": 6} for name in "abc"},
    "constraints": [{"metric": "area", "max": 12}],
    "limits": {"submissions": 4, "attempts": 3, "cpu_seconds": 5},
}


def pipeline(directory, speed=BALANCED, area="a + b + c", reference=(4, 4, 4), workloads=1, files=None, **card):
    card = CARD | card
    designs = {"starter": (1, 1, 2), "baseline": (1, 1, 1), "reference": reference}
    own = {f"{name}/design.json": design(*widths, space=card["space"]) for name, widths in designs.items()}
    own |= {"workloads/a.json": None, "workloads/b.json": None}
    own |= {f"workloads/{n}.json": json.dumps({"iterations": 1000 + n, "number": n}) for n in range(workloads)}
    own["holdout/other.json"] = json.dumps({"iterations": 900, "number": 0, "held_out": True})
    own["simulate.py"] = SIMULATE.format(speed=speed, area=area)
    return write_challenge(directory / "challenges/pipeline", own | (files or {}), **card)


def design(a, b, c, space=()):
    return json.dumps({"a": a, "b": b, "c": c} | ({"inert": 0} if "inert" in space else {}))


def hand_written(widths):
    return {f"probes/p{number}/design.json": design(*each) for number, each in enumerate(widths)}


POOR = [(1, b, c) for b in (2, 3) for c in range(1, 7)]
POOR_TO_GOOD = [*POOR[:6], (2, 2, 2), (2, 2, 3), (2, 3, 4), (3, 3, 3), (3, 3, 4), (3, 4, 5)]
WITHOUT_SPACE = {"space": {}, "files": hand_written(POOR_TO_GOOD)}
SOUND = {"workloads": 4, "files": {"probes/mine/design.json": design(3, 3, 3)}}


class Silent:
    def begin(self, title):
        pass

    def advance(self):
        pass


@pytest.fixture
def finding(tmp_path, verifier_of):
    """Of one test alone."""
    return lambda test, **changes: DeepCheck(verifier_of(pipeline(tmp_path, **changes)), Silent()).finding(test)


@pytest.mark.parametrize(
    ("test", "changes", "figure"),
    [
        ("search", {"speed": "1 + 9 * (a + b + c > 4)"}, 1),
        ("one_knob", {"speed": "a ** 3 * b * c"}, math.log(6**3) / math.log(4**5)),
        ("idle_knobs", {"space": CARD["space"] | {"inert": [0, 1]}}, 1),
        ("long_search", {"speed": "1 + 9 * (a + b + c > 4) + 90 * (a > 4)"}, 1.5),
        ("half_budget", {"speed": "1 + 9 * (a + b + c > 4)"}, 1),
        ("probes", {"space": {}, "files": hand_written([*POOR_TO_GOOD[:11], POOR_TO_GOOD[0]])}, 11),
        ("probe_range", {"space": {}, "files": hand_written(POOR)}, math.log(1.31 / 1.09) / math.log(64 * 1.28 / 1.07)),
        ("holdout_ranking", WITHOUT_SPACE | {"speed": f"({BALANCED}) ** (-1 if held_out else 1)"}, -1),
        ("length_ranking", WITHOUT_SPACE | {"speed": f"({BALANCED}) ** (-1 if iterations == 5000 else 1)"}, -1),
        ("holdout_gap", {"speed": "a ** (3 if held_out else 2)"}, 1 / 3),
        ("workload_share", {"speed": "a ** (3 if number == 2 else 1)", "workloads": 4}, 0.5),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_planted_weakness_fails_its_test_with_the_right_figure(finding, test, changes, figure):
    found = finding(test, **changes)
    assert (found.status, found.figure) == ("failed", pytest.approx(figure, abs=1e-5))


def test_a_knob_that_moves_only_a_constraint_is_not_idle(finding):
    assert finding("idle_knobs", area="a + b + c - inert", space=CARD["space"] | {"inert": [0, 1]}).status == "passed"


def test_a_design_that_wins_by_luck_and_is_invalid_on_the_holdout_attains_nothing(finding):
    lucky = {"speed": "a", "area": "a + b + c + 99 * (held_out and a > 2)", "reference": (2, 1, 1)}
    assert finding("one_knob", **lucky).design == {"a": 2, "b": 1, "c": 1}


def test_no_one_knob_or_cost_ranks_the_probes_of_a_new_challenge(verifier_of):
    verifier = verifier_of(SUITE / "adapters/script/template")
    probes = verifier.probes.values()
    evaluations = [(json.loads(probe.files["design.json"]), verifier.verify(probe)) for probe in probes]
    for name in [*verifier.card.space, "data_bytes"]:
        tau, _ = kendall_tau([((knobs | each.metrics)[name], each.score) for knobs, each in evaluations])
        assert abs(tau) < 0.6


def test_the_card_names_the_main_constraint(finding):
    constraints = [{"metric": "cycles", "max": 9000}, *CARD["constraints"]]
    found = finding("half_budget", constraints=constraints, deep={"main_constraint": "area"})
    assert found.detail.startswith("with area at most 6,")
    assert sum(found.design.values()) <= 6


def test_the_card_names_the_length(finding):
    files = hand_written(POOR_TO_GOOD) | {"workloads/0.json": '{"iterations": 9, "rounds": 2}'}
    speed = f"({BALANCED}) ** (-1 if not held_out and rounds == 10 else 1)"
    assert finding("length_ranking", speed=speed, space={}, files=files, deep={"length": "rounds"}).figure == -1


@pytest.mark.parametrize(
    ("deep", "cause"),
    [
        ({"length": "rounds"}, "deep.length: `rounds` is not a number in `parameters`, nor in every workload"),
        ({"main_constraint": "power"}, "deep.main_constraint: no constraint gives `power` a `max`"),
    ],
)
def test_a_wrong_name_in_the_card_is_refused_before_any_search(project, archeval, deep, cause):
    status, output = archeval("check", "--deep", pipeline(project.path, deep=deep))
    assert status == 1
    assert cause in output
    assert "passed" not in output


def test_tests_that_do_not_apply_say_why_and_a_failed_one_is_recorded_as_it_is(project, archeval):
    directory = project.challenge()
    status, output = archeval("check", "--deep", "--record", directory)
    assert status == 1
    assert "toy: does not apply: search: the card has no `space`" in output
    assert "toy: does not apply: holdout_gap: there is no holdout/" in output
    assert "toy: FAILED: probes: valid probes with different scores: 0 (at least 12)" in output
    status, output = archeval("check", directory)
    assert status == 0
    assert "the deep record is current: it failed probes" in output


def test_a_card_that_passes_or_fails_has_no_score_to_test(project, archeval):
    card = {"metric": {"name": "ok", "direction": "higher", "kind": "pass"}, "baseline": None, "constraints": []}
    evaluate = 'grep -q 16 "$1/design.json" && echo \'{"ok": 1}\' >"$3"'
    status, output = archeval("check", "--deep", project.challenge(files={"evaluate.sh": evaluate}, **card))
    assert (status, output.count("does not apply")) == (0, len(TITLES))


def test_a_search_that_has_found_the_peak_goes_on_to_designs_that_it_has_not_tried():
    tried = []

    def merit(values):
        tried.append(tuple(values.values()))
        return 10.0 ** sum(values.values())

    explore({name: Knob(min=1, max=4) for name in "abc"}, None, 0, merit, over=lambda: len(tried) == 60)
    assert len(set(tried)) == 60


@given(low=st.integers(-50, 50), width=st.integers(0, 10**6), step=st.integers(1, 9), whole=st.booleans())
def test_the_values_tried_for_a_range_are_allowed_and_reach_both_ends(low, width, step, whole):
    knob = Knob(min=low, max=low + width, step=step) if whole else Knob(min=low / 7, max=(low + width) / 7)
    values = values_of(knob)
    assert [knob.accept(value) for value in values] == values
    assert (values[0], values[-1]) == (knob.min, pytest.approx(knob.largest))


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    root = tmp_path_factory.mktemp("recorded")
    assert main(["check", "--deep", "--record", str(pipeline(root, **SOUND))]) == 0
    return root


@pytest.mark.xdist_group("deep")
class TestASoundChallenge:
    @pytest.fixture
    def directory(self, recorded, project):
        shutil.copytree(recorded, project.path, dirs_exist_ok=True)
        return project.path / "challenges/pipeline"

    @pytest.fixture
    def record(self, directory):
        return lambda: json.loads((directory.parents[1] / "baselines/pipeline.json").read_text())

    def test_passes_every_test(self, record):
        assert {each["test"]: each["status"] for each in record()["deep"]["findings"]} == dict.fromkeys(
            TITLES, "passed"
        )
        assert record()["reference_holdout_score"] == pytest.approx(64 * 1.28 / 1.07)

    def test_gets_twelve_valid_probes_beside_its_own(self, directory, verifier_of):
        verifier = verifier_of(directory)
        scores = {name: verifier.verify(probe).score for name, probe in verifier.probes.items()}
        assert len(set(scores.values()) - {None}) == 13
        assert (directory / "probes/mine/design.json").read_text() == design(3, 3, 3)

    def test_records_each_probe_s_metric(self, directory, record, verifier_of):
        probes = verifier_of(directory).probes
        assert record()["probes"].keys() == {probe.digest for probe in probes.values()}
        assert record()["probes"][probes["mine"].digest] == pytest.approx(1001.5 / (27 * 1.21), rel=1e-5)

    def test_records_what_the_search_agent_reaches(self, project, record):
        results = project.run("--agent=search", "--setting=L1", "--archeval-repeats=3").results
        scores = sorted(result["holdout"]["score"] for result in results)
        assert [result["search_score"] for result in results] == [record()["search_score"]] * 3 == [scores[1]] * 3

    def test_a_second_run_finds_the_same_and_simulates_no_valid_design_twice(
        self, directory, record, archeval, monkeypatch
    ):
        before, simulated, measure = record(), [], Evaluator.measure

        def watched(evaluator, design, *arguments):
            evaluation = measure(evaluator, design, *arguments)
            simulated.append(design.files["design.json"].decode())
            return evaluation

        monkeypatch.setattr(Evaluator, "measure", watched)
        status, output = archeval("check", "--deep", "--record", directory)
        assert (status, record()) == (0, before)
        assert "pipeline: passed: workload_share: largest share" in output
        assert "0.25 (at most 0.4)" in output
        # The plain check measures these two afresh, to see that verdicts repeat.
        assert simulated == [design(1, 1, 1), design(4, 4, 4)]

    def test_new_wording_and_a_plain_record_keep_the_deep_record(self, project, directory, record, archeval):
        before = record()
        reworded = SOUND["files"] | {"prompt.md": "Other words.", "evidence/notes.md": "And here."}
        constraints = [CARD["constraints"][0] | {"description": "All stages"}]
        pipeline(project.path, workloads=4, files=reworded, title="Another title", constraints=constraints)
        for options in ([], ["--record"]):
            status, output = archeval("check", *options, directory)
            assert status == 0
            assert "the deep record is current: no test failed" in output
        assert record() == before

    @pytest.mark.parametrize(
        "changes",
        [
            {"limits": CARD["limits"] | {"submissions": 5}},
            {"files": {"probes/mine/design.json": design(3, 3, 4)}},
            {"deep": {"length": "number"}},
            {"reference": (3, 4, 5)},
            {"speed": f"2 * {BALANCED}"},
        ],
        ids=lambda changes: next(iter(changes)),
    )
    def test_a_change_of_what_is_measured_outdates_it(self, project, directory, record, archeval, changes):
        pipeline(project.path, **SOUND | changes)
        status, output = archeval("check", directory)
        assert status == 1
        assert "is not current: run `archeval check --deep --record`" in output
        assert "is dropped" in archeval("check", "--record", directory)[1]
        assert not {"deep", "search_score"} & record().keys()

    def test_reports_show_no_search_with_another_budget(self, project, directory, verifier_of):
        pipeline(project.path, **SOUND, limits=CARD["limits"] | {"submissions": 5})
        assert verifier_of(directory).record.search_score is None
