"""What the providers' services refuse: whatever their official SDKs' types do not allow, and their documented rules.

The rules come from the providers' documentation and error messages. They have not been checked against a service.
"""

import json
import re
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from types import NoneType, UnionType
from typing import Annotated, Literal, NotRequired, Required, Union, get_args, get_origin

from pydantic import ValidationError
from typing_extensions import get_type_hints, is_typeddict

SIGNATURE = "c2lnbmVkIHJlYXNvbmluZw=="
"""What the scripted server signs or encrypts all reasoning as."""
_SDK_TYPES = {
    "/v1/chat/completions": "openai.types.chat.completion_create_params.CompletionCreateParams",
    "/v1/responses": "openai.types.responses.response_create_params.ResponseCreateParams",
    "/v1/messages": "anthropic.types.message_create_params.MessageCreateParams",
    "/v1/messages?beta=true": "anthropic.types.beta.message_create_params.MessageCreateParams",
}
_OPENAIS_OWN = re.compile(r"gpt-|o\d")
_OPENAI_REASONS = re.compile(r"gpt-[5-9]|o\d")
_OPENAI_NEEDS_RESPONSES = re.compile(r"gpt-(5\.[4-9]|[6-9])")
_CLAUDE_WITH_A_BUDGET = re.compile(r"claude-\w+-4-5")
_CLAUDE_WITHOUT_SAMPLING = re.compile(r"claude-\w+-(4-[7-9]|[5-9])")


class Violation(Exception):
    pass


def load_sdks():
    """They take seconds to import, which must not count as a reply's."""
    for path in _SDK_TYPES:
        _sdk_type(path)
    import_module("google.genai.types")


def violation(request, reasoned):
    """Why a service would refuse the request, or None. `reasoned` has the ids of calls that came with reasoning."""
    try:
        require(not re.search("[\ud800-\udfff]", json.dumps(request.body, ensure_ascii=False)), "a lone surrogate")
        if request.path.startswith("/v1/chat"):
            _chat(request)
        elif request.path.startswith("/v1/responses"):
            _responses(request, reasoned)
        elif request.path.startswith("/v1/messages"):
            _messages(request, reasoned)
        else:
            _gemini(request)
    except Violation as found:
        return f"{request.path}: {found}"
    return None


def require(condition, problem):
    if not condition:
        raise Violation(problem)


def _chat(request):
    body = request.body
    # A server of the user's own has fields of its own.
    _check_type(body, _sdk_type(request.path), "request", closed=bool(_OPENAIS_OWN.match(body.get("model", ""))))
    require(body.get("stream") or "stream_options" not in body, "stream_options without stream")
    if _OPENAI_REASONS.match(body["model"]):
        require("max_tokens" not in body, "max_tokens is not supported: use max_completion_tokens")
    _openai_effort(body, body.get("reasoning_effort"))
    if _OPENAI_NEEDS_RESPONSES.match(body["model"]) and body.get("tools"):
        require(body.get("reasoning_effort") in (None, "none"), "tools with reasoning need /v1/responses")
    waiting = set()
    for message in body["messages"]:
        if message["role"] == "tool":
            require(message["tool_call_id"] in waiting, "a tool's message answers no call")
            waiting.remove(message["tool_call_id"])
        else:
            require(not waiting, "a tool call has no answer")
            waiting = {call["id"] for call in message.get("tool_calls") or []}
    require(not waiting, "a tool call has no answer")


def _responses(request, reasoned):
    body = request.body
    if "codex" not in request.headers.get("user-agent", ""):  # Codex has fields that OpenAI does not publish.
        _check_type(body, _sdk_type(request.path), "request")
    _openai_effort(body, (body.get("reasoning") or {}).get("effort"))
    items = body["input"] if isinstance(body["input"], list) else []
    asked = [item["call_id"] for item in items if item.get("type", "").endswith("_call")]
    answered = [item["call_id"] for item in items if item.get("type", "").endswith("_call_output")]
    require(sorted(asked) == sorted(answered), "the calls and their outputs do not match")
    has_reasoning = False
    for item in items:
        kind = item.get("type", "")
        if kind == "reasoning":
            is_known = body.get("store") is not False or item.get("encrypted_content") == SIGNATURE
            require(is_known, "a reasoning item is not found, because items are not stored")
            has_reasoning = True
        elif kind.endswith("_call") and item["call_id"] in reasoned:
            require(has_reasoning, "a call was provided without its required reasoning item")
        elif kind.endswith("_call_output"):
            has_reasoning = False


def _openai_effort(body, effort):
    if _OPENAI_REASONS.match(body["model"]):
        samples = body.get("temperature") not in (None, 1) or "top_p" in body
        require(effort in (None, "none") or not samples, "temperature and top_p are not supported with reasoning")
    elif _OPENAIS_OWN.match(body["model"]):
        require(effort is None, "this model does not support an effort")


