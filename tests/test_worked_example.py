"""Every number in the worked example of docs/figures.md is what the code computes."""

from operator import attrgetter
from pathlib import Path

from pytest_archeval import Verdict, load_run
from pytest_archeval.verifier.scoring import ratio, score
from tests.stored import CYCLES, modeling, result, store

PAGE = Path(__file__).parents[1] / "docs/figures.md"


def table(first_heading):
    lines = PAGE.read_text().partition(f"| {first_heading} |")[2].partition("\n\n")[0].splitlines()[2:]
    assert lines
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines]


def rounded_as(text, value):
    return f"{value:.{len(text.partition('.')[2])}f}"


def holdout_verdict(cell):
    """The cell is empty, a score or an outcome."""
    if not cell:
        return None
    return Verdict(outcome="SIM_OK", score=cell) if cell[0].isdigit() else Verdict(outcome=cell)


def trials():
    for name, public, hidden, best, _ in table("Challenge"):
        known = {"reference_score": best, "reference_holdout_score": best, "holdout": holdout_verdict(hidden)}
        yield result(name, float(public) if public[0].isdigit() else public, "L3", **known)


def test_the_score():
    *workloads, (*_, stated) = table("Workload")
    baseline, design = ({row[0]: {"cycles": float(row[column])} for row in workloads} for column in (1, 2))
    assert [f"{ratio(CYCLES, float(row[2]), float(row[1])):.2f}" for row in workloads] == [row[3] for row in workloads]
    assert f"{score(CYCLES, design, baseline):.2f}" == stated == table("Challenge")[0][1]


def test_the_attainments():
    assert [f"{trial.attainment:.2f}" for trial in trials()] == [row[-1] for row in table("Challenge")]


def test_the_headline(tmp_path):
    (group,) = load_run(store(tmp_path, trials())).summary.groups
    stated = {name: value for name, value, _ in table("Figure")}
    assert {name: rounded_as(value, attrgetter(name)(group)) for name, value in stated.items()} == stated


def test_tau():
    *candidates, (*_, stated) = table("Candidate")
    assert f"{modeling([row[1:] for row in candidates]).tau:.2f}" == stated
