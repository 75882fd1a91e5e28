"""The `evolve` agent, against a scripted server."""

import pytest

from pytest_archeval.agents.evolve import parse_proposal
from pytest_archeval.schema.challenge import SUITE
from tests.model_server import CACHED, INPUT, OUTPUT, Fail, Say

ACCEPT = [{"metric": "score", "min": 3}]


def propose(width):
    return f'Try {width} lanes.\n\n```json design.json\n{{"width": {width}}}\n```'


@pytest.fixture
def evolve(project, models):
    def run(script, *arguments, model="openai/gpt-5-mini", **card):
        models.script = script
        project.challenge(limits={"submissions": 5, "attempts": 3}, **card)
        return project.run(f"--agent=evolve:{model}", *arguments)

    return run


def test_it_keeps_improvements_and_rejects_the_rest_until_the_rule_holds(evolve, models, archeval):
    run = evolve([propose(width) for width in (8, 32, 4, 12, 16)], accept=ACCEPT)
    assert (run.result["score"], run.result["ending"], len(models.requests)) == (3.0, "the acceptance rule holds", 4)
    decisions = run.git("log", "--reverse", "--format=%s: %b", "-E", "--grep=^(Keep|Reject)").split("\n\n")
    assert "".join(decisions).splitlines() == [
        "Keep iteration 1: Try 8 lanes.",
        "Reject iteration 2: Try 32 lanes.",
        "Reject iteration 3: Try 4 lanes.",
        "Keep iteration 4: Try 12 lanes.",
    ]
    assert run.git("show", "main^{/Begin iteration 4}:design.json") == '{"width": 8}\n'
    assert run.group["evolution"] == {
        "first_pass_rate": 0,
        "final_pass_rate": 1,
        "iterations_to_converge": 4,
        "cached_share": CACHED / (INPUT + OUTPUT),
    }
    _, replay = archeval("show", run.trial)
    assert replay.index("Keep iteration 1") < replay.index("Reject iteration 2") < replay.index("Keep iteration 4")


def test_each_prompt_extends_the_last_with_the_history_and_its_notes(evolve, models):
    run = evolve([propose(32), propose(8)], "--archeval-max-steps=3")
    first, second, third = (request.items for request in models.requests)
    assert second[: len(first)] == first and third[: len(second)] == second
    assert "The work is a few thousand items" in first[0]["content"]
    assert "area must be at most 160" in second[-1]["content"] and "Reject iteration 1" in second[-1]["content"]
    assert "iteration 1" not in third[-1]["content"]
    assert run.result["ending"] == "the limit on steps was reached"
    assert run.group["evolution"]["iterations_to_converge"] == 2


def test_for_claude_the_end_of_the_prompt_is_marked_for_the_cache(evolve, models):
    evolve([propose(8), propose(16)], model="anthropic/claude-sonnet-5-5", accept=ACCEPT)
    *earlier, last = models.requests[1].body["messages"]
    assert "cache_control" in str(last) and "cache_control" not in str(earlier)


def test_after_an_overflow_a_new_session_starts_from_the_history(evolve, models):
    replies = [propose(16), Fail(400, "This model's maximum context length is 9 tokens"), propose(4), propose(8)]
    run = evolve(lambda request: replies.pop(), accept=ACCEPT)
    (opening,) = models.requests[-1].items
    design, history = opening["content"].split("# The design")[1].split("# The history")
    assert '{"width": 8}' in design
    assert "Reject iteration 2\n\nTry 4 lanes." in history and '"score": 1.0' in history
    assert run.result["score"] == 4.0


def test_a_model_that_proposes_nothing_has_failed(evolve):
    run = evolve(["Eight lanes would be good."])
    assert (run.result["outcome"], run.group["evolution"]["final_pass_rate"]) == ("NO_SUBMISSION", 0)
    assert "proposed no file in 3 replies" in run.result["detail"]


def test_a_proposal_that_is_cut_is_not_submitted_and_reasoning_is_carried(evolve, models):
    replies = [propose(16), Say(propose(8), reasoning="Try the middle."), Say(propose(12), ending="length")]
    run = evolve(lambda request: replies.pop(), accept=ACCEPT)
    assert [submission["score"] for submission in run.result["submissions"]] == [2.0, 4.0]
    assert "Your reply was cut" in models.requests[1].text
    assert "encrypted_content" in str(models.requests[2].items)


def test_an_outage_is_an_error_and_gives_no_pass_rate(evolve):
    run = evolve([propose(8), Fail(503)])
    assert (run.result["outcome"], run.group["evolution"]) == ("ERROR", None)


@pytest.mark.parametrize(
    ("reply", "deliverables", "files"),
    [
        ("```json\n1\n```", ["a.json"], {"a.json": "1\n"}),
        ("```\nnotes\n```\n```a.json\n1\n```\n```\nmore\n```", ["a.json"], {"a.json": "1\n"}),
        ("````verilog b.v\n```\n````\n```\n1\n```", ["a.v", "b.v"], {"b.v": "```\n"}),
        ("```python ../model.py\n1\n```", ["a.json"], {}),
    ],
)
def test_a_proposal_changes_only_deliverables(reply, deliverables, files):
    assert parse_proposal(f"Because.\n{reply}", deliverables) == ("Because.", files)


def test_it_repairs_verilog_on_a_pass_or_fail_card(project, models):
    challenge = SUITE / "challenges/axis_repair"
    designs = ((challenge / name / "upsizer.v").read_text() for name in ("starter", "reference"))
    models.script = [f"```verilog upsizer.v\n{design}```" for design in designs]
    run = project.run("--agent=evolve:openai/gpt-5-mini", "-k", "axis_repair")
    figures = run.group["evolution"]
    assert (figures["first_pass_rate"], figures["final_pass_rate"], figures["iterations_to_converge"]) == (0, 1, 2)
