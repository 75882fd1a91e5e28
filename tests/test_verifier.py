"""Verdicts, baselines and fingerprints."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_archeval.schema.challenge import Adapters, Challenge
from pytest_archeval.verifier.design import Design
from pytest_archeval.verifier.evaluator import Evaluator
from pytest_archeval.verifier.verifier import Verifier
from tests.project import EVALUATE, write_challenge

WIDE = Design({"design.json": b'{"width": 8}'})


@pytest.fixture
def toy(tmp_path, verifiers):
    def make(files=None, **card):
        directory = write_challenge(tmp_path / uuid.uuid4().hex / "toy", files, **card)
        return verifiers.verifier(Challenge.load(directory, Adapters([tmp_path])))

    return make


def on_workload_b(command):
    """An evaluator that does something else for one workload of the wide design."""
    return {"evaluate.sh": f"if grep -q 8 $1/design.json && [[ $2 = */b.json ]]; then {command}; exit; fi\n{EVALUATE}"}


@pytest.mark.parametrize(
    ("command", "outcome", "cause"),
    [
        ("echo too odd >&2; exit 2", "VALIDATION_REJECT", "too odd"),
        ("echo no compile >&2; exit 3", "BUILD_FAIL", "no compile"),
        ("exit 1", "SIM_CRASH", "crashed"),
        ("kill -9 $PPID", "SIM_CRASH", "no result"),
        ("while :; do :; done", "SIM_TIMEOUT", "more than 1 CPU seconds"),
        ("""echo '{"cycles": 1, "area": 1}'""", "SIM_CRASH", "crashed"),
        ("echo '[1]' >$3", "SIM_CRASH", "crashed"),
        ("""echo '{"cycles": 1}' >$3""", "VALIDATION_REJECT", "area was not reported"),
        ("""echo '{"cycles": 1, "area": NaN}' >$3""", "VALIDATION_REJECT", "area must be at most 160"),
        *[
            (f"""echo '{{"cycles": {value}, "area": 1}}' >$3""", "VALIDATION_REJECT", "cycles is")
            for value in ("0", "-1", "NaN", "Infinity", "null", "true", '"5"', "1e-320")
        ],
    ],
)
def test_one_bad_workload_makes_the_design_invalid(toy, command, outcome, cause):
    evaluation = toy(on_workload_b(command), limits={"cpu_seconds": 1}).verify(WIDE)
    assert (evaluation.outcome, evaluation.score) == (outcome, None)
    assert cause in evaluation.detail


def test_the_hold_out_allows_twice_the_cpu_time(toy):
    def spinning(seconds):
        spin = f"python3 -S -c 'import time\nwhile time.process_time() < {seconds}: pass'"
        files = on_workload_b(f"{spin}; ({EVALUATE})") | {"holdout/b.json": '{"work": 800}'}
        return toy(files, limits={"cpu_seconds": 1})

    slow = spinning(1.1)
    assert (slow.verify(WIDE).outcome, slow.verify(WIDE, "holdout").outcome) == ("SIM_TIMEOUT", "SIM_OK")
    assert "more than 2 CPU seconds" in spinning(9).verify(WIDE, "holdout").detail


def test_a_floor_lets_a_metric_reach_zero(toy):
    metric = {"name": "cycles", "direction": "lower", "floor": 200}
    assert toy(on_workload_b("""echo '{"cycles": 0, "area": 1}' >$3"""), metric=metric).verify(WIDE).score == 4.0


def test_the_evaluator_cannot_see_the_answers_or_change_the_challenge(toy):
    probe = "ls baseline reference 2>/dev/null | grep -q . && exit 1; touch x 2>/dev/null && exit 1\n"
    assert toy({"evaluate.sh": probe + EVALUATE}).verify(WIDE).score == 2.0


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not valid JSON"),
        (b'{"width": 8,}', "not valid JSON"),
        (b'{"width": 8, "width": 2}', "`width` appears twice"),
        (b'{"width": NaN}', "not a finite number"),
        (b'{"width": 1e999}', "not a finite number"),
        (b"[" * 100_000, "nested deeper"),
        ('{"width": 8}'.encode("utf-16"), "save the file as UTF-8"),
        (b'{"width": 8, "refresh": false}', "`refresh` is not a knob"),
        (b'{"width": 65}', "must be a whole number from 1 to 64"),
        (b'{"width": true}', "must be a whole number"),
        (b"{}", "`width` is missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_deliverable_is_rejected_with_the_cause(toy, content, cause):
    evaluation = toy(space={"width": {"min": 1, "max": 64}}).verify(Design({"design.json": content}))
    assert evaluation.outcome == "VALIDATION_REJECT"
    assert cause in evaluation.detail


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("true", "is missing"),
        ("ln -s evidence/notes.md design.json", "is a link"),
        ("mkdir design.json", "is not a regular file"),
        ("truncate -s 2M design.json", "is too large"),
    ],
)
def test_a_deliverable_that_cannot_be_taken_is_rejected_with_the_cause(project, command, cause):
    result = project.play(f"trial.run('rm design.json; {command}; connector submit')").result
    assert result["outcome"] == "VALIDATION_REJECT"
    assert f"design.json {cause}" in result["detail"]


def test_a_deliverable_as_windows_saves_it_scores_the_same(toy):
    assert toy().verify(Design({"design.json": b'\xef\xbb\xbf{\r\n"width": 8\r\n}\r\n\r\n'})).score == 2.0


def test_a_challenge_as_windows_saves_it_is_the_same_challenge(toy):
    clean = toy()
    card = (clean.challenge.directory / "challenge.yaml").read_text()
    windows = {"challenge.yaml": "\ufeff" + card.replace("\n", "\r\n").replace("lower", "Lower")}
    assert toy(windows).parts == clean.parts
    assert toy({"evaluate.sh": "\ufeff#!/bin/bash\r\n\r\n" + EVALUATE.replace("\n", "\r\n")}).verify(WIDE).score == 2.0


def test_the_fingerprint_covers_what_can_move_a_score(toy):
    changes = [
        {"files": {"workloads/a.json": '{"work": 1}'}},
        {"files": {"baseline/design.json": '{"width": 5}'}},
        {"files": {"evaluate.sh": f"true\n{EVALUATE}"}},
        {"constraints": []},
        {},
    ]
    assert len({str(toy(**change).parts) for change in changes}) == len(changes)
    assert toy({"reference/design.json": "{}", "workloads/.DS_Store": ""}).parts == toy().parts


def test_a_baseline_is_measured_once_however_many_ask(toy, monkeypatch):
    first = toy({"salt": uuid.uuid4().hex})
    verifiers = [Verifier(first.challenge, first.simulator) for _ in range(4)]
    measured, measure = [], Evaluator.measure
    monkeypatch.setattr(Evaluator, "measure", lambda *arguments: measured.append(1) or measure(*arguments))
    with ThreadPoolExecutor(4) as pool:
        assert {baseline.metrics["cycles"] for baseline in pool.map(Verifier.baseline, verifiers)} == {800}
    for verifier in verifiers:
        verifier.close()
    assert len(measured) == 1


STAGED = """
import os
from pathlib import Path
from pytest_archeval.guest.kit import BuildFail

