"""The one path of every call of a model: options, reasoning, failures, deadlines, back-off and prices."""

import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from itertools import chain, count, repeat
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_archeval import ProviderError
from pytest_archeval.agents.builtin import BUILT_IN, AgentRequest
from pytest_archeval.agents.llm import Unanswerable, check_model, complete
from pytest_archeval.gateway import calls, upstream
from pytest_archeval.gateway.failures import AccountUnusable, Outage, RateLimit, Rejected, classify
from pytest_archeval.gateway.litellm_library import load_litellm, model_facts
from pytest_archeval.gateway.model import Model
from pytest_archeval.gateway.prices import Tokens, bill
from pytest_archeval.gateway.providers import PROVIDERS
from pytest_archeval.schema.errors import BadInput
from tests import clock, model_rules
from tests.model_server import CACHED, INPUT, KEY, OUTPUT, Fail, Raw, Request, Say
from tests.system import eventually

HELLO = [{"role": "user", "content": "Hello"}]
CHAT, RESPONSES, CLAUDE, GEMINI = MODELS = [
    *("openai/my-model", "openai/gpt-5.4", "anthropic/claude-opus-4-8", "gemini/gemini-3.1-pro-preview")
]
OTHER = "deepseek/deepseek-chat"
ADAPTIVE = {"type": "adaptive", "display": "summarized"}


@pytest.fixture
def slow_lines(monkeypatch):
    """For the gateway, ten seconds pass from each piece of a reply to the next."""
    monkeypatch.setattr(upstream, "time", SimpleNamespace(monotonic=count(step=10).__next__))


def chunk(delta=None, **more):
    return {"choices": [{"index": 0, "delta": delta or {}, **more}]}


def keep_alive(text):
    return (time.sleep(0.05) or text for _ in repeat(None))


@pytest.mark.parametrize(
    ("model", "sent"),
    [
        (RESPONSES, {"reasoning": {"effort": "high", "summary": "auto", "context": "all_turns"}, "store": False}),
        ("openai/gpt-5-mini,effort=low,max_tokens=900", {"reasoning": {"effort": "low", "summary": "auto"}}),
        (f"{RESPONSES},effort=none,temperature=0", {"reasoning": {"effort": "none"}, "temperature": 0}),
        (f"{RESPONSES},api=chat,max_tokens=9", {"reasoning_effort": "high", "max_completion_tokens": 9}),
        ("openai/responses/my-model", {"model": "my-model", "input": HELLO, "reasoning": None}),
        ("openai/gpt-4.1", {"messages": HELLO, "reasoning_effort": None, "stream": True}),
        (f"{CHAT},effort=high,temperature=0.2", {"reasoning_effort": "high", "temperature": 0.2, "stream": True}),
        (f"{CHAT},body.top_k=20,body.chat_template_kwargs.think=false", {"chat_template_kwargs": {"think": False}}),
        (f'{CHAT},body.stop=["a","b"],body.stream=false', {"stop": ["a", "b"], "stream_options": None}),
        (CLAUDE, {"thinking": ADAPTIVE, "output_config": {"effort": "high"}, "stream": True}),
        (f"{CLAUDE},effort=default", {"thinking": None, "output_config": None}),
        ("anthropic/claude-haiku-4-5,max_tokens=8000", {"thinking": {"type": "enabled", "budget_tokens": 6000}}),
        (GEMINI, {"generationConfig": {"thinkingConfig": {"includeThoughts": True, "thinkingLevel": "HIGH"}}}),
        ("gemini/gemini-2.5-flash,effort=none", {"generationConfig": {"thinkingConfig": {"thinkingBudget": 0}}}),
    ],
)
def test_a_model_reasons_unless_told_otherwise_and_its_options_reach_the_server(models, model, sent):
    assert complete(model, HELLO).message.text == "Done."
    (request,) = models.requests
    assert {name: request.body.get(name) for name in sent} == sent


