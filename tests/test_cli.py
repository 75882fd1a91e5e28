"""The `archeval` command for those who write challenges."""

import json

import pytest

from tests.project import EVALUATE, SIMULATE

NOISY = "python3 -c 'import json, random, sys; print(json.dumps(dict(cycles=random.random() + 1, area=1)))' >$3"
PROBE = {"probes/good/design.json": '{"width": 12}'}
NEEDS_TABLE = {"simulate.py": f"open('costs.csv').read()\n{SIMULATE}", "costs.csv": "lane,10\n"}
EXAMPLE = """\
echo '{"work": 8}' >sample.json
python3 simulator/simulate.py design.json sample.json result.json
"""


def test_a_new_challenge_is_sound_and_listed(archeval):
    assert archeval("new", "caché mío")[0] == 0
    assert archeval("check", "challenges")[1].startswith("caché mío: sound")
    assert "caché mío" in archeval("list")[1]
    assert archeval("new", "caché mío") == (2, "archeval: challenges/caché mío exists already: choose another name\n")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"metric": {"name": "cycles"}}, "metric.direction: is missing"),
        ({"files": {"starter/design.json": "{"}}, "the starter is not valid"),
        ({"files": {"baseline/design.json": '{"width": 99}'}}, "the baseline is not valid"),
        ({"files": {"reference/design.json": None}}, "the reference is not valid"),
        ({"files": {"reference/design.json": '{"width": 4}'}}, "must beat the baseline by 5%"),
        ({"files": {"evaluate.sh": NOISY}}, "verdicts do not repeat"),
        ({"files": {"evidence/sample": '{"work": 6400}'}}, "a copy of workloads/b.json"),
        ({"files": {"evidence/hint": '{"width": 16}'}}, "a copy of reference/design.json"),
        ({"files": {"prompt.md": 'For example {"work":\n 6400}.'}}, "prompt.md, which quotes workloads/b.json"),
        ({"files": {"probes/wide/design.json": '{"width": 99}'}}, "the probe wide is not valid"),
        ({"files": {"probes/plain/design.json": '{"width": 2}'}}, "probes/plain, which is the starter"),
        ({"files": PROBE}, "fewer than 3 probes with different scores"),
        ({"files": PROBE | {"evidence/hint": '{"width": 12}'}}, "a copy of probes/good/design.json"),
        ({"files": PROBE | {"prompt.md": 'Such as {"width":12}.'}}, "which quotes probes/good/design.json"),
        ({"source": {"example": "python3 simulator/simulate.py | cat\ntrue"}}, "cannot be started at L2"),
        ({"source": {"usage": "Run `python3 simulator/run.py`."}}, "names simulator/run.py, which the agent does not"),
        ({"files": NEEDS_TABLE}, "cannot be started at L2: it names costs.csv"),
        (
            {
                "space": {"width": [2, 4, 16], "lanes": [1, 2]},
                "files": {
                    f"{name}/design.json": json.dumps({"width": width, "lanes": 1})
                    for name, width in (("starter", 2), ("baseline", 4), ("reference", 16))
                },
            },
            "every knob at its largest",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_check_names_what_is_unsound(project, archeval, changes, cause):
    status, output = archeval("check", project.challenge(**changes))
    assert status == 1
    assert cause in output


@pytest.mark.parametrize(
    ("changes", "note"),
    [
        ({"source": {"example": EXAMPLE}}, None),
        ({"files": NEEDS_TABLE, "source": {"include": ["simulate.py", "costs.csv"]}}, None),
        ({"files": {"simulate.py": f"# See notes.txt.\n{SIMULATE}", "notes.txt": "Not needed."}}, None),
        ({"files": {"evaluate.sh": f"cat golden.txt || exit\n{EVALUATE}", "golden.txt": "42"}}, None),
        ({"source": {"usage": "Run `simulator/simulate.py`."}}, "the L2 instructions were not run"),
        ({"source": {"hide": ["simulate.py"]}}, "the agent gets no simulator at L2"),
    ],
)
def test_check_passes_what_is_sound_and_notes_what_it_could_not_prove(project, archeval, changes, note):
    status, output = archeval("check", project.challenge(**changes))
    assert status == 0
    if note:
        assert note in output
    else:
        assert "note:" not in output


def test_drawn_probes_that_an_edit_has_outdated_fail_the_check_until_a_record_removes_them(project, archeval):
    widths = {"drawn_01": 5, "drawn_02": 99, "a": 6, "b": 7, "c": 8}
    files = {f"probes/{name}/design.json": f'{{"width": {n}}}' for name, n in widths.items()}
    directory = project.challenge(files=files)
    status, output = archeval("check", directory)
    assert status == 1
    assert "no longer valid: drawn_02: draw new ones with `archeval check --deep --record`" in output
    assert "have been removed" in archeval("check", "--record", directory)[1]
    assert sorted(path.name for path in directory.glob("probes/*")) == ["a", "b", "c"]
    assert archeval("check", directory)[0] == 0


def test_check_notices_a_recorded_baseline_that_is_stale(project, archeval):
    directory = project.challenge()
    assert archeval("check", "--record", directory)[0] == archeval("check", directory)[0] == 0
    project.challenge(files={"evaluate.sh": f"true\n{EVALUATE}"})
    status, output = archeval("check", directory)
    assert status == 1
    assert "is not current" in output


def test_verify_scores_one_design(project, archeval):
    directory = project.challenge()
    status, output = archeval("verify", "toy", directory / "reference")
    assert (status, json.loads(output)["score"]) == (0, 4.0)
    status, output = archeval("verify", directory, directory / "evidence")
    assert (status, json.loads(output)["detail"]) == (1, "design.json is missing")


def test_doctor_tries_a_simulator_and_gives_the_remedy_for_a_missing_one(archeval, monkeypatch):
    monkeypatch.delenv("ARCHEVAL_SIM_DRAMSYS", raising=False)
    status, output = archeval("doctor", "script", "dramsys")
    assert status == 1
    assert "script: ready" in output
    assert "--archeval-sim=dramsys=PATH" in output
