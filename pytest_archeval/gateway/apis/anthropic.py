"""Anthropic's Messages API."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from ..model import Model
from ..prices import Tokens
from ..providers import ANTHROPIC
from .base import Answer, Api, Call, Json, Question, ReplyEnding, field_names, join_turns, nodes, without_empty

_MAX_TOKENS = 32_000
"""For a model that is not in the list. The API demands a number."""
_THINKING_BUDGETS = {"minimal": 1024, "low": 4000, "medium": 10_000, "high": 24_000, "xhigh": 32_000, "max": 48_000}
"""For the older models, which take a number of tokens in place of an effort."""
_ENDINGS: dict[str, ReplyEnding] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}


class Messages(Api):
    name = "messages"
    provider = ANTHROPIC
    endpoints = ("/messages", "/messages?beta=true")
    fields = field_names(
        "model messages system tools tool_choice max_tokens stop_sequences stream temperature top_k top_p metadata"
        " thinking output_config context_management cache_control"
    )
    key_header = "x-api-key", "{}"

    def runs_on_the_client(self, tool: Json) -> bool:
        return str(tool.get("type") or "custom").startswith(("custom", "bash_", "text_editor_", "memory_"))

    def outputs(self, request: Json) -> Iterator[tuple[Any, Json, str]]:
        return ((node["tool_use_id"], node, "content") for node in nodes(request) if "tool_use_id" in node)

    def headers(self, model: Model) -> dict[str, str]:
        # Without this an older model thinks only before its first tool call.
        has_budget = self._thinking(model).get("thinking", {}).get("type") == "enabled"
        between_calls = {"anthropic-beta": "interleaved-thinking-2025-05-14"} if has_budget else {}
        return {"anthropic-version": "2023-06-01", **between_calls}

    def compose(self, model: Model, question: Question) -> Json:
        messages = join_turns([self._turn(message) for message in question.dialogue], "content")
        if question.continues:
            # Anthropic caches only up to a mark. The other providers find the common prefix themselves.
            last = messages[-1]["content"]
            last[-1] = last[-1] | {"cache_control": {"type": "ephemeral"}}
        tools = [
            {"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}
            for tool in question.tools
        ]
        return without_empty(
            model=model.name,
            system=question.system,
            messages=messages,
            tools=tools,
            max_tokens=self._max_tokens(model),
            temperature=model.options.temperature,
            top_p=model.options.top_p,
            stream=True,
            **self._thinking(model),
        )

    def _turn(self, message: Mapping[str, Any]) -> tuple[str, list[Json]]:
        if "turn" in message:
            return "assistant", message["turn"]
        if "call" in message:
            return "user", [{"type": "tool_result", "tool_use_id": message["call"].id, "content": message["content"]}]
        return message["role"], [{"type": "text", "text": message["content"]}]

    def _max_tokens(self, model: Model) -> int:
        return int(model.options.max_tokens or model.facts.get("max_output_tokens") or _MAX_TOKENS)

    def _thinking(self, model: Model) -> Json:
        if not model.effort:
            return {}
        if model.effort == "none":
            return {"thinking": {"type": "disabled"}}
        if model.facts and not model.facts.get("supports_adaptive_thinking"):
            # The budget must leave room for the reply, and the API takes none below the smallest.
            budget = max(min(_THINKING_BUDGETS[model.effort], self._max_tokens(model) * 3 // 4), 1024)
            return {"thinking": {"type": "enabled", "budget_tokens": budget}}
        effort = "low" if model.effort == "minimal" else model.effort
        return {"thinking": {"type": "adaptive", "display": "summarized"}, "output_config": {"effort": effort}}

    def absorb(self, answer: Answer, event: Json) -> None:
        kind, message = event.get("type"), event.get("message", event)
        if kind == "content_block_start":
            self._start_block(answer, event["index"], event["content_block"])
        elif kind == "content_block_delta":
            self._extend_block(answer, event["index"], event["delta"])
        elif kind == "message":
            for index, block in enumerate(message["content"]):
                self._start_block(answer, index, block)
        reason = event.get("delta", event).get("stop_reason")
        if reason or kind in ("message", "message_stop"):
            answer.ending = answer.ending or _ENDINGS.get(reason, "finished")
        if message.get("usage"):
            self._count(answer, message["usage"])

    def _start_block(self, answer: Answer, index: int, block: Json) -> None:
        answer.begun = True
        answer.parts[index] = dict(block)
        answer.text += block.get("text", "")
        answer.reasoning += block.get("thinking", "")
        if block["type"] == "tool_use":
            answer.calls[index] = Call(block["id"], block["name"], json.dumps(block["input"]) if block["input"] else "")

    def _extend_block(self, answer: Answer, index: int, delta: Json) -> None:
        answer.text += delta.get("text", "")
        answer.reasoning += delta.get("thinking", "")
        block = answer.parts[index]
        for name in delta.keys() & {"text", "thinking"}:
            block[name] = block.get(name, "") + delta[name]
        if "signature" in delta:
            block["signature"] = delta["signature"]
        if "partial_json" in delta:
            answer.calls[index].arguments += delta["partial_json"]

    def _count(self, answer: Answer, usage: Json) -> None:
        """`input_tokens` leaves the cache out. A stream's last count may omit what its first gave."""
        known = answer.tokens = replace(answer.tokens, output=usage.get("output_tokens", 0))
        if usage.get("input_tokens") is None:
            return
        cached = usage.get("cache_read_input_tokens") or known.cached
        written = usage.get("cache_creation_input_tokens") or known.written
        lasting = (usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or known.written_for_an_hour
        total = max(usage["input_tokens"] + cached + written, known.input)
        answer.tokens = Tokens(total, known.output, cached, written, lasting)

    def turn(self, answer: Answer) -> list[Json]:
        """The API refuses a blank text, even one that the model wrote."""
        blocks = []
        for index, block in answer.parts.items():
            if index in answer.calls:
                blocks.append(block | {"input": answer.calls[index].parsed() or {}})
            elif block["type"] != "text" or block["text"].strip():
                blocks.append(block)
        return blocks
