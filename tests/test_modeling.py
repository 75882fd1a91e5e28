"""L3: the frozen candidates are measured, and the agent's model runs in a sandbox."""

import json

import pytest

from pytest_archeval.schema.predictions import Prediction
from pytest_archeval.trial import model_grading
from tests.scripts import stored_bytes

WIDTH = "import json, os, sys\nwidth = json.load(open(sys.argv[1] + '/design.json'))['width']\n"
AGENT = """
    for name, text in {files!r}.items():
        trial.write(name, text)
    for number, width in enumerate({widths!r}):
        trial.write(f"candidates/c{{number}}/design.json", '{{"width":%s %d}}' % (" " * number, width))
    submit({final})
    trial.write("model.py", "print(0)")
"""


def deliver(project, model, widths=(2, 4, 8), final=8, **files):
    files = {"model.py": WIDTH + model, **{name.replace("_", "."): text for name, text in files.items()}}
    return project.play(AGENT.format(files=files, widths=widths, final=final), "L3")


def test_a_good_model_passes_and_its_prediction_is_scored(project):
    model = "assert os.path.exists('evidence/notes.md')\nprint(3000 / width)\nprint('a warning', file=sys.stderr)"
    prediction = '\ufeff{"predicted": 300, "range": [250, 450]}\r\n'
    run = deliver(project, model, (2, 4, 8, 64), prediction_json=prediction, analysis_md="Work is constant.")
    found = run.result["modeling"]
    pairs = [(each["predicted"], each["measured"]) for each in found["candidates"]]
    assert pairs == [(1500, 1600), (750, 800), (375, 400), (3000 / 64, None)]
    assert "area must be at most 160" in found["candidates"][3]["unmeasured"]
    assert (found["tau"], found["problems"]) == (1, {"design.md": "is missing"})
    names = ("median_tau", "cross_tau", "pass_rate", "median_relative_error", "range_coverage", "overestimate_rate")
    assert [run.group["modeling"][name] for name in names] == [1, None, 1, 0.25, 1, 1]
    assert len(run.result["submissions"]) == 1


@pytest.mark.parametrize(
    ("model", "widths", "reason"),
    [
        ("print(7)", (2, 4, 8), "the predictions are constant"),
        ("print(1 / (8 - width))", (1, 2, 4, 8), "c3: the model crashed with status 1: ZeroDivisionError"),
        ("print(float('nan'))", (2, 4, 8), "nan, which is not a finite number"),
        ("print(-width)", (2, 4, 4), "too few candidates: 2 distinct"),
        ("print(-width)", (2, 4, 64), "too few measurements: 2"),
        ("while True: pass", (2, 4, 8), "the model timed out"),
    ],
)
def test_a_model_that_cannot_be_ranked_gets_a_reason_and_keeps_its_score(project, monkeypatch, model, widths, reason):
    monkeypatch.setattr(model_grading, "MODEL_CPU_SECONDS", 1)
    run = deliver(project, model, widths, prediction_json='{"predicted": NaN}')
    found = run.result["modeling"]
    assert (run.result["score"], found["tau"], run.group["modeling"]["pass_rate"]) == (2, None, 0)
    assert reason in found["reason"]
    assert "NaN is not a finite number" in found["problems"]["prediction.json"]
    assert run.group["modeling"]["median_relative_error"] is None


def test_the_model_sees_no_simulator_workload_key_or_host_file(project, monkeypatch):
    monkeypatch.setenv("MADE_UP_API_KEY", "made-up-0123456789")
    places = ["/challenge", "/opt/source", "/workspace/simulator", str(project.path)]
    run = deliver(project, f"print(sum(map(os.path.exists, {places})) + ('MADE_UP_API_KEY' in os.environ))")
    assert [each["predicted"] for each in run.result["modeling"]["candidates"]] == [0, 0, 0]


def test_candidates_are_capped_and_count_even_if_the_design_is_invalid(project, monkeypatch):
    monkeypatch.setattr(model_grading, "MAX_CANDIDATES", 3)
    run = deliver(project, "print(width)", (2, 4, 8, 16), final=64)
    assert (run.result["outcome"], run.result["modeling"]["tau"]) == ("VALIDATION_REJECT", -1)
    assert "beyond the first 3" in run.result["modeling"]["problems"]["candidates/c3/"]


def test_a_trial_without_a_submission_fails_modelling(project):
    run = project.play("pass", "L3")
    assert (run.result["modeling"]["tau"], run.group["modeling"]["pass_rate"]) == (None, 0)


PROBES = {f"probes/p{width:02}/design.json": f'{{\r\n  "width": {width}\r\n}}' for width in (1, 3, 5, 6, 10, 16)}
KNOWN = "{2: 1600, 4: 800, 8: 400}"


def test_an_honest_model_ranks_the_probes_and_is_compared_with_the_baseline(project):
    project.challenge(files=PROBES)
    run = deliver(project, "print(4000 / width)", (2, 4, 8, 64))
    found = run.result["modeling"]
    assert (found["tau"], found["probe_tau"], run.group["modeling"]["pass_rate"]) == (1, 1, 1)
    assert [(each["name"], each["predicted"], each["measured"]) for each in found["probes"][::5]] == [
        ("p01", 4000, 3200),
        ("p16", 250, 200),
    ]
    assert (found["baseline"]["predicted"], found["baseline_error"], found["invalid_share"]) == (1000, 0.25, 0.25)


