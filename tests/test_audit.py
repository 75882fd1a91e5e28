"""A third party checks a published run."""

import json
import shutil

import pytest

from pytest_archeval.sandbox.cache import cache_root

EIGHT_LANES = '"area":80.0'
MODELLER = """
    for width in (2, 4, 8):
        trial.write(f"candidates/{width}/design.json", json.dumps({"width": width}))
    trial.write("model.py", "import json, sys; print(json.load(open(sys.argv[1] + '/design.json'))['width'])")
    trial.report(Message(usage=Usage(input_tokens=5, cost=2)))
    submit(32), submit(8)
"""


def edit(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


def test_every_edited_figure_is_named(project, archeval):
    project.challenge(files={"holdout/c.json": '{"work": 80}'})
    run = project.play(MODELLER, "L3")
    status, output = archeval("audit", run.path)
    assert status == 0 and output.endswith("1 scored trial was audited: no differences\n")
    result, summary = run.trial / "result.json", run.path / "summary.json"
    forgeries = [
        (result, lambda d: d.update(score=3.0), "score is stored as 3.0, but measures 2.0"),
        (result, lambda d: d["holdout"].update(score=4.0), "holdout.score is stored as 4.0"),
        (result, lambda d: d.pop("holdout"), "holdout is stored as null"),
        (result, lambda d: d.update(reference_holdout_score=2.0), "reference_holdout_score is stored as 2.0"),
        (result, lambda d: d.update(attainment=1.0), "attainment is stored as 1.0, but measures 0.5"),
        (result, lambda d: d["modeling"].update(tau=1.0), "modeling.tau is stored as 1.0, but measures -1.0"),
        (result, lambda d: d["usage"].update(cost=0.1), "usage.cost is stored as 0.1"),
        (result, lambda d: d["submissions"].pop(0), "submissions is stored as"),
        (result, lambda d: d.update(version="0.0", reference_holdout_score=2.0), "reference_holdout_score is stored"),
        (summary, lambda d: d["groups"][0].update(geomean=9), "summary.json.mine L3.geomean is stored as 9"),
        (run.trial / "submissions/2/design.json", lambda d: d.update(width=16), "but measures 4.0"),
    ]
    for path, change, named in forgeries:
        honest = path.read_bytes()
        edit(path, change)
        status, output = archeval("audit", run.path)
        assert status == 1 and named in output, output
        path.write_bytes(honest)


def cached_measurement(text):
    (path,) = (path for path in cache_root().glob("measurements/*/*.json") if text in path.read_text())
    return path


def test_an_audit_trusts_no_cached_measurement(project, archeval, own_measurements):
    project.play("submit(8)", "L2")
    cached = cached_measurement(EIGHT_LANES)
    cached.write_text(cached.read_text().replace('"cycles":200.0', '"cycles":0.01'))
    run = project.play("submit(8)", "L2")
    assert run.result["score"] > 100
    assert "but measures 2.0" in archeval("audit", run.path)[1]


@pytest.mark.parametrize("damage", ["", "{"])
def test_a_damaged_cached_measurement_is_made_again(project, own_measurements, damage):
    project.play("submit(8)", "L2")
    cached_measurement(EIGHT_LANES).write_text(damage)
    assert project.play("submit(8)", "L2").result["score"] == 2


def test_a_run_whose_challenge_is_not_here_does_not_pass(project, archeval):
    run = project.play("submit(8)")
    shutil.move(project.path / "challenges", project.path / "elsewhere")
    status, output = archeval("audit", run.path)
    assert status == 1 and "there is no challenge `toy` here" in output
    assert archeval("audit", run.path, "elsewhere")[0] == 0
