"""A scripted model server on loopback. It speaks the APIs of OpenAI, Anthropic and Google, and tests plumbing only.

It refuses what `model_rules.py` says that the real services refuse.
"""

import json
import os
import re
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests import model_rules
from tests.model_rules import SIGNATURE

KEY = "made-up-key-5f1c9a7e20d4"
INPUT, CACHED, OUTPUT = 1000, 400, 50
"""The usage of every reply. The input includes the cached tokens."""
_INHERITED = re.compile(r"OPENAI|ANTHROPIC|CLAUDE|GEMINI|GOOGLE|CODEX|LITELLM|MSWEA|_API_KEY|_PROXY$", re.IGNORECASE)


@dataclass
class Say:
    """One reply of the model. A call is (tool name, arguments)."""

    text: str = ""
    calls: list = field(default_factory=list)
    reasoning: str = ""
    seconds: float = 0
    gate: threading.Event | None = None
    """A stream pauses after its first event until this is set."""
    ending: str = "finished"
    """Or "length" or "refusal"."""


@dataclass
class Raw:
    """A reply that is written piece by piece, as it stands. The pieces may never end."""

    pieces: Iterable[str]
    kind: str = "text/event-stream"
    status: int = 200

    @classmethod
    def events(cls, *events):
        return cls([_event(event) for event in events])


@dataclass
class Fail:
    """An HTTP error. With status 200, a stream that breaks off after its first event."""

    status: int
    message: str = "scripted failure"
    code: str = "scripted"
    retry_after: str | None = "0"


def bash(command, text="Next step.", reasoning=""):
    """A call of mini-swe-agent's tool."""
    return Say(text, [("bash", {"command": command})], reasoning)


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    time: float = field(default_factory=time.monotonic)

    @property
    def items(self):
        """The conversation, in any API."""
        return self.body.get("messages") or self.body.get("contents") or self.body.get("input") or []

    @property
    def turn(self):
        """How many replies of the model the conversation holds, so one script serves many trials at once."""
        own = [
            item.get("role") in ("assistant", "model") or item.get("type", "").endswith(("_call", "reasoning"))
            for item in self.items
            if isinstance(item, dict)
        ]
        return sum(now and not before for before, now in zip([False, *own], own, strict=False))

    @property
    def text(self):
        return json.dumps(self.body)


class ModelServer(ThreadingHTTPServer):
    """`script` is a list with a Say, Fail, Raw or str for each turn, whose last repeats, or a function of a Request."""

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, script=("Done.",), strict=True):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.strict = strict
        self.requests = []
        self.violations = []
        """Why it refused requests."""
        self.reasoned = set()
        """The ids of the tool calls that came with reasoning."""
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def variables(self):
        """What points every provider at this server."""
        urls = {"OPENAI_BASE_URL": f"{self.url}/v1", "ANTHROPIC_BASE_URL": self.url, "GOOGLE_GEMINI_BASE_URL": self.url}
        return urls | dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"), KEY)

    def reply(self, request):
        self.requests.append(request)
        if self.strict and KEY not in str(request.headers):
            return Fail(401, "Incorrect API key provided", "invalid_api_key")
        violation = self.strict and model_rules.violation(request, self.reasoned)
        if violation:
            self.violations.append(violation)
            return Fail(400, violation, "invalid_request_error")
        step = self.script(request) if callable(self.script) else self.script[min(request.turn, len(self.script) - 1)]
        return Say(step) if isinstance(step, str) else step

    def handle_error(self, *_):
        """A client may hang up."""


def inherited_variables():
    """Those of this process that could lead to a real provider."""
    return [name for name in os.environ if _INHERITED.search(name)]


@pytest.fixture
def models(monkeypatch):
    """A running server at which all providers point, with a made-up key. Set its `script`."""
    for name in inherited_variables():
        monkeypatch.delenv(name)
    model_rules.load_sdks()
    with ModelServer() as server:
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        yield server
    assert not server.violations


