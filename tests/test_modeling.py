"""L3: the frozen candidates are measured, and the agent's model runs in a sandbox."""

import pytest

from pytest_archeval.trial import model_grading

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
    assert [(each["predicted"], each["measured"]) for each in found["candidates"]] == [
        *((1500, 1600), (750, 800), (375, 400), (3000 / 64, None))
    ]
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
