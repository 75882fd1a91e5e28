"""`archeval generate`, and how reports count instances."""

import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from pytest_archeval.sandbox.trees import list_files
from pytest_archeval.schema.challenge import SUITE, Adapters, Challenge
from tests.stored import result
from tests.test_figures import group, ranks

GENERATOR = """\
from adapters.generation.instance import Instance
instance = Instance()
write = instance.write
write("workloads/own.json", {"work": instance.chance.randrange(1000, 1_000_000)})
instance.write_search([], verdicts=8 if instance.quick else 25)
"""
SMALL_BUDGET = 'write("card.json", {"constraints": [{"metric": "area", "max": 120}]})\n'
SPACE = {"space": {"width": {"min": 1, "max": 20}}}
SHIPPED = sorted(path.parent.name for path in SUITE.glob("challenges/*/generate.py"))


def contents(directory):
    return {name: path.read_bytes() for name, path in list_files(directory).items()}


def generate(archeval, *more, seed=7, out="private"):
    return archeval("generate", "toy", f"--seed={seed}", f"--out={out}", *more)


def test_an_instance_is_an_ordinary_challenge_with_a_reference_of_its_own(project, archeval):
    project.challenge(files={"generate.py": GENERATOR + SMALL_BUDGET}, **SPACE)
    status, output = generate(archeval)
    instance = project.path / "private/toy_s7"
    assert status == 0
    assert "the reference scores 3.000" in output
    assert "the original's is not valid" in output
    assert json.loads((instance / "reference/design.json").read_text()) == {"width": 12}
    assert [path.name for path in (instance / "workloads").iterdir()] == ["own.json"]
    assert len(list((instance / "probes").iterdir())) >= 3
    assert not (instance / "generate.py").exists()
    assert archeval("check", instance)[0] == 0
    run = project.run("--agent=reference", "--setting=L1", instance)
    assert (run.result["instance_of"], run.result["attainment"]) == ("toy", 1)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_generator_gives_a_sound_instance_that_is_not_the_original(project, archeval, name):
    status, output = archeval("generate", name, "--seed=1", "--quick", "--out=private")
    assert status == 0, output
    paths = SUITE / "challenges" / name, project.path / f"private/{name}_s1"
    original, instance = (Challenge.load(path, Adapters()) for path in paths)
    inputs = []
    for part in "workloads", "holdout", "evidence":
        assert contents(instance.directory / part) != contents(original.directory / part)
        inputs += contents(instance.directory / part).values()
    assert len(set(inputs)) == len(inputs)
    if original.card.space:
        assert instance.card.parameters != original.card.parameters
        assert contents(instance.directory / "reference") != contents(original.directory / "reference")


def test_the_generator_of_a_new_challenge_works(project, archeval):
    archeval("new", "mine")
    assert archeval("generate", "mine", "--seed=1", "--quick", "--out=private")[0] == 0
    assert archeval("check", project.path / "private/mine_s1")[0] == 0


def test_the_command_says_what_the_original_s_reference_attains(project, archeval):
    larger_budget = 'write("card.json", {"constraints": [{"metric": "area", "max": 200}]})\n'
    project.challenge(files={"generate.py": GENERATOR + larger_budget + 'instance.write_search([{"width": 20}], 0)'})
    assert (
        "the reference scores 5.000, and is the best of 2 designs; the original's attains 0.86" in generate(archeval)[1]
    )


def test_a_seed_gives_the_same_bytes_in_another_process_and_another_seed_does_not(project, archeval):
    unordered = 'write("evidence/set.json", list({f"word{n}" for n in range(30)}))\n'
    project.challenge(files={"generate.py": GENERATOR + SMALL_BUDGET + unordered}, **SPACE)
    generate(archeval, "--quick")
    generate(archeval, "--quick", seed=8)
    command = [sys.executable, "-m", "pytest_archeval.cli", "generate", "toy", "--seed=7", "--quick", "--out=again"]
    done = subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "5"}, capture_output=True, text=True, check=True)
    first, other = contents(project.path / "private/toy_s7"), contents(project.path / "private/toy_s8")
    assert first == contents(project.path / "again/toy_s7")
    assert first["workloads/own.json"] != other["workloads/own.json"]
    assert "weaker" in done.stdout
    assert b"weaker" in first["challenge.yaml"]


