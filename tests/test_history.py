"""`archeval history`: each agent's figures over runs."""

from pytest_archeval.schema.result import AgentIdentity, Budget
from tests.stored import result, store


def release(path, scores, version="1", reference=4.0, plan=None, **fields):
    fields |= {"reference_score": reference, "agent_identity": AgentIdentity(version=version)}
    return store(path, [result(name, score, **fields) for name, score in scores.items()], **plan or {})


def rows(output):
    return [" ".join(line.split()) for line in output.splitlines() if line.startswith("mine ")]


def test_an_agent_s_releases_stand_in_the_order_given_with_what_changed(archeval, project):
    first = release(project.path / "z", dict.fromkeys("abc", 2.0), plan={"label": "v1"}, started="2026-01-02T03:04")
    second = release(project.path / "y", dict.fromkeys("abc", 4.0), version="2")
    third = release(project.path / "x", {"a": 4.0, "b": 4.0, "c": "BUILD_FAIL"}, version="2")
    status, output = archeval("history", first, second, third)
    assert (status, rows(output)) == (
        0,
        [
            "mine L1 v1 2026-01-02 0.500 0.50–0.50 - 3 3 2.000 100% 0 -",
            "mine L1 y - 1.000 1.00–1.00 +0.500 (clear) 3 3 4.000 100% 0 version from 1 to 2",
            "mine L1 x - 0.667 0.00–1.50 -0.333 (may be chance) 3 3 4.000 67% 1 BUILD_FAIL -",
        ],
    )
    assert "mine attains 0.667 in x" in (project.path / "history/charts/history-L1.svg").read_text()
    assert "+0.500 (clear)" in (project.path / "history/index.html").read_text()


def test_neither_an_added_challenge_nor_a_better_reference_looks_like_a_change(archeval, tmp_path):
    old = release(tmp_path / "old", {"a": 2.0}, reference=2.0)
    new = release(tmp_path / "new", {"a": 2.0, "easy": 4.0}, plan={"budget": Budget(cost=9)})
    output = archeval("history", old, new)[1]
    assert [row.split()[2:5] for row in rows(output)] == [["old", "0.500", "-"], ["new", "0.500", "+0.000"]]
    assert "left out, because not all of its runs have them: easy" in output
    assert "different limits: cost 5.0 and 9.0" in output


def test_a_run_with_errors_gives_a_lower_bound_and_no_change(archeval, tmp_path):
    runs = [release(tmp_path / name, {"a": 4.0, "b": score}) for name, score in (("old", 4.0), ("new", "ERROR"))]
    output = archeval("history", *runs)[1]
    assert "≥0.500" in rows(output)[1]
    assert "-0.500" not in output


def test_runs_of_a_challenge_that_changed_are_refused_unless_that_is_accepted(archeval, project):
    runs = [release(project.path / name, {"a": 2.0}, fingerprint=name) for name in ("old", "new")]
    status, output = archeval("history", *runs)
    assert (status, (project.path / "history").exists()) == (2, False)
    assert "cannot be compared:\na was measured under different fingerprints" in output
    assert "That change was accepted" in archeval("history", *runs, "--accept-change=fingerprint")[1]


def test_runs_of_one_name_are_told_apart_and_no_run_s_page_is_overwritten(archeval, project):
    for name in ("a/run", "b/run"):
        release(project.path / name, {"a": 2.0})
    assert [row.split()[2] for row in rows(archeval("history", "a/run", "b/run", "a/run")[1])] == ["a/run", "b/run"]
    assert "already holds a run" in archeval("history", "a/run", "--out=b/run")[1]


def test_runs_that_share_nothing_say_so(archeval, tmp_path):
    status, output = archeval("history", *(release(tmp_path / name, {name: 2.0}) for name in "ab"))
    assert (status, "No agent played the same challenge" in output) == (0, True)
