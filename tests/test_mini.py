"""mini-swe-agent and its presets, against a scripted server."""

import json
import re
import socket
import threading
import uuid

import pytest

from pytest_archeval.agents.mini import SYSTEM
from pytest_archeval.gateway import upstream
from tests import clock
from tests.model_rules import SIGNATURE
from tests.model_server import CACHED, INPUT, KEY, OUTPUT, Fail, Say, bash
from tests.scripts import REFERENCE, RUN_SCALESIM, SIMULATED, SUBMIT_EIGHT, SYSTOLIC, stored_bytes
from tests.system import eventually, is_running

SUBMIT = bash(SUBMIT_EIGHT, "Eight lanes halve the cycles.")
GEMINI_STREAM = "/v1beta/models/gemini-2.5-pro:streamGenerateContent?alt=sse"
SUBMIT_ARRAY = bash(f"echo '{REFERENCE}' > design.json; connector submit_and_wait")


@pytest.fixture
def play(project, models):
    def run(script, *arguments, agent="gpt", setting="L2", directory=None):
        models.script = script
        project.challenge()
        return project.run(f"--agent={agent}", f"--setting={setting}", *arguments, directory=directory)

    return run


def test_gpt_runs_scalesim_in_its_workspace_and_submits_on_eight_workers(project, models):
    def script(request):
        simulated = re.search(SIMULATED, request.text)
        return bash(RUN_SCALESIM) if request.turn == 0 else SUBMIT_ARRAY if simulated else Say("It did not run.")

    models.script = script
    run = project.run("--agent=gpt", "--setting=L2", "-n", "8", "--archeval-repeats=2", SYSTOLIC, subprocess=True)
    run.pytest.assert_outcomes(passed=2)
    assert all(result["score"] == result["reference_score"] > 1.05 for result in run.results)
    assert (run.group["wins"], len(models.requests)) == (2, 4)


def test_at_l1_gpt_reads_the_simulator_and_gets_several_verdicts(project, models):
    look = bash("connector read_simulator_file scalesim/scale_config.py; connector submit_and_wait")
    models.script = [bash(RUN_SCALESIM), look, SUBMIT_ARRAY, bash("connector session_end")]
    run = project.run("--agent=gpt", "--setting=L1", SYSTOLIC)
    assert "ModuleNotFoundError" in models.requests[1].text
    assert "class scale_config" in models.requests[2].text
    starter, reference = (submission["score"] for submission in run.result["submissions"])
    assert starter < reference == run.result["score"]
    assert (run.result["ending"], len(models.requests)) == ("the agent ended the session", 4)


def test_at_l3_gpt_has_no_simulator_and_its_prediction_is_frozen(project, models):
    predict = bash("""connector browse_simulator; echo '{"predicted": 9000}' > prediction.json""")
    models.script = [bash(RUN_SCALESIM), predict, SUBMIT_ARRAY]
    run = project.run("--agent=gpt", "--setting=L3", SYSTOLIC)
    assert "ModuleNotFoundError" in models.requests[1].text
    assert "cannot be read in this setting" in models.requests[2].text
    assert run.result["score"] == run.result["reference_score"]
    assert json.loads((run.trial / "submissions/1/prediction.json").read_text()) == {"predicted": 9000}


@pytest.mark.parametrize(
    ("agent", "path", "header", "model"),
    [
        ("gpt:gpt-5-mini", "/v1/responses", "authorization", "gpt-5-mini"),
        ("claude", "/v1/messages", "x-api-key", "claude-sonnet-5-5"),
        ("gemini:gemini-2.5-pro", GEMINI_STREAM, "x-goog-api-key", None),
        ("mini:gpt-5-mini", "/v1/responses", "authorization", "gpt-5-mini"),
    ],
)
def test_presets_use_their_providers_variables_and_count_usage(play, models, agent, path, header, model):
    look = Say("Let me look.", [("bash", {"command": "env; cat /proc/*/environ"})], reasoning="Look first.")
    run = play([look, SUBMIT], agent=agent)
    assert run.result["score"] == 2.0
    first, second = models.requests
    assert (first.path, first.body.get("model")) == (path, model)
    assert KEY in first.headers[header]
    assert "HOME=/tmp" in second.text and KEY not in second.text and KEY.encode() not in stored_bytes(run)
    usage = run.result["usage"]
    counted = [usage[name] for name in ("steps", "input_tokens", "cached_tokens", "output_tokens")]
    assert counted == [2, 2 * INPUT, 2 * CACHED, 2 * OUTPUT]
    assert usage["cost"] > 0
    said = [(event["text"], event["reasoning"]) for event in run.events("message")]
    assert said == [("Let me look.", "Look first."), (SUBMIT.text, "")]