def test_a_secret_header_comes_from_a_variable_and_is_neither_recorded_nor_quoted(models, monkeypatch):
    monkeypatch.setenv("GATE", "Bearer gate-pass-1234")
    model = f"{CHAT},header.X-Team=architects,header.X-Auth=env:GATE"
    models.script = [Fail(400, "gate-pass-1234 has expired")]
    with pytest.raises(ProviderError, match=r"\[redacted\] has expired"):
        complete(model, HELLO)
    headers = models.requests[0].headers
    assert (headers["x-team"], headers["x-auth"]) == ("architects", "Bearer gate-pass-1234")
    assert Model.parse(model).describe()["header.X-Auth"] == "env:GATE"


@pytest.mark.parametrize(
    ("agent", "argument", "remedy"),
    [
        ("gpt", "m,efort=high", "did you mean `effort`"),
        ("gpt", "m,effort=great", "'low', 'medium', 'high'"),
        ("gpt", "m,high", "as name=value"),
        ("gpt", "m,temperature=nan", "temperature=nan"),
        ("gpt", "m,effort=low,effort=high", "given twice"),
        ("gpt", "m,system=absent.md", "cannot be read"),
        ("gpt", "m,header.Authorization=Bearer abc", "env:VARIABLE"),
        ("gpt", "m,header.X-Key=env:ABSENT", "set ABSENT"),
        ("gpt", "m,header=x", "header.NAME=VALUE"),
        ("gpt", "m,body.model=dearer", "would replace"),
        ("gpt", "gpt-4.1,effort=high", "does not reason"),
        ("gpt", "gpt-5-mini,effort=xhigh", "has no effort `xhigh`"),
        ("gpt", "temperature=0.2", "add effort=none"),
        ("claude", "temperature=0.2", "takes neither"),
        ("claude", "api=chat", "choice of `api`"),
        ("codex", "temperature=0.2", "no option `temperature`"),
        ("claude-code", "claude-opus-4-8,effort=minimal", "its lowest is `low`"),
        ("mini", "azure/mine", "AZURE_API_BASE is not set"),
    ],
)
def test_bad_options_are_refused_by_a_check_that_calls_nothing(models, monkeypatch, agent, argument, remedy):
    for provider in PROVIDERS.values():
        monkeypatch.delenv(provider.url_variables[0])
    monkeypatch.delenv("AZURE_API_BASE", raising=False)
    with pytest.raises(BadInput) as refusal:
        BUILT_IN[agent].check(AgentRequest(argument))
    assert remedy in str(refusal.value)


WORDS = ["m", "openai/", ",", "=", ".", "effort", "high", "body", "header", "temperature", "1", "env:", "{", " ", "é"]


@given(st.lists(st.sampled_from(WORDS)).map("".join))
def test_any_text_is_a_model_or_is_refused(text):
    try:
        model = Model.parse(text)
    except BadInput:
        return
    assert "," not in model.id and all(isinstance(value, str) for value in model.describe().values())
    json.dumps(model.with_own_fields({"messages": []}))


@pytest.mark.parametrize(
    ("first", "paths"),
    [
        (Fail(404, "Not Found"), ["/v1/responses", "/v1/chat/completions"]),
        (Fail(400, "Your organization must be verified to generate reasoning summaries"), ["/v1/responses"] * 2),
    ],
)
def test_what_we_chose_and_the_server_lacks_is_done_without(models, first, paths):
    models.script = lambda request: first if "summary" in request.text else "Done."
    assert complete(RESPONSES, HELLO).message.text == "Done."
    assert [request.path for request in models.requests] == paths


