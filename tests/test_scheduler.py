"""Which worker runs which item, and when."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_archeval.plugin.xdist.scheduler import STAY_WITHIN, choose

NAMES = st.sampled_from("abcd")
UNTIL = """
    import glob
    open(f"started-{{trial.challenge}}-{{trial.seed}}", "w").close()
    deadline = time.monotonic() + 200
    while {condition} and time.monotonic() < deadline:
        time.sleep(0.1)
    submit(8 if time.monotonic() < deadline else 1)
"""
LOG = """
    with open("order", "a") as order:
        print(trial.challenge, file=order)
    submit(8)
"""


@given(st.lists(st.tuples(NAMES, st.floats(0, 100)), min_size=1), st.none() | NAMES, st.sets(NAMES))
def test_a_worker_gets_the_longest_item_or_a_nearly_as_long_one_of_its_own_challenge(items, warm, taken):
    items.sort(key=lambda item: -item[1])
    longest, (challenge, seconds) = items[0][1], items[choose(items, warm, taken)]
    if near := [length for name, length in items if name == warm and length * STAY_WITHIN >= longest]:
        assert (challenge, seconds) == (warm, max(near))
    else:
        assert seconds == longest
        assert challenge not in taken or all(name in taken for name, length in items if length == longest)


def test_eight_workers_run_eight_items_at_once(project):
    project.challenge()
    project.agent(UNTIL.format(condition="len(glob.glob('started-*')) < 8"))
    run = project.run("--agent=mine", "--setting=L1", "--archeval-repeats=8", "-n8")
    assert [result["score"] for result in run.results] == [2] * 8


def test_no_item_waits_behind_a_long_one_while_a_worker_is_free(project):
    for name in "abcde":
        project.challenge(name)
    others_pending = "trial.challenge == 'a' and len(glob.glob('started-*')) < 5"
    project.agent(UNTIL.format(condition=others_pending))
    assert [result["score"] for result in project.run("--agent=mine", "--setting=L1", "-n2").results] == [2] * 5


def test_items_start_by_what_their_cards_allow_and_then_by_what_they_took(project):
    for name, minutes in (("a", 10), ("b", 1000), ("c", 100)):
        project.challenge(name, limits={"minutes": minutes, "cpu_seconds": 1})
    project.agent(LOG)
    project.run("--agent=mine", "--setting=L2,L3", "-n1")
    assert (project.path / "order").read_text().split() == list("bbccaa")

    (project.path / "order").unlink()
    memory = project.path / ".pytest_cache/v/archeval/durations"
    took = json.loads(memory.read_text())
    assert len(took) == 6 and min(took.values()) > 0
    memory.write_text(json.dumps({item: {"a": 9, "b": 1, "c": 3}[item.split("/")[1]] for item in took}))
    project.run("--agent=mine", "--setting=L2,L3", "-n1")
    assert (project.path / "order").read_text().split() == list("aaccbb")


def test_a_session_fixture_serves_all_of_a_workers_items_and_its_failure_shows(project):
    project.challenge("a")
    project.challenge("b")
    project.pytester.makeconftest("""
        import pytest

        @pytest.fixture(scope="session", autouse=True)
        def server():
            open("server", "x").close()
            yield
            raise OSError("the server did not stop")
    """)
    run = project.run("--agent=starter", "--setting=L1", "-n1")
    run.pytest.assert_outcomes(passed=2, errors=1)
    assert "the server did not stop" in run.output


def test_every_worker_cannot_make_every_trial(project):
    run = project.run("--agent=starter", "-n2", "--dist=each")
    assert run.pytest.ret == pytest.ExitCode.USAGE_ERROR and "--archeval-repeats" in run.output