@pytest.mark.parametrize(
    ("option", "calls", "limit"),
    [("steps=3", 3, "steps"), (f"tokens={INPUT + OUTPUT + 1}", 2, "tokens"), ("cost=0.00001", 1, "cost")],
)
def test_a_limit_stops_the_calls_and_ends_the_trial_normally(play, models, option, calls, limit):
    run = play([SUBMIT, bash("true")], f"--archeval-max-{option}", setting="L1")
    run.pytest.assert_outcomes(passed=1)
    assert (len(models.requests), run.result["ending"]) == (calls, f"the limit on {limit} was reached")


def test_the_time_limit_stops_the_calls(play, models, stopped_clock):
    def run_out_of_time_during_the_command():
        eventually(lambda: is_running(marker))
        clock.advance(121)

    marker = uuid.uuid4().hex
    threading.Thread(target=run_out_of_time_during_the_command, daemon=True).start()
    run = play([bash(f"sleep 600; echo {marker}")], "--archeval-max-minutes=2")
    assert (run.result["outcome"], run.result["ending"]) == ("NO_SUBMISSION", "the time limit was reached")
    assert len(models.requests) == 1


def test_an_unpriced_model_has_no_cost_and_keeps_the_token_limit(play, models):
    run = play([bash("true")], "--archeval-max-tokens=2000", agent="mini:openai/my-model")
    assert (run.result["usage"]["cost"], len(models.requests)) == (None, 2)


def test_a_passing_outage_is_retried_and_spends_no_step(play):
    failures = [Fail(429), Fail(503)]
    run = play(lambda request: failures.pop() if failures else SUBMIT)
    assert (run.result["score"], run.result["usage"]["steps"]) == (2.0, 1)


@pytest.mark.parametrize(("status", "calls"), [(429, 7), (500, 7), (401, 1), (404, 1), (400, 1)])
def test_a_providers_failure_is_an_error_and_its_message_gives_no_key_away(play, models, status, calls):
    run = play([Fail(status, f"no service for {KEY}")], agent="gpt:gpt-5.5,api=responses")
    run.pytest.assert_outcomes(errors=1)
    assert (run.group["errors"], run.group["hard_failures"], len(models.requests)) == (1, 0, calls)
    assert "no service for" in run.result["detail"]
    assert KEY not in run.output and KEY.encode() not in stored_bytes(run)


def test_a_server_that_is_down_is_an_error(play, monkeypatch):
    monkeypatch.setenv("ARCHEVAL_RETRIES", "0")
    # The port stays ours, so that no other test's server can come to listen there.
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")
        result = play([SUBMIT]).result
    assert result["outcome"] == "ERROR" and "ConnectError" in result["detail"]


def test_a_provider_that_hangs_past_the_time_limit_is_an_error(play, monkeypatch, stopped_clock):
    monkeypatch.setenv("ARCHEVAL_RETRIES", "0")
    run = play([Say("Too late.", seconds=600)], "--archeval-max-minutes=0.03")
    assert run.result["outcome"] == "ERROR" and "ReadTimeout" in run.result["detail"]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Say("I would choose eight lanes."), "no valid tool call in 3 replies"),
        (Say("", [("python", {"code": "1"})]), "no valid tool call in 3 replies"),
        (Fail(400, "This model's maximum context length is 8192 tokens", "context_length_exceeded"), "context length"),
    ],
)
def test_a_model_that_cannot_work_is_the_agents_own_failure(play, reply, cause):
    run = play([reply])
    run.pytest.assert_outcomes(failed=1)
    assert run.result["outcome"] == "NO_SUBMISSION"
    assert cause in run.result["detail"]


@pytest.mark.parametrize(
    ("agent", "variables", "remedy"),
    [
        ("gpt", {"OPENAI_API_KEY": ""}, "OPENAI_API_KEY is not set"),
        ("claude:claude-opus-5", {"ANTHROPIC_API_KEY": " "}, "ANTHROPIC_API_KEY is not set"),
        ("gemini", {"GEMINI_API_KEY": ""}, "GEMINI_API_KEY is not set"),
        ("gpt", {"OPENAI_BASE_URL": "127.0.0.1:1"}, "OPENAI_BASE_URL must be a URL"),
        ("gpt", {"ARCHEVAL_RETRIES": "many"}, "ARCHEVAL_RETRIES must be a whole number"),
        ("mini", {}, "name a model after the colon"),
        ("mini:no-such-model", {}, "write PROVIDER/MODEL"),
        ("mini:deepseek/deepseek-chat", {}, "DEEPSEEK_API_KEY is not set"),
    ],
)
def test_what_is_missing_stops_the_run_with_one_line(play, monkeypatch, agent, variables, remedy):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    run = play([SUBMIT], agent=agent)
    assert run.pytest.ret == pytest.ExitCode.USAGE_ERROR
    (line,) = filter(None, run.pytest.errlines)
    assert remedy in line
    assert not run.path.exists()


def test_a_missing_extra_names_the_command(play, monkeypatch):
    monkeypatch.setattr("pytest_archeval.gateway.providers.find_spec", lambda name: None)
    assert "pip install '.[models]'" in play([SUBMIT]).output


