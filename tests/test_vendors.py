"""The vendors' real programs, in the sandbox, against a scripted server."""

import json
import re

import pytest

from pytest_archeval.agents.program import PLACEHOLDER
from tests.model_server import CACHED, INPUT, KEY, OUTPUT, Fail, Say
from tests.scripts import REFERENCE, RUN_SCALESIM, SIMULATED, SYSTOLIC, example, harbors_verdict, stored_bytes

# The key is spelt in two parts, so that the command does not hold it. Finding the stand-in shows that the search works.
SEARCH = f"""
look() {{ printf %s "$1" | grep -rlsFf - /proc/[0-9]*/environ /proc/[0-9]*/cmdline /tmp /workspace | wc -l; }}
echo "key: $(look '{KEY[:5]}''{KEY[5:]}'), stand-in: $(look '{PLACEHOLDER[:5]}''{PLACEHOLDER[5:]}')"; exit 7"""
PATCH = "*** Begin Patch\n*** Add File: design.json\n" + "".join(f"+{line}\n" for line in REFERENCE.splitlines())
WRITE = {"file_path": "/workspace/design.json", "content": REFERENCE}
READ = {"file_path": "/workspace/design.json"}
VENDORS = {
    "codex": {
        "shell": lambda command: ("exec_command", {"cmd": command, "yield_time_ms": 30_000}),
        "edit": [("apply_patch", PATCH + "*** End Patch\n")],
        "submit": "mcp__connector.submit_and_wait",
    },
    "claude-code": {
        "shell": lambda command: ("Bash", {"command": command}),
        "edit": [("Read", READ), ("Write", WRITE)],
        "submit": "mcp__connector__submit_and_wait",
    },
    "gemini-cli": {
        "shell": lambda command: ("run_shell_command", {"command": command}),
        "edit": [("read_file", READ), ("write_file", WRITE)],
        "submit": "mcp_connector_submit_and_wait",
    },
}


@pytest.mark.parametrize("agent", VENDORS)
def test_a_vendors_agent_runs_scalesim_edits_the_design_and_submits_over_mcp(project, models, verifiers, agent):
    tools = VENDORS[agent]
    models.script = [
        Say("First I simulate.", [tools["shell"](RUN_SCALESIM)], reasoning="Measure before you choose."),
        *(Say("", [call]) for call in tools["edit"]),
        Say("", [tools["shell"](SEARCH)]),
        Say("", [(tools["submit"], {})]),
    ]
    run = project.run(f"--agent={agent}", "--setting=L2", SYSTOLIC)
    run.pytest.assert_outcomes(passed=1)
    assert run.result["score"] == run.result["reference_score"]
    steps = len(models.script)
    counted = [run.result["usage"][name] for name in ("steps", "input_tokens", "cached_tokens", "output_tokens")]
    assert counted == [len(models.requests), steps * INPUT, steps * CACHED, steps * OUTPUT]
    assert run.result["usage"]["cost"] > 0
    assert EFFORTS[agent](models.requests[0].body) == "high"

    first = run.events("message")[0]
    assert (first["text"], first["reasoning"]) == ("First I simulate.", "Measure before you choose.")
    simulation, search, _program = run.events("command")
    assert simulation["command"] == RUN_SCALESIM and re.search(SIMULATED, simulation["output"])
    assert any("design.json" in edit["paths"] for edit in run.events("edit"))
    assert [call["tool"] for call in run.events("tool")] == ["submit_and_wait"]
    behaviour = json.loads((run.trial / "assessment.json").read_text())["behaviour"]
    assert behaviour["ran_simulator"] and behaviour["edited_design"]
    assert "Trajectory is valid" in harbors_verdict(verifiers, run.trial / "trajectory.json")

    assert all(KEY in str(request.headers) and KEY not in request.text for request in models.requests)
    assert search["exit_code"] == 7 and re.search("key: 0, stand-in: [1-9]", search["output"])
    assert KEY.encode() not in stored_bytes(run)