def _messages(request, reasoned):
    body = request.body
    require("anthropic-version" in request.headers, "the header anthropic-version is required")
    # The SDK has dropped the sampling fields, which older models still take.
    sampling = body.keys() & {"temperature", "top_p", "top_k"}
    require(not (sampling and _CLAUDE_WITHOUT_SAMPLING.match(body["model"])), f"{sampling} is not supported")
    _check_type({name: body[name] for name in body.keys() - sampling}, _sdk_type(request.path), "request")
    require(request.text.count('"cache_control"') <= 4, "at most 4 blocks may have cache_control")
    thinking = body.get("thinking", {})
    if thinking.get("type") == "enabled":
        require(not _CLAUDE_WITHOUT_SAMPLING.match(body["model"]), "this model takes only adaptive thinking")
        require(1024 <= thinking["budget_tokens"] < body["max_tokens"], "budget_tokens is out of range")
        require(body.get("temperature", 1) == 1, "temperature may only be 1 with thinking")
    if thinking.get("type") == "adaptive":
        require(not _CLAUDE_WITH_A_BUDGET.match(body["model"]), "this model has no adaptive thinking")
    waiting = set()
    for message in body["messages"]:
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        require(blocks and all(block["text"].strip() for block in blocks if block["type"] == "text"), "blank content")
        answered = {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"}
        require(answered == waiting, "each tool_use needs its tool_result in the next message")
        waiting = {block["id"] for block in blocks if block["type"] == "tool_use"}
        signatures = [block["signature"] for block in blocks if block["type"] == "thinking"]
        require(set(signatures) <= {SIGNATURE}, "invalid signature in a thinking block")
        require(signatures or not waiting & reasoned, "a thinking block was removed")
    require(not waiting, "each tool_use needs its tool_result in the next message")


def _gemini(request):
    from google.genai import types

    body = request.body
    kinds = {"contents": types.Content, "systemInstruction": types.Content, "tools": types.Tool}
    kinds |= {"generationConfig": types.GenerationConfig, "toolConfig": types.ToolConfig}
    kinds |= {"safetySettings": types.SafetySetting}
    for name, value in body.items():
        require(name in kinds, f"unknown field {name}")
        for each in value if isinstance(value, list) else [value]:
            try:
                kinds[name].model_validate_json(json.dumps(each))
            except ValidationError as error:
                raise Violation(str(error)) from None
    is_older = "/gemini-2" in request.path
    thinking = body.get("generationConfig", {}).get("thinkingConfig", {})
    require(
        not ("thinkingLevel" in thinking and (is_older or "thinkingBudget" in thinking)), "thinkingLevel is refused"
    )
    waiting = []
    for content in body["contents"]:
        require(content["parts"] and content.get("role") in ("user", "model"), "a content needs parts and a role")
        answered = [part["functionResponse"]["name"] for part in content["parts"] if "functionResponse" in part]
        require(answered == waiting, "each functionCall needs its functionResponse in the next content")
        calls = [part for part in content["parts"] if "functionCall" in part]
        require(is_older or not calls or "thoughtSignature" in calls[0], "a functionCall lacks its thoughtSignature")
        waiting = [part["functionCall"]["name"] for part in calls]


def _sdk_type(path):
    module, _, name = _SDK_TYPES[path].rpartition(".")
    return getattr(import_module(module), name)


def _check_type(value, kind, where, closed=True):
    """pydantic would do, but takes many seconds to compile these types. If `closed`, unknown fields are refused."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Annotated, Required, NotRequired):
        _check_type(value, arguments[0], where, closed)
    elif origin in (Union, UnionType):
        _check_any_type(value, arguments, where, closed)
    elif origin is Literal:
        require(value in arguments, f"{where} is not one of {arguments}")
    elif is_typeddict(kind):
        _check_fields(value, _fields(kind), where, closed)
    elif origin and issubclass(origin, Mapping):
        require(isinstance(value, dict), f"{where} is not an object")
        for name, item in value.items():
            _check_type(item, arguments[1], f"{where}.{name}", closed)
    elif origin:
        require(isinstance(value, list), f"{where} is not a list")
        for index, item in enumerate(value):
            _check_type(item, arguments[0], f"{where}[{index}]", closed)
    elif kind is not object:
        allowed = {float: (int, float), None: (NoneType,)}.get(kind, (kind,))
        require(type(value) in allowed, f"{where} is not of the type {kind}")


def _check_any_type(value, kinds, where, closed):
    problems = []
    for kind in kinds:
        try:
            return _check_type(value, kind, where, closed)
        except Violation as problem:
            problems.append(str(problem))
    # The type that the value was meant to have is usually the one that it fitted furthest.
    raise Violation(max(problems, key=lambda text: (".type is" not in text, len(text.split()[0]))))


def _check_fields(value, fields, where, closed):
    require(isinstance(value, dict), f"{where} is not an object")
    for name in sorted(value, key=lambda name: name not in ("type", "role")):
        require(name in fields or not closed, f"{where}.{name} is unknown")
        _check_type(value[name], fields.get(name, object), f"{where}.{name}", closed)
    for name, kind in fields.items():
        require(name in value or get_origin(kind) is not Required, f"{where}.{name} is missing")


@cache
def _fields(kind):
    return get_type_hints(kind, include_extras=True)