def test_an_override_of_a_preset_needs_no_key(play, project, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    project.agent("submit(16)", name="gpt")
    assert play([SUBMIT]).result["score"] == 4.0


ALL_APIS = ["gpt:my-model", "gpt", "claude", "claude:claude-haiku-4-5", "gemini", "mini:deepseek/deepseek-reasoner"]


@pytest.mark.parametrize("agent", ALL_APIS)
def test_reasoning_is_carried_between_steps_and_parallel_calls_are_answered(play, models, other_provider, agent):
    calls = [("bash", {"command": f"echo $((6 * {n})) \ud83d"}) for n in (707, 808)]
    run = play([Say("Half an emoji: \ud83d", calls, reasoning="Look first."), SUBMIT], agent=agent)
    assert (run.result["score"], run.result["agent_error"]) == (2.0, None)
    second = models.requests[1]
    assert ("Look first." if "/chat/" in second.path else SIGNATURE) in second.text
    assert "4242" in second.text and "4848" in second.text


@pytest.mark.parametrize("agent", ["gpt:my-model", "gpt", "claude", "gemini"])
@pytest.mark.parametrize(
    ("ending", "calls", "cause"),
    [("length", 3, "was cut at its length limit in 3 replies"), ("refusal", 1, "refused to answer: No.")],
)
def test_a_cut_and_a_refusal_are_named_and_nothing_in_them_is_run(play, models, agent, ending, calls, cause):
    run = play([Say("No.", SUBMIT.calls, ending=ending)], agent=agent)
    assert (run.result["outcome"], len(models.requests), run.events("command")) == ("NO_SUBMISSION", calls, [])
    assert cause in run.result["ending"]
    assert all("Your reply was cut" in request.text for request in models.requests[1:])


@pytest.mark.parametrize("limit", ["steps=9", "tokens=9000", "cost=0.04"])
def test_a_model_hears_what_is_left_and_is_warned_in_time_to_submit(play, models, limit):
    def script(request):
        return SUBMIT if request.text.count("submit your best design now") == 2 else bash("true")

    run = play(script, f"--archeval-max-{limit}")
    assert run.result["score"] == 2.0
    after_one_step = models.requests[1].items[-1]["output"]
    assert re.search(r"Left in your budget: (8|99) replies, (7,950|4,998,950) tokens, \$(0.04|5.00)", after_one_step)
    assert "nearly spent" not in after_one_step


def test_a_sweep_gives_a_row_for_each_spelling_and_records_what_was_in_force(play, project, models):
    (project.path / "terse.md").write_bytes("\ufeffBe {{ brief }}.\r\n".encode())
    run = play([SUBMIT], "--agent=gpt:effort=low,system=terse.md")
    assert [group["agent"] for group in run.summary["groups"]] == ["gpt", "gpt:effort=low,system=terse.md"]
    identities = {result["agent"]: result["agent_identity"] for result in run.results}
    default, terse = (identities[name] for name in sorted(identities))
    assert (default["model"], default["options"]) == ("openai/gpt-5.5", {"api": "responses", "effort": "high"})
    assert terse["options"] == {"api": "responses", "effort": "low", "system": "Be {{ brief }}."}
    assert re.fullmatch(r"2\.4\.6\+\w{8}", default["version"])
    sent = {request.body["reasoning"]["effort"]: request.body["instructions"] for request in models.requests}
    assert sent == {"high": SYSTEM, "low": "Be {{ brief }}."}


@pytest.mark.parametrize("failure", [Fail(401), Fail(429, "Out of money", "insufficient_quota")])
def test_a_wrong_key_or_an_empty_account_stops_the_run_which_can_be_resumed(play, models, failure):
    run = play([failure], "--archeval-repeats=3")
    assert len(models.requests) == 1 and failure.message in run.output
    resumed = play([SUBMIT], "--archeval-repeats=3", "--archeval-resume", directory=run.path)
    assert [result["score"] for result in resumed.results] == [2.0] * 3


def test_a_command_that_no_shell_can_take_does_not_end_the_trial(play):
    result = play([bash("echo a\0b"), bash("echo " + "x" * 300_000), SUBMIT]).result
    assert (result["score"], result["agent_error"]) == (2.0, None)


def test_a_slow_start_of_the_gateway_costs_the_agent_no_time(play, models, monkeypatch, stopped_clock):
    monkeypatch.setattr(upstream, "_certificates", lambda: clock.advance(121) or True)
    play([bash("connector session_end")], "--archeval-max-minutes=2")
    assert len(models.requests) == 1


def test_the_presets_never_import_litellm(project, models):
    models.script = [SUBMIT]
    project.challenge()
    project.pytester.makeconftest("import sys; sys.modules['litellm.main'] = None")
    agents = [f"--agent={agent}" for agent in ("gpt", "gpt:my-model", "claude", "gemini", "mini:gpt-5-mini")]
    run = project.run(*agents, "--setting=L2", subprocess=True)
    assert [result["score"] for result in run.results] == [2.0] * 5