seen = []

def prepare(out):
    (out / "workloads/factor").write_text("3")

def check(job):
    return {"area": 10 * job.design["width"]}

def build(job):
    if any(map(os.path.exists, ["/challenge", "/prepared/staged/workloads", "/adapters/staged/workloads"])):
        raise BuildFail("the builder can read a workload")
    (job.built / "width").write_text(str(job.design["width"]))

def simulate(job, workload):
    marker = Path("/tmp") / workload.name
    state = len(seen) + marker.exists()
    seen.append(marker.touch())
    factor = int(Path("/prepared/staged/workloads/factor").read_text())
    return {"cycles": factor / int((job.built / "width").read_text()), "state": state}
"""


@pytest.mark.parametrize("warm", [False, True])
def test_stages_pass_on_their_files_and_no_state_passes_between_submissions(toy, tmp_path, warm):
    (tmp_path / "staged/workloads").mkdir(parents=True)
    (tmp_path / "staged/workloads/trace").write_text("secret")
    manifest = {"title": "Staged", "stages": ["prepare", "check", "build", "simulate"], "warm": warm}
    (tmp_path / "staged/adapter.yaml").write_text(json.dumps(manifest))
    (tmp_path / "staged/evaluate.py").write_text(STAGED)
    verifier = toy(adapter="staged")
    for _ in range(2):
        evaluation = verifier.verify(WIDE, cached=False)
        assert (evaluation.score, evaluation.metrics) == (2.0, {"area": 80, "cycles": 0.375, "state": 0})
    rejected = verifier.verify(Design({"design.json": b'{"width": 20}'})).verdict(feedback=False)
    assert rejected.detail == "area is 200, but must be at most 160"