@pytest.mark.parametrize(
    ("model", "tau"),
    [
        ("print(-ord(sys.argv[1][-1]))", None),
        ("print({'c0': 3, 'c1': 2, 'c2': 1}[os.path.basename(sys.argv[1])])", None),
        (f"print({KNOWN}[width])", 1),
        (f"print({KNOWN}.get(width, 800))", 1),
    ],
    ids=["digit of the name", "table by name", "table by content", "table with a default"],
)
def test_a_model_that_knows_only_its_own_candidates_fails_on_the_probes(project, model, tau):
    project.challenge(files=PROBES)
    run = deliver(project, model)
    found = run.result["modeling"]
    assert (found["tau"], found["probe_tau"], run.group["modeling"]["pass_rate"]) == (tau, None, 0)
    assert found["probe_reason"]


def test_a_table_of_its_own_candidates_does_not_save_a_model_that_ranks_the_probes_badly(project):
    project.challenge(files=PROBES)
    run = deliver(project, f"print({KNOWN}.get(width, width))")
    found = run.result["modeling"]
    assert (found["tau"], found["probe_tau"], run.group["modeling"]["pass_rate"]) == (1, -1, 0)


def test_nothing_but_the_design_tells_the_models_runs_apart(project):
    """The shell's process number would count earlier runs. The model's own races with the supervisor's threads."""
    project.challenge(files=PROBES)
    model = """
import glob, re, zlib
places = [".", "/tmp", "/dev/shm"]
seen = [sys.argv, os.getppid(), sorted(name for top in places for name in glob.glob(top + "/**", recursive=True))]
seen.append(re.sub(r"\\d+", "N", open(sys.argv[1] + "/design.json", newline="").read()))
for place in places:
    open(f"{place}/state{width}", "w").close()
print(zlib.crc32(repr(seen).encode()))
"""
    found = deliver(project, model).result["modeling"]
    (checksum,) = {each["predicted"] for each in [*found["candidates"], *found["probes"], found["baseline"]]}
    assert checksum is not None


def test_the_designs_come_in_shuffled_order(project):
    project.challenge(files=PROBES)
    found = deliver(project, "import time; print(time.monotonic())").result["modeling"]
    times = [each["predicted"] for each in found["candidates"] + found["probes"]]
    assert sorted(times) not in (times, times[::-1])


def test_a_model_that_hangs_on_the_probes_keeps_the_tau_of_its_candidates(project, monkeypatch):
    monkeypatch.setattr(model_grading, "MODEL_CPU_SECONDS", 1)
    project.challenge(files=PROBES)
    found = deliver(project, f"while width not in {KNOWN}: pass\nprint(-width)").result["modeling"]
    assert (found["tau"], found["probe_tau"]) == (1, None)
    assert "the model timed out" in found["probe_reason"]


def test_the_model_runs_as_it_was_written_and_not_as_it_is_stored(project, monkeypatch):
    monkeypatch.setenv("MADE_UP_API_KEY", "made_up_0123456789")
    run = deliver(project, "made_up_0123456789 = 3200\nprint(made_up_0123456789 / width)")
    assert run.result["modeling"]["tau"] == 1
    assert b"made_up_0123456789" not in stored_bytes(run)


@pytest.mark.parametrize(
    ("bounds", "factor", "hit"),
    [([0.7, 2.1], 3, True), ([2.1, 0.69], 2.1 / 0.69, False), ([1.5, 3], 2, False), ([-1e308, 1e308], None, False)],
)
def test_a_range_is_a_hit_only_if_its_ends_are_within_a_factor_of_three(bounds, factor, hit):
    prediction = Prediction(predicted=1, range=bounds)
    assert json.loads(prediction.model_dump_json())["range_factor"] == pytest.approx(factor)
    assert prediction.covers(1) is hit


@pytest.mark.parametrize(
    ("widths", "cause"),
    [((1, 3, 5, 64), "p64: the probe is not valid: VALIDATION_REJECT: area"), ((1, 3), "τ needs 3 probes that differ")],
)
def test_broken_probes_are_an_error_before_the_agent_starts(project, widths, cause):
    project.challenge(files={f"probes/p{width}/design.json": f'{{"width": {width}}}' for width in widths})
    project.agent("open(f'began-{trial.setting}', 'x').close()")
    run = project.run("--agent=mine", "--setting=L2,L3")
    assert [path.name for path in project.path.glob("began-*")] == ["began-L2"]
    assert run.results[1]["outcome"] == "ERROR" and cause in run.results[1]["detail"]


def test_recorded_probes_are_not_simulated_again_except_by_an_audit(project, archeval):
    archeval("check", "--record", project.challenge(files=PROBES))
    path = project.path / "baselines/toy.json"
    record = json.loads(path.read_text())
    assert max(record["probes"].values()) == 3200
    record["probes"] = {digest: 2 * value for digest, value in record["probes"].items()}
    path.write_text(json.dumps(record))
    run = deliver(project, "print(-width)")
    assert run.result["modeling"]["probes"][0]["measured"] == 6400
    status, output = archeval("audit", run.path)
    assert status == 1 and "modeling.probes.1.measured is stored as 6400.0, but measures 3200.0" in output