@pytest.mark.parametrize(
    ("model", "failure"),
    [
        (CHAT, Raw.events(chunk(finish_reason="error", error={"code": 502, "message": "Provider disconnected"}))),
        (CHAT, Raw([json.dumps({"choices": [{"finish_reason": "error", "message": {}}]})], "application/json")),
        (CHAT, Raw(["<html>Bad gateway</html>"], "text/html")),
        (RESPONSES, Raw.events({"type": "error", "code": "rate_limit_exceeded", "message": "Try again in 20ms."})),
        (RESPONSES, Fail(200)),
        (CLAUDE, Raw.events({"type": "error", "error": {"type": "overloaded_error"}})),
        (GEMINI, Raw(['{"error": {"code": 429, "details": [{"retryDelay": "0.02s"}]}}'], "application/json", 429)),
        (OTHER, Raw.events(chunk(finish_reason="error", error={"code": 502, "message": "Provider disconnected"}))),
        (OTHER, Raw.events(chunk({"content": "Half a"}))),
        (OTHER, Fail(503)),
    ],
)
def test_a_failure_is_retried_whatever_its_status_says(models, other_provider, model, failure):
    replies = ["Back again.", failure]
    models.script = lambda request: replies.pop()
    assert complete(model, HELLO).message.text == "Back again."


@pytest.mark.parametrize(
    ("status", "error", "kind"),
    [
        (429, {"code": "insufficient_quota"}, AccountUnusable),
        (None, {"type": "insufficient_quota"}, AccountUnusable),
        (400, {"message": "Your credit balance is too low to access the Anthropic API."}, AccountUnusable),
        (400, {"message": "API key not valid. Please pass a valid API key."}, AccountUnusable),
        (402, {}, AccountUnusable),
        (429, {"message": "You exceeded your current quota, please check your plan and billing details."}, RateLimit),
        (429, {"message": "This request would exceed the maximum number of tokens per minute."}, RateLimit),
        (400, {"message": "Invalid value: 'insufficient_quota. API key not valid'"}, Rejected),
        (None, {"code": "context_length_exceeded"}, Unanswerable),
        (429, {"message": "Request too large for gpt-5.5 on tokens per min (TPM): Limit 30000"}, Rejected),
        (529, {}, Outage),
    ],
)
def test_an_error_is_known_by_its_cause_and_not_by_what_it_quotes(status, error, kind):
    assert type(classify("m", status, json.dumps({"error": error}))) is kind


@pytest.mark.parametrize(
    ("text", "headers", "seconds"),
    [
        ("", {"retry-after": "7"}, 7),
        ("", {"retry-after": "7", "retry-after-ms": "6500"}, 6.5),
        ("", {"retry-after": formatdate(0, usegmt=True)}, 0),
        ("Please try again in 1m30.5s.", {}, 90.5),
        ("Please try again in 250ms.", {"retry-after": "soon"}, 0.25),
        ('{"retryDelay": "37s"}', {}, 37),
        ("", {"retry-after": "nan"}, None),
    ],
)
def test_the_delay_is_read_wherever_a_provider_puts_it(text, headers, seconds):
    assert classify("m", 429, text, headers).delay == seconds


def test_a_rate_limit_spends_no_retry(models, monkeypatch):
    monkeypatch.setenv("ARCHEVAL_RETRIES", "1")
    models.script = lambda request: Fail(429, retry_after="0.01") if len(models.requests) <= 9 else "At last."
    assert complete(CHAT, HELLO).message.text == "At last."


def test_many_threads_all_get_through_a_narrow_rate_limit(models, monkeypatch):
    def script(request):
        # All have asked before any is served, so that even on a slow machine they meet the limit.
        if request in models.requests[:24]:
            everyone.wait()
        elif not served or request.time >= served[-1] + 0.03:
            served.append(request.time)
            return "Done."
        return Fail(429, retry_after="0.03")

    monkeypatch.setenv("ARCHEVAL_RETRIES", "0")
    everyone, served, models.script = threading.Barrier(24, timeout=300), [], script
    with ThreadPoolExecutor(24) as threads:
        texts = list(threads.map(lambda _: complete(CHAT, HELLO).message.text, range(24)))
    assert texts == ["Done."] * 24
    assert len(models.requests) >= 48


