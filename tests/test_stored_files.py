"""What an agent leaves in a run never runs on the host, fits any file system, and holds no key."""

import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_archeval.store.directories import TrialDirectory
from pytest_archeval.store.names import is_storable, original_name, stored_names
from pytest_archeval.store.redaction import Redactor

PLANTED = "open({!r}, 'w').close()\ndef test_x(): pass\n"
PARTS = st.text('aA.% :*"\\é', min_size=1, max_size=4) | st.sampled_from(["CON", "nul.txt", "conftest.py", "x.py"])
NAMES = st.sets(st.lists(PARTS.filter(lambda part: part not in (".", "..")), min_size=1, max_size=3).map("/".join))


@pytest.fixture
def planted(project):
    """A stored trial whose agent left files that pytest would import, and the file that they would then make."""
    marker = project.path / "marker"
    names = ["model.py", *(f"candidates/a/{name}" for name in ("test_x.py", "conftest.py", "__init__.py", "mine.py"))]
    run = project.play(f"for name in {names}: trial.write(name, {PLANTED.format(str(marker))!r})\nsubmit(8)", "L3")
    project.pytester.makepyfile(test_ordinary="def test_it(): pass")
    return run.trial, marker


@pytest.mark.parametrize("arguments", [[], ["-p", "no:archeval", "--noconftest"]])
def test_no_file_of_an_agent_is_imported_from_a_run_or_a_copy_of_a_trial(project, planted, arguments):
    trial, marker = planted
    ours = ["--ignore=challenges", "--ignore=conftest.py"]
    shutil.copytree(trial / "submissions", project.path / "copy")
    project.pytester.runpytest(*arguments, "--doctest-modules", *ours).assert_outcomes(passed=1)
    project.pytester.runpytest(*arguments, "copy/1/candidates/a").assert_outcomes()
    assert not marker.exists()
    assert "candidates/a/conftest.py" in TrialDirectory(trial).read_submission(1)


def test_nor_from_a_run_that_stored_the_names_as_they_were(project, planted):
    trial, marker = planted
    (trial / "submissions/pyvenv.cfg").unlink()
    for path in list(trial.glob("submissions/1/candidates/a/*")):
        path.rename(path.with_name(original_name(path.name)))
    project.pytester.runpytest().assert_outcomes(passed=1)
    named = project.pytester.runpytest(trial / "submissions/1/candidates/a/test_x.py")
    assert named.ret == pytest.ExitCode.USAGE_ERROR and not marker.exists()
    project.pytester.runpytest("-p", "no:archeval")
    assert marker.exists(), "without the plugin these files do run, so the checks above can fail"


@given(NAMES)
def test_stored_names_are_portable_distinct_and_can_be_read_back(names):
    stored = stored_names(names)
    assert all(original_name(stored[name]) == name and is_storable(name) for name in names)
    assert len({name.casefold() for name in stored.values()}) == len(names)
    parts = [part for name in stored.values() for part in name.split("/")]
    assert not [part for part in parts if re.search(r'[:*"\\]|^\.|[. ]$|^(con|nul)(\.|$)', part, re.IGNORECASE)]
    assert not [name for name in stored.values() if name.endswith(".py")]


@given(st.integers(12, 40), st.booleans())
def test_a_key_is_removed_even_if_it_was_cut_short(length, at_the_front):
    key = "made-up-0123456789abcdefghijklmnopqrstuv"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PGPASSWORD", key)
        assert Redactor().text(f"<{key[-length:] if at_the_front else key[:length]}>") == "<[redacted]>"


def test_redaction_changes_no_identity_and_no_figure(project, monkeypatch):
    monkeypatch.setenv("LM_STUDIO_API_KEY", "lm_studio")
    monkeypatch.setenv("DB_PASSWORD", "12345678")
    project.challenge("lm_studio")
    project.agent("""
        for width in (2, 4, 8):
            trial.write(f"candidates/{width}/design.json", json.dumps({"width": width}))
        read_width = "json.load(open(sys.argv[1] + '/design.json'))['width']"
        trial.write("model.py", f"import json, sys; print(12345678 / {read_width})")
        submit(8)
    """)
    run = project.run("--agent=mine:lm_studio/qwen", "--setting=L3")
    assert (run.result["challenge"], run.group["agent"], run.group["errors"]) == ("lm_studio", "mine:lm_studio/qwen", 0)
    assert run.result["modeling"]["tau"] == 1
    assert "12345678" not in (run.trial / "submissions/1/model.py").read_text()