def test_without_a_space_the_best_guess_is_the_reference(project, archeval):
    guesses = 'for width in (6, 11, 13):\n    write(f"candidates/w{width}/design.json", {"width": width})\n'
    project.challenge(files={"generate.py": GENERATOR + SMALL_BUDGET + guesses})
    assert generate(archeval)[0] == 0
    assert json.loads((project.path / "private/toy_s7/reference/design.json").read_text()) == {"width": 11}


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ('write("card.json", {"constraints": [{"metric": "area", "max": 40}]})', "none of 10 draws was sound"),
        ('write("card.json", {"constraints": [{"metric": "area", "max": 30}]})', "the baseline is not valid"),
        ('write("card.json", [])', "not a JSON object"),
        ('write("card.json", {"colour": 1})', "colour"),
        ('write("search.json", {"verdicts": -1})', "search.json"),
        ("1 / 0", "ZeroDivisionError"),
        ('instance.path("link").symlink_to("/etc/passwd")', "link"),
    ],
)
def test_a_faulty_generator_is_named_and_nothing_is_written(project, archeval, ending, message):
    project.challenge(files={"generate.py": GENERATOR + ending})
    status, output = generate(archeval, "--quick")
    assert status == 2
    assert message in output
    assert not (project.path / "private").exists()


def test_a_generator_runs_in_a_sandbox(project, archeval):
    secret = project.path / "secret.txt"
    secret.write_text("hidden")
    project.challenge(files={"generate.py": f"{GENERATOR}print(open({str(secret)!r}).read())"})
    status, output = generate(archeval)
    assert (status, "FileNotFoundError" in output) == (2, True)


def test_an_instance_is_never_overwritten_and_a_challenge_needs_a_generator(project, archeval):
    project.challenge()
    assert "has no generate.py" in generate(archeval)[1]
    project.challenge(files={"generate.py": GENERATOR})
    (project.path / "private/toy_s7").mkdir(parents=True)
    assert "exists already" in generate(archeval)[1]


def test_a_generator_is_in_no_fingerprint_and_no_workspace(project):
    project.challenge()
    before = project.play("submit(8)", "L2").result["fingerprint"]
    project.challenge(files={"generate.py": GENERATOR})
    run = project.play('assert "generate.py" not in trial.run("find .").output; submit(8)', "L2")
    assert run.result["fingerprint"] == before


def instances(original, scores, **fields):
    return [
        result(f"{original}_s{seed}", score, instance_of=original, reference_score=4, **fields)
        for seed, score in enumerate(scores)
    ]


@given(count=st.integers(1, 12), score=st.floats(0.5, 4))
def test_more_instances_of_a_challenge_give_it_no_more_weight(count, score):
    others = [result("b", 1.5, reference_score=4), result("c", 0.9, reference_score=4)]
    once, often = (group(*instances("a", [score] * times), *others) for times in (1, count))
    for figure in ("attainment", "geomean", "median", "win_rate"):
        assert getattr(often, figure) == approx(getattr(once, figure))
    assert often.intervals.attainment_high == approx(once.intervals.attainment_high)
    assert often.across_agents.challenges == 3


def test_an_instance_that_was_not_scored_counts_as_zero_for_its_own_challenge():
    found = group(*instances("a", [4, "ERROR"]), result("b", 1.0, reference_score=4))
    assert found.attainment == approx(0.25)


def test_the_instances_of_a_single_challenge_can_tell_two_agents_apart():
    strong, weak = instances("a", [3, 3.2, 3.9], agent="strong"), instances("a", [1.1, 1.3, 1.4], agent="weak")
    assert ranks(strong, weak) == {"strong": 1, "weak": 2}