def test_a_rate_limit_that_one_process_meets_holds_back_another(models, tmp_path, monkeypatch):
    def script(request):
        asked_at.append(time.time())
        return Fail(429, retry_after="2") if len(asked_at) == 1 else "Done."

    def is_noted():
        return any(path.stat().st_mtime >= asked_at[0] + 2 for path in tmp_path.glob("back-off/*.resume"))

    monkeypatch.setenv("ARCHEVAL_CACHE", str(tmp_path))
    asked_at, models.script = [], script
    code = f"from pytest_archeval.agents.llm import complete; complete({CHAT!r}, {HELLO!r})"
    with subprocess.Popen([sys.executable, "-c", code]):
        assert eventually(is_noted)
        complete(CHAT, HELLO)
    limited, *later = asked_at
    assert len(later) == 2 and min(later) >= limited + 2


def test_a_quota_that_returns_tomorrow_is_not_waited_for(models):
    models.script = [Fail(429, retry_after="40000")]
    with pytest.raises(AccountUnusable, match="no call gets through"):
        complete(CHAT, HELLO)


@pytest.mark.parametrize(
    ("model", "reply"),
    [
        (CHAT, Raw(keep_alive("\n"), "application/json")),
        (CHAT, Raw(keep_alive(": processing\n\n"))),
        (CHAT, Raw(keep_alive(f"data: {json.dumps(chunk())}\n\n"))),
        (CLAUDE, Raw(keep_alive('data: {"type": "ping"}\n\n'))),
    ],
)
def test_a_server_that_only_keeps_the_line_alive_meets_a_deadline(models, monkeypatch, slow_lines, model, reply):
    monkeypatch.setenv("ARCHEVAL_RETRIES", "0")
    monkeypatch.setattr(calls, "SECONDS_WITHOUT_A_TRIAL", 120)
    models.script = [reply]
    with pytest.raises(ProviderError, match=r"from the model (for|in) 120 s"):
        complete(model, HELLO)


def test_so_does_one_that_is_called_through_litellm(models, other_provider, monkeypatch):
    monkeypatch.setenv("ARCHEVAL_RETRIES", "0")
    monkeypatch.setattr(calls, "SECONDS_WITHOUT_A_TRIAL", 0.5)
    models.script = [Raw(keep_alive("\n"))]
    with pytest.raises(ProviderError, match=r"0\.5 s"):
        complete(OTHER, HELLO)


def test_a_model_that_never_stops_writing_uses_up_its_own_time_and_is_asked_once(
    project, models, stopped_clock, slow_lines
):
    def script(request):
        clock.advance(121)
        return Raw(keep_alive(f"data: {json.dumps(chunk({'content': 'and so on '}))}\n\n"))

    models.script = script
    project.challenge()
    result = project.run("--agent=gpt:gpt-4.1", "--setting=L1", "--archeval-max-minutes=2").result
    assert (result["ending"], len(models.requests)) == ("the time limit was reached", 1)
    assert result["usage"]["output_tokens"] > 0 and result["usage"]["cost"] is None


def test_a_reply_without_counts_is_estimated_and_not_free(models):
    models.script = [Raw.events(chunk({"content": "four" * 100}, finish_reason="stop"))]
    usage = complete("openai/gpt-4.1", HELLO).message.usage
    assert (usage.output_tokens, usage.cost) == (101, None)


def test_halves_of_an_emoji_are_joined_and_a_lone_one_is_replaced(models):
    pieces = (chunk({"content": text}) for text in ("\ud83d", "\ude00 \ud83d"))
    models.script = [Raw.events(*chain(pieces, [chunk(finish_reason="stop")]))]
    assert complete(CHAT, [{"role": "user", "content": "\udc00"}]).message.text == "😀 \ufffd"


@pytest.mark.parametrize("model", [CHAT, OTHER])
def test_a_key_where_a_message_is_cut_leaves_no_beginning(models, other_provider, model):
    for padding in range(880, 1000, 7):
        models.script = [Fail(400, "." * padding + KEY)]
        with pytest.raises(ProviderError) as failure:
            complete(model, HELLO)
        assert KEY[:4] not in str(failure.value)


