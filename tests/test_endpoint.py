"""A user's own client on the host: through `trial.model_endpoint`, or within `trial.model_call`."""

import threading

import pytest

from pytest_archeval.gateway.prices import Tokens, bill
from pytest_archeval.trial import trial as trial_module
from tests.model_server import CACHED, INPUT, KEY, OUTPUT, Fail, Raw, Say, bash
from tests.scripts import SUBMIT_EIGHT, example, stored_bytes
from tests.system import eventually

PYDANTIC_AI = """
import pytest
from pydantic_ai import Agent
from pydantic_ai.models import anthropic, google, openai
from pydantic_ai.providers import infer_provider_class

MODELS = {
    "chat": ("openai/gpt-4.1", openai.OpenAIChatModel, "openai"),
    "responses": ("openai/gpt-5.5", openai.OpenAIResponsesModel, "openai"),
    "claude": ("anthropic/claude-sonnet-5-5", anthropic.AnthropicModel, "anthropic"),
    "gemini": ("gemini/gemini-3.1-pro-preview", google.GoogleModel, "google"),
}

@pytest.fixture
def agent_mine(agent_arg):
    async def solve(trial):
        def bash(command: str) -> str:
            return trial.run(command).output

        name, kind, provider_name = MODELS[agent_arg]
        endpoint = trial.model_endpoint(name)
        provider = infer_provider_class(provider_name)(base_url=endpoint.base_url, api_key=endpoint.api_key)
        await Agent(kind(endpoint.model, provider=provider), tools=[bash]).run(trial.prompt)

    return solve
"""
CLIENT = """
import openai
endpoint = trial.model_endpoint("openai/gpt-4.1")
client = openai.OpenAI(base_url=endpoint.base_url, api_key=endpoint.api_key, max_retries=0)
hello = {"model": endpoint.model, "messages": [{"role": "user", "content": "Hello"}]}
"""


@pytest.fixture
def framework(project, models):
    """Runs the manual's agent on the OpenAI Agents SDK, or one on pydantic-ai with the named API."""

    def run(name, *arguments):
        project.challenge()
        project.pytester.makeconftest(example("models.md", "agent_sdk") if name == "sdk" else PYDANTIC_AI)
        return project.run("--agent=sdk" if name == "sdk" else f"--agent=mine:{name}", "--setting=L1", *arguments)

    return run


@pytest.mark.parametrize("name", ["sdk", "chat", "responses", "claude", "gemini"])
def test_a_frameworks_calls_are_retried_charged_and_recorded(framework, models, name):
    replies = ["Done.", bash(SUBMIT_EIGHT, reasoning="" if name == "chat" else "Wider is faster."), Fail(503)]
    models.script = lambda request: replies.pop()
    run = framework(name)
    assert (run.result["score"], run.result["agent_error"], run.result["usage"]["steps"]) == (2.0, None, 2)
    first, _ = run.events("message")
    assert run.result["usage"]["cost"] == 2 * bill(first["model"], Tokens(INPUT, OUTPUT, CACHED)).cost
    assert [event["command"] for event in run.events("command")] == [SUBMIT_EIGHT]
    assert KEY.encode() not in stored_bytes(run)


@pytest.mark.parametrize("name", ["sdk", "responses", "claude", "gemini"])
def test_a_framework_is_warned_and_then_stopped_by_a_limit_without_an_error(framework, models, name):
    models.script = lambda request: bash(SUBMIT_EIGHT if request.text.count("submit your best design") == 1 else "true")
    run = framework(name, "--archeval-max-steps=5")
    assert (len(models.requests), run.result["ending"]) == (5, "the limit on steps was reached")
    assert (run.result["score"], run.result["agent_error"]) == (2.0, None)
    assert [request.text.count("nearly spent") for request in models.requests] == [0, 0, 1, 2, 3]
    *_, earlier, later = models.requests
    assert later.items[: len(earlier.items)] == earlier.items


@pytest.mark.parametrize(("name", "reply"), [("sdk", Fail(503)), ("chat", Fail(400)), ("claude", Fail(401))])
def test_a_providers_failure_is_not_scored_against_a_framework(framework, models, name, reply):
    models.script = [bash(SUBMIT_EIGHT), reply]
    result = framework(name).result
    assert (result["outcome"], result["usage"]["steps"]) == ("ERROR", 1)
    assert "scripted failure" in result["detail"]