@pytest.fixture
def other_provider(models, monkeypatch):
    """DeepSeek, which is called through litellm, points at the server too."""
    monkeypatch.setenv("DEEPSEEK_API_BASE", f"{models.url}/v1")
    monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        route = next((route for suffix, route in _ROUTES.items() if re.fullmatch(suffix, self.path)), None)
        step = self.server.reply(request) if route else Fail(404, f"no route {self.path}")
        if isinstance(step, Fail) and step.status != 200:
            error = {"message": step.message, "type": step.code, "code": step.code}
            text = json.dumps({"type": "error", "error": error})
            return self._send(step.status, "application/json", [text], retry_after=step.retry_after)
        if isinstance(step, Raw):
            return self._send_raw(step)
        say = step if isinstance(step, Say) else Say("Never finished.")
        time.sleep(say.seconds)
        calls = [(f"call_{request.turn}_{n}", name, arguments) for n, (name, arguments) in enumerate(say.calls)]
        self.server.reasoned.update(id for id, _, _ in calls if say.reasoning)
        whole, events = route(say, calls, body, f"reply_{len(self.server.requests)}")
        if not (body.get("stream") or "alt=sse" in self.path):
            return self._send(200, "application/json", [json.dumps(whole)])
        lines = [_event(event) for event in events] + ["data: [DONE]\n\n"] * (route is _chat)
        return self._send(200, "text/event-stream", lines if step is say else lines[:1], say.gate)

    def _send(self, status, kind, parts, gate=None, retry_after="0"):
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len("".join(parts))))
        if retry_after is not None:
            self.send_header("retry-after", retry_after)
        self.end_headers()
        for part in parts:
            self.wfile.write(part.encode())
            assert not gate or gate.wait(60)

    def _send_raw(self, raw):
        self.send_response(raw.status)
        self.send_header("content-type", raw.kind)
        self.send_header("connection", "close")
        self.end_headers()
        for piece in raw.pieces:
            self.wfile.write(piece.encode())

    def log_message(self, *_):
        pass