@pytest.mark.parametrize("model", [CHAT, CLAUDE, GEMINI, OTHER])
def test_litellms_options_and_response_still_serve_an_agent_with_tools(models, other_provider, model):
    models.script = [Say("Look.", [("look", {"at": "notes"})])]
    tool = {"name": "look", "description": "Look at something.", "parameters": {"type": "object"}}
    check_model(model)
    reply = complete(model, HELLO, tools=[{"type": "function", "function": tool}])
    (call,) = reply.response.choices[0].message.tool_calls
    assert (reply.message.text, json.loads(call.function.arguments)) == ("Look.", {"at": "notes"})
    assert reply.message.usage == bill(model, Tokens(INPUT, OUTPUT, CACHED))
    assert complete(model, HELLO).response.choices[0].message.content == "Look."


def test_a_models_options_also_hold_beside_litellms(models):
    complete(f"{CHAT},temperature=0.2,body.top_k=20,header.X-Team=architects", HELLO, seed=7)
    (request,) = models.requests
    assert [request.body[name] for name in ("temperature", "top_k", "seed")] == [0.2, 20, 7]
    assert request.headers["x-team"] == "architects"


def test_litellm_keeps_its_list_of_models_where_and_as_we_read_it(models):
    remedy = "litellm has changed: see gateway/litellm_library.py"
    for provider in PROVIDERS.values():
        facts = model_facts(provider.model(None))
        assert {"input_cost_per_token", "supports_reasoning", "max_output_tokens"} <= facts.keys(), remedy
        listed = load_litellm().get_model_info(provider.model(None))
        assert facts["output_cost_per_token"] == listed["output_cost_per_token"], remedy
    assert model_facts(CLAUDE).get("supports_adaptive_thinking"), remedy
    assert "all_turns" in model_facts(RESPONSES).get("reasoning_contexts", ()), remedy


def test_mini_swe_agent_is_imported_quietly_and_shows_a_result_as_our_prompt_says():
    code = """
import sys
from pytest_archeval.agents.mini_library import BASH, OBSERVATION
shown = OBSERVATION.render(output={"output": "Q" * 12_000, "returncode": 0, "exception_info": ""})
print(BASH["name"], BASH["parameters"]["required"], shown.count("Q"), "litellm" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    remedy = "mini-swe-agent has changed: see agents/mini_library.py"
    assert done.stdout + done.stderr == "bash ['command'] 10000 False\n", remedy


CALL = {"type": "function_call", "call_id": "c", "name": "bash", "arguments": "{}"}
ANSWERED = [CALL, {"type": "function_call_output", "call_id": "c", "output": ""}]
UNSIGNED = {"role": "assistant", "content": [{"type": "thinking", "thinking": "", "signature": ""}]}


@pytest.mark.parametrize(
    ("path", "body", "problem"),
    [
        ("/v1/chat/completions", {"model": "gpt-4.1", "messages": HELLO, "top_k": 1}, "top_k is unknown"),
        ("/v1/chat/completions", {"model": "m", "messages": [{"role": "tool", "content": ""}]}, "is missing"),
        ("/v1/responses", {"model": "gpt-5", "input": HELLO, "reasoning": {"effort": "great"}}, "effort is not one"),
        ("/v1/responses", {"model": "gpt-5", "input": [CALL]}, "do not match"),
        ("/v1/responses", {"model": "gpt-5", "input": ANSWERED}, "without its required reasoning"),
        ("/v1/messages", {"model": "m", "messages": HELLO}, "max_tokens is missing"),
        ("/v1/messages", {"model": "m", "max_tokens": 1, "messages": [UNSIGNED]}, "invalid signature"),
        ("/v1beta/models/m", {"contents": [], "generationConfig": {"effort": 1}}, "Extra inputs"),
    ],
)
def test_the_scripted_server_refuses_what_the_services_refuse(path, body, problem):
    assert problem in model_rules.violation(Request(path, {"anthropic-version": "1"}, body), reasoned={"c"})
