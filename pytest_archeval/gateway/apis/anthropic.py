"""Anthropic's Messages API."""

import json
from collections.abc import Iterator
from dataclasses import replace

from ..prices import Tokens
from ..providers import ANTHROPIC
from .base import Answer, Api, Call, Json, names, nodes, text_of


class Messages(Api):
    provider = ANTHROPIC
    endpoints = ("/messages", "/messages?beta=true")
    fields = names(
        "model messages system tools tool_choice max_tokens stop_sequences stream temperature top_k top_p metadata"
        " thinking output_config context_management cache_control"
    )
    key_header = "x-api-key", "{}"

    def runs_on_the_client(self, tool: Json) -> bool:
        return str(tool.get("type") or "custom").startswith(("custom", "bash_", "text_editor_", "memory_"))

    def results(self, request: Json) -> Iterator[tuple[str, str]]:
        return ((n["tool_use_id"], text_of(n.get("content"))) for n in nodes(request) if "tool_use_id" in n)

    def absorb(self, answer: Answer, event: Json) -> None:
        message = event.get("message", event)
        started = [(event["index"], event["content_block"])] if "content_block" in event else []
        for index, block in started or enumerate(message.get("content", [])):
            self._add(answer, block)
            if block["type"] == "tool_use":
                answer.calls[index] = Call(block["id"], block["name"], "" if started else json.dumps(block["input"]))
        self._add(answer, delta := event.get("delta", {}))
        if "partial_json" in delta:
            answer.calls[event["index"]].arguments += delta["partial_json"]
        answer.complete |= event.get("type") in ("message", "message_stop")
        if usage := message.get("usage"):
            answer.tokens = replace(answer.tokens, output=usage.get("output_tokens", 0))
            if usage.get("input_tokens") is not None:
                self._count_input(answer, usage)

    def _add(self, answer: Answer, piece: Json) -> None:
        answer.text += piece.get("text", "")
        answer.reasoning += piece.get("thinking", "")

    def _count_input(self, answer: Answer, usage: Json) -> None:
        """`input_tokens` leaves the cache out. A stream's last count may omit what its first gave."""
        known = answer.tokens
        cached = usage.get("cache_read_input_tokens") or known.cached
        written = usage.get("cache_creation_input_tokens") or known.written
        lasting = (usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or known.written_for_an_hour
        total = max(usage["input_tokens"] + cached + written, known.input)
        answer.tokens = Tokens(total, known.output, cached, written, lasting)