def test_an_error_at_the_start_of_a_stream_is_retried_unseen(project, models):
    limit = {"status": "failed", "error": {"code": "rate_limit_exceeded", "message": "Try again in 10ms."}}
    opening = {"type": "response.created", "response": {"status": "in_progress"}}
    replies = ["Done.", Raw.events(opening, {"type": "response.failed", "response": limit})]
    models.script = lambda request: replies.pop()
    code = """
events = client.responses.create(model=endpoint.model, input="Hello", stream=True)
assert [event.type for event in events] == ["response.created", "response.output_item.done", "response.completed"]
"""
    assert project.play(CLIENT + code).result["usage"]["steps"] == 1


def test_an_endpoint_serves_only_its_own_key_and_ends_with_its_trial(project, models):
    code = """
assert endpoint.api_key != os.environ["OPENAI_API_KEY"]
with pytest.raises(openai.AuthenticationError):
    client.with_options(api_key="guess").chat.completions.create(**hello)
"""
    project.play(CLIENT + code)
    assert models.requests == []
    assert eventually(lambda: "model endpoint" not in [thread.name for thread in threading.enumerate()])


def test_a_call_that_is_left_under_way_is_not_free(project, models, monkeypatch):
    def script(request):
        (project.path / "asked").touch()
        return Say("Too late.", seconds=600)

    monkeypatch.setattr("pytest_archeval.gateway.proxy.CLOSING_SECONDS", 0.1)
    models.script = script
    code = """
import contextlib
from tests.system import eventually

def ask():
    with contextlib.suppress(openai.APIError):
        client.chat.completions.create(**hello)

threading.Thread(target=ask, daemon=True).start()
assert eventually(lambda: os.path.exists("asked"))
"""
    usage = project.play(CLIENT + code).result["usage"]
    assert usage["input_tokens"] > 0 and usage["cost"] is None


def test_a_client_that_never_returns_makes_the_trial_an_error(project, stopped_clock):
    code = """
from tests import clock
submit(8)
with trial.model_call():
    clock.advance(61)
    time.sleep(600)
"""
    run = project.play(code, "L1", "--archeval-max-minutes=1", error=True)
    assert "did not return within 60 s" in run.result["detail"]


def test_a_client_that_fails_for_ever_makes_the_trial_an_error(project, monkeypatch, stopped_clock):
    monkeypatch.setattr(trial_module, "FAILING_SECONDS", 0)
    code = """
import contextlib
while True:
    with contextlib.suppress(TimeoutError), trial.model_call():
        time.sleep(0.3)
        raise TimeoutError
"""
    run = project.play(code, "L1", "--archeval-max-minutes=0.02", error=True)
    assert "the calls of the model have failed" in run.result["detail"]


def test_a_call_is_a_step_even_if_it_is_not_reported(project):
    code = "for number in range(8):\n    with trial.model_call():\n        trial.run(f'echo {number}')"
    run = project.play(code, "L1", "--archeval-max-steps=3")
    assert (len(run.events("command")), run.result["ending"]) == (3, "the limit on steps was reached")


REPORTING = """
while True:
    with trial.model_call():
        pass
    trial.report(Message(model={!r}, usage=Usage(input_tokens=100_000, output_tokens=1000)))
"""


@pytest.mark.parametrize("model", ["openai/gpt-5.5", "gpt-5.5"])
def test_a_reported_model_is_priced_and_meets_the_limit_on_cost(project, model):
    result = project.play(REPORTING.format(model), "L1", "--archeval-max-cost=1").result
    assert (result["usage"]["steps"], result["ending"]) == (2, "the limit on cost was reached")
    assert result["usage"]["cost"] == pytest.approx(2 * (100_000 * 5e-6 + 1000 * 30e-6))


def test_one_dear_step_brings_no_warning_while_most_of_the_budget_is_left(project):
    code = """
for cost, is_warned in ((1.2, False), (1.0, False), (1.0, False), (0.5, True)):
    trial.report(Message(usage=Usage(cost=cost)))
    assert ("submit" in trial.budget_note()) == is_warned
"""
    assert project.play(code).result["usage"]["cost"] == pytest.approx(3.7)


def test_a_limit_that_cannot_be_kept_is_said_to_be_so(project, caplog):
    result = project.play(REPORTING.format("a-model-of-my-own"), "L1", "--archeval-max-steps=2").result
    assert result["usage"]["cost"] is None
    assert "the price of a-model-of-my-own is unknown" in caplog.text