def test_the_commands_in_a_script_of_codex_are_recorded(project, models):
    script = 'await tools.exec_command({cmd: "ls evidence"}); await tools.mcp__connector__submit_and_wait({})'
    models.script = [Say("", [("functions.exec", script)])]
    project.challenge()
    run = project.run("--agent=codex:gpt-6.1-sol", "--setting=L3")
    assert (run.result["score"], models.requests[0].body["model"]) == (0.5, "gpt-6.1-sol")
    assert "x-openai-internal-codex-responses-lite" in models.requests[0].headers
    listing = run.events("command")[0]
    assert (listing["command"], listing["exit_code"]) == ("ls evidence", 0)
    assert "notes.md" in listing["output"]


@pytest.mark.parametrize("agent", VENDORS)
def test_a_vendors_agent_is_stopped_by_the_step_limit(project, models, agent):
    shell = VENDORS[agent]["shell"]
    models.script = [Say("", [shell("connector submit_and_wait")]), Say("", [shell("true")])]
    project.challenge(limits={"memory_mb": 128})
    run = project.run(f"--agent={agent}", "--setting=L1", "--archeval-max-steps=2")
    run.pytest.assert_outcomes(passed=1)
    assert (run.result["ending"], len(models.requests)) == ("the limit on steps was reached", 2)
    assert run.result["agent_error"] is None
    assert "submit your best design now" in models.requests[1].text


@pytest.mark.parametrize(
    ("agent", "reply", "outcome"),
    [
        ("codex", Fail(503), "ERROR"),
        ("claude-code", Fail(400, "Your credit balance is too low"), "ERROR"),
        ("gemini-cli", Fail(400, f"API key not valid: {KEY}"), "ERROR"),
        ("claude-code", Fail(400, "prompt is too long: 2000000 tokens > 1000000 maximum"), "NO_SUBMISSION"),
        ("claude-code", Say("I would rather not."), "NO_SUBMISSION"),
    ],
)
def test_only_the_agents_own_failures_count_against_it(project, models, agent, reply, outcome):
    models.script = [reply]
    project.challenge()
    run = project.run(f"--agent={agent}", "--setting=L1")
    assert run.result["outcome"] == outcome
    assert outcome != "ERROR" or reply.message.removesuffix(KEY) in run.result["detail"]
    assert KEY.encode() not in stored_bytes(run)


def test_a_missing_key_stops_the_run_before_anything_is_installed(project, models, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    project.challenge()
    run = project.run("--agent=claude-code")
    assert run.pytest.ret == pytest.ExitCode.USAGE_ERROR
    assert "--agent=claude-code: ANTHROPIC_API_KEY is not set" in run.output


def test_the_manuals_override_of_a_vendors_agent_reaches_the_program(project, models):
    project.challenge()
    project.pytester.makeconftest(example("programs.md", "agent_claude_code"))
    project.run("--agent=claude-code", "--setting=L1")
    assert "Say why before each edit" in models.requests[0].text


EFFORTS = {
    "codex": lambda body: body["reasoning"]["effort"],
    "claude-code": lambda body: body["output_config"]["effort"],
    "gemini-cli": lambda body: body["generationConfig"]["thinkingConfig"]["thinkingLevel"].lower(),
}


@pytest.mark.parametrize("agent", VENDORS)
def test_a_vendors_agent_takes_an_effort_and_a_header_and_they_are_recorded(project, models, agent):
    project.challenge()
    run = project.run(f"--agent={agent}:effort=low,header.X-Team=architects", "--setting=L1")
    first = models.requests[0]
    assert (EFFORTS[agent](first.body), first.headers["x-team"]) == ("low", "architects")
    assert run.result["agent_identity"]["options"]["effort"] == "low"


def test_a_refusal_is_the_agents_own_although_claude_code_then_asks_for_another_model(project, models):
    models.script = [Say("No.", ending="refusal")]
    project.challenge()
    result = project.run("--agent=claude-code", "--setting=L1").result
    assert (result["outcome"], result["agent_error"]) == ("NO_SUBMISSION", None)
    assert "the model refused" in result["ending"]
