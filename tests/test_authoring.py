"""Challenges from a Markdown brief."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_archeval.authoring.brief import Brief
from pytest_archeval.schema.challenge import SUITE
from pytest_archeval.schema.errors import BadInput

(BRIEF,) = re.findall(r"^````markdown\n(.*?)^````", (SUITE / "docs/briefs.md").read_text(), re.DOTALL | re.MULTILINE)
TASK, REST = BRIEF.split("## Evaluator")
MODEL = "--model=openai/gpt-5-mini"


@pytest.fixture
def new(project, archeval):
    def run(text, *arguments):
        (project.path / "brief.md").write_text(text)
        return archeval("new", "banks", "--from", "brief.md", *arguments)

    return run


def test_the_manual_s_brief_becomes_a_challenge_that_an_agent_can_solve(project, new):
    assert new(BRIEF.replace("\n", "\r\n")) == (0, "wrote challenges/banks, which passes `archeval check`\n")
    project.play("""
        assert "# Bank a scratchpad" in trial.prompt and "a % banks" in trial.prompt and "Counter" not in trial.prompt
        assert trial.submit_and_wait().accepted is False
        trial.write("design.json", '{"banks": 9}')
        assert trial.submit_and_wait().accepted
    """)


def test_a_brief_with_cr_line_ends_reads_the_same(project, new):
    assert new(BRIEF.replace("\n", "\r"))[0] == 0
    expected = Brief.parse(BRIEF).draft("banks").files["prompt.md"]
    assert (project.path / "challenges/banks/prompt.md").read_bytes() == expected


def test_a_link_copies_files_from_beside_the_brief(project, new):
    (project.path / "traces").mkdir()
    (project.path / "traces/wide.json").write_text("[4, 8, 32]")
    assert new(BRIEF.replace("## Designs", "- [holdout](traces/)\n\n## Designs"))[0] == 0
    assert (project.path / "challenges/banks/holdout/wide.json").read_text() == "[4, 8, 32]"


@pytest.mark.parametrize(
    ("old", "new_text", "cause"),
    [
        ("## Objective", "## Objectives", "section `Objectives`: is unknown: did you mean `objective`?"),
        ("## Designs", "## Evaluator", "section `Evaluator`: appears twice"),
        ("score >= 2", "fast enough", "section `Acceptance`: `fast enough` is no rule"),
        ("score >= 2", "reward >= 1", "section `Acceptance`: accept: this card gives no reward"),
        ("- score >= 2", "", "section `Acceptance`: has no rule"),
        ("direction: lower", "direction: down", "section `Evaluator`: metric.direction"),
        ("lower}", "lower", "section `Evaluator`: not valid YAML"),
        ("sh evaluate.sh", "sh", "section `Evaluator`: has no program"),
        ("python simulate.py", "python ../simulate.py", "section `Evaluator`: `../simulate.py` must be a plain path"),
        ("json reference/", "json starter/", "section `Designs`: starter/design.json is given twice"),
        ("## Designs", "## Designs\n\n- [evidence](absent/)", "section `Designs`: absent does not exist"),
        ("## Evaluator", "", "section `Domain knowledge`: the agent reads all of it"),
    ],
)
def test_a_malformed_brief_gives_an_error_that_names_the_section(project, new, old, new_text, cause):
    status, output = new(BRIEF.replace(old, new_text))
    assert (status, f"brief.md: {cause}" in output) == (2, True), output
    assert not (project.path / "challenges").exists()


@pytest.mark.parametrize(
    ("old", "new_text", "cause"),
    [
        ("name: cycles", "name: latency", "the simulator reported no latency, only: cycles"),
        ("score >= 2", "`cycles` is at most 5", "not even the reference"),
        ("score >= 2", "score >= 1", "the starter achieves already"),
    ],
)
def test_a_brief_that_disagrees_with_its_evaluator_writes_nothing(project, new, old, new_text, cause):
    status, output = new(BRIEF.replace(old, new_text))
    assert (status, cause in output) == (1, True), output
    assert not (project.path / "challenges").exists()


@given(st.lists(st.sampled_from([*BRIEF.split("\n\n"), "- [a](b)", "-", "##", "> ## Designs", "```a b/\n```", "\0"])))
def test_any_arrangement_of_a_brief_is_a_draft_or_a_clear_error(parts):
    try:
        assert "prompt.md" in Brief.parse("\n\n".join(parts)).draft("name").files
    except BadInput as error:
        assert str(error).startswith("section `")


def test_a_model_drafts_what_is_missing_and_hears_what_the_check_found(project, new, models):
    draft = f"## Objective\n\nSomething else.\n\n## Evaluator{REST}"
    models.script = [draft.replace("name: cycles", "name: latency"), draft]
    status, output = new(TASK, MODEL)
    assert (status, "evaluate.sh" in output) == (0, True), output
    assert "has no workload" in models.requests[0].text
    assert "reported no latency" in models.requests[1].text
    assert (project.path / "challenges/banks/prompt.md").read_text().startswith("Choose `banks`")


def test_a_model_cannot_link_to_the_user_s_files_and_gets_three_tries(project, new, models):
    models.script = [f"## Evaluator\n\n- [evidence/notes](brief.md)\n{REST}"]
    status, output = new(TASK, MODEL)
    assert (status, "must be written out" in output, len(models.requests)) == (1, True, 3)
    assert not (project.path / "challenges").exists()


def test_a_complete_brief_calls_no_model(new, models):
    assert (new(BRIEF, MODEL)[0], models.requests) == (0, [])
