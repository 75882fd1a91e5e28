"""The shipped challenges and templates are sound, on their real simulators."""

import pytest

from pytest_archeval.authoring.soundness import examine, stale_record
from pytest_archeval.schema.challenge import SUITE
from pytest_archeval.verifier.records import load_record

CHALLENGES = sorted(path.parent.name for path in SUITE.glob("challenges/*/challenge.yaml"))
TEMPLATES = sorted(SUITE.glob("adapters/*/template"))


@pytest.mark.parametrize("name", CHALLENGES)
def test_a_shipped_challenge_is_sound_and_its_baseline_is_recorded(verifier_of, name):
    verifier = verifier_of(name)
    found = examine(verifier)
    assert found.problems == []
    assert list(stale_record(verifier)) == []
    assert load_record(verifier.challenge)
    if "core" in verifier.card.suites:
        assert found.deep, "run `archeval check --deep --record` on the challenge"
        assert found.deep.failures == []


@pytest.mark.parametrize("template", TEMPLATES, ids=lambda path: path.parent.name)
def test_what_archeval_new_copies_is_sound(verifier_of, template):
    assert examine(verifier_of(template)).problems == []


def test_the_reference_wins_every_core_challenge_in_every_setting(project):
    run = project.run("--agent=reference", "-m", "core", "-n2")
    run.pytest.assert_outcomes(passed=16 * 3)
    assert [group["wins"] for group in run.summary["groups"]] == [16] * 3
    assert len({result["domain"] for result in run.results}) == 5