def _event(event):
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _chat(say, calls, body, name):
    tools = [
        {"index": n, "id": id, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
        for n, (id, tool, arguments) in enumerate(calls)
    ]
    message = {"role": "assistant", "content": say.text, "reasoning_content": say.reasoning or None}
    reason = {"length": "length", "refusal": "content_filter"}.get(say.ending, "tool_calls" if calls else "stop")
    finish = {"index": 0, "finish_reason": reason}
    usage = {"prompt_tokens": INPUT, "completion_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
    usage["prompt_tokens_details"] = {"cached_tokens": CACHED}
    head = {"id": name, "created": 0, "model": body["model"]}
    deltas = [message | {"content": ""}, *({"content": half} for half in _halves(say.text))]
    for tool in tools:
        first, second = _halves(tool["function"]["arguments"])
        deltas.append({"tool_calls": [tool | {"function": tool["function"] | {"arguments": first}}]})
        deltas.append({"tool_calls": [{"index": tool["index"], "function": {"arguments": second}}]})
    chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks.append({"choices": [finish | {"delta": {}}]})
    if (body.get("stream_options") or {}).get("include_usage"):
        chunks.append({"choices": [], "usage": usage})
    choice = finish | {"message": message | {"tool_calls": tools or None}}
    whole = head | {"object": "chat.completion", "choices": [choice], "usage": usage}
    return whole, [head | {"object": "chat.completion.chunk"} | chunk for chunk in chunks]


def _responses(say, calls, body, name):
    reasoning = {"type": "reasoning", "summary": [{"type": "summary_text", "text": say.reasoning}]}
    if "reasoning.encrypted_content" in (body.get("include") or []):
        reasoning["encrypted_content"] = SIGNATURE
    items = [reasoning] * bool(say.reasoning)
    text = {"type": "output_text", "text": say.text, "annotations": []}
    if say.ending == "refusal":
        text = {"type": "refusal", "refusal": say.text}
    items += [{"type": "message", "role": "assistant", "status": "completed", "content": [text]}] * bool(say.text)
    for id, tool, arguments in calls:
        namespace, _, tool = tool.rpartition(".")
        call = {"call_id": id, "name": tool} | ({"namespace": namespace} if namespace else {})
        if isinstance(arguments, str):
            items.append(call | {"type": "custom_tool_call", "input": arguments})
        else:
            items.append(call | {"type": "function_call", "arguments": json.dumps(arguments)})
    items = [item | {"id": f"{name}_{n}"} for n, item in enumerate(items)]
    usage = {"input_tokens": INPUT, "output_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
    usage |= {"input_tokens_details": {"cached_tokens": CACHED}, "output_tokens_details": {"reasoning_tokens": 0}}
    head = {"id": name, "object": "response", "created_at": 0, "model": body["model"]}
    whole = head | {"status": "completed", "output": items, "usage": usage}
    if say.ending == "length":
        whole |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    return whole, [
        {"type": "response.created", "response": head | {"status": "in_progress", "output": []}},
        *({"type": "response.output_item.done", "output_index": n, "item": item} for n, item in enumerate(items)),
        {"type": f"response.{whole['status']}", "response": whole},
    ]


def _messages(say, calls, body, name):
    blocks = [{"type": "thinking", "thinking": say.reasoning, "signature": SIGNATURE}] * bool(say.reasoning)
    blocks += [{"type": "text", "text": say.text}] * bool(say.text)
    blocks += [{"type": "tool_use", "id": id, "name": tool, "input": arguments} for id, tool, arguments in calls]
    usage = {"input_tokens": INPUT - CACHED, "cache_read_input_tokens": CACHED, "cache_creation_input_tokens": 0}
    head = {"id": name, "type": "message", "role": "assistant", "model": body["model"]}
    reason = {"length": "max_tokens", "refusal": "refusal"}.get(say.ending, "tool_use" if calls else "end_turn")
    stop = {"stop_reason": reason, "stop_sequence": None}
    events = [{"type": "message_start", "message": head | {"content": [], "usage": usage | {"output_tokens": 1}}}]
    for index, block in enumerate(blocks):
        if (kind := block["type"]) == "tool_use":
            empty = {"input": {}}
            deltas = [
                {"type": "input_json_delta", "partial_json": half} for half in _halves(json.dumps(block["input"]))
            ]
        else:
            empty, deltas = {kind: ""}, [{"type": f"{kind}_delta", kind: half} for half in _halves(block[kind])]
        if kind == "thinking":
            empty["signature"] = ""
            deltas.append({"type": "signature_delta", "signature": SIGNATURE})
        events.append({"type": "content_block_start", "index": index, "content_block": block | empty})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events += [{"type": "message_delta", "delta": stop, "usage": {"output_tokens": OUTPUT}}, {"type": "message_stop"}]
    return head | stop | {"content": blocks, "usage": usage | {"output_tokens": OUTPUT}}, events


def _gemini(say, calls, body, name):
    parts = [{"text": say.reasoning, "thought": True}] * bool(say.reasoning)
    parts += [{"text": half} for half in _halves(say.text) if half]
    for n, (_, tool, arguments) in enumerate(calls):
        signature = {} if n else {"thoughtSignature": SIGNATURE}
        parts.append({"functionCall": {"name": tool, "args": arguments}, **signature})
    reason = {"length": "MAX_TOKENS", "refusal": "SAFETY"}.get(say.ending, "STOP")
    usage = {"promptTokenCount": INPUT, "cachedContentTokenCount": CACHED, "totalTokenCount": INPUT + OUTPUT}
    usage |= {"candidatesTokenCount": OUTPUT - 10, "thoughtsTokenCount": 10}

    def chunk(parts, **end):
        candidate = {"index": 0, "content": {"role": "model", "parts": parts}, **end}
        return {"responseId": name, "candidates": [candidate]} | ({"usageMetadata": usage} if end else {})

    events = [*(chunk([part]) for part in parts[:-1]), chunk(parts[-1:], finishReason=reason)]
    return chunk(parts, finishReason=reason), events


_ROUTES = {
    "/v1/chat/completions": _chat,
    "/v1/responses": _responses,
    r"/v1/messages(\?beta=true)?": _messages,
    r"/v1beta/models/[^/]+:(generateContent|streamGenerateContent\?alt=sse)": _gemini,
}
