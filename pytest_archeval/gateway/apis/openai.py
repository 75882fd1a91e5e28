"""OpenAI's two APIs."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from ..model import Model
from ..prices import Tokens
from ..providers import OPENAI
from .base import Answer, Api, Call, Json, Question, ReplyEnding, field_names, nodes, text_of, without_empty

_SHARED = field_names(
    "model tools tool_choice parallel_tool_calls stream stream_options store temperature top_p top_logprobs user"
    " metadata safety_identifier prompt_cache_key prompt_cache_retention prompt_cache_options"
)
_OF_OWN_SERVERS = field_names("top_k min_p repetition_penalty repeat_penalty chat_template_kwargs")
_ENDINGS: dict[str, ReplyEnding] = {"length": "length", "max_output_tokens": "length", "content_filter": "refusal"}
_REASONING_FIELDS = ("reasoning_content", "reasoning")
"""Servers differ in the name, and take the reasoning back under their own."""
_OPENING_EVENTS = ("response.created", "response.queued", "response.in_progress", "keepalive")


class ChatCompletions(Api):
    name = "chat"
    provider = OPENAI
    endpoints = ("/chat/completions",)
    fields = (_SHARED | _OF_OWN_SERVERS) | field_names(
        "messages max_tokens max_completion_tokens stop seed n logprobs logit_bias frequency_penalty presence_penalty"
        " response_format reasoning_effort verbosity"
    )

    def admit(self, request: Json, model: str) -> Json:
        counted = {"stream_options": {"include_usage": True}} if request.get("stream") else {}
        return super().admit(request, model) | counted

    def runs_on_the_client(self, tool: Json) -> bool:
        return tool.get("type") in ("function", "custom")

    def outputs(self, request: Json) -> Iterator[tuple[Any, Json, str]]:
        return ((node["tool_call_id"], node, "content") for node in nodes(request) if "tool_call_id" in node)

    def compose(self, model: Model, question: Question) -> Json:
        # OpenAI's reasoning models refuse the older name, and it is the only one that some other servers know.
        is_openais = model.facts.get("litellm_provider") == "openai"
        return without_empty(
            model=model.name,
            messages=[self._message(message) for message in question.messages],
            tools=[{"type": "function", "function": tool} for tool in question.tools],
            reasoning_effort=model.effort,
            temperature=model.options.temperature,
            top_p=model.options.top_p,
            stream=True,
            stream_options={"include_usage": True},
            **{"max_completion_tokens" if is_openais else "max_tokens": model.options.max_tokens},
        )

    def _message(self, message: Mapping[str, Any]) -> Json:
        if "turn" in message:
            return dict(message["turn"][0])
        answered = {"tool_call_id": message["call"].id} if "call" in message else {}
        return {"role": message["role"], "content": message["content"], **answered}

    def absorb(self, answer: Answer, event: Json) -> None:
        for choice in (event.get("choices") or [])[:1]:
            answer.begun = True
            self._take(answer, choice.get("delta") or choice.get("message") or {})
            reason = choice.get("finish_reason")
            if reason == "error" or choice.get("error"):
                answer.error = answer.error or json.dumps(choice.get("error") or "the reply ended with an error")
            elif reason or (choice.get("message") and "delta" not in choice):
                refused = answer.parts[0].get("refusal")
                answer.ending = "refusal" if refused else _ENDINGS.get(reason or "", "finished")
        if event.get("usage"):
            answer.tokens = _tokens(event["usage"], "prompt", "completion")

    def _take(self, answer: Answer, said: Json) -> None:
        """Part 0 gathers the message's further fields, and part N + 1 those of call N."""
        further = answer.parts.setdefault(0, {})
        answer.text += text_of(said.get("content")) + (said.get("refusal") or "")
        answer.reasoning += said.get("reasoning_content") or said.get("reasoning") or ""
        for name in (*_REASONING_FIELDS, "reasoning_details", "refusal"):
            if said.get(name):
                further[name] = further[name] + said[name] if name in further else said[name]
        for position, piece in enumerate(said.get("tool_calls") or []):
            index = self._index(answer, piece, position)
            call, function = answer.calls.setdefault(index, Call(f"call_{index}")), piece.get("function") or {}
            call.id, call.name = piece.get("id") or call.id, function.get("name") or call.name
            arguments = function.get("arguments") or ""
            call.arguments += arguments if isinstance(arguments, str) else json.dumps(arguments)
            answer.parts.setdefault(index + 1, {}).update(without_empty(extra_content=piece.get("extra_content")))

    def _index(self, answer: Answer, piece: Json, position: int) -> int:
        """Some servers number no call, and tell them apart by their ids."""
        if piece.get("index") is not None:
            return int(piece["index"])
        if piece.get("id") or position:
            return len(answer.calls)
        return max(answer.calls, default=0)

    def turn(self, answer: Answer) -> list[Json]:
        calls = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            | answer.parts[index + 1]
            for index, call in answer.calls.items()
        ]
        return [
            {"role": "assistant", "content": answer.text, **answer.parts.get(0, {}), **without_empty(tool_calls=calls)}
        ]


class Responses(Api):
    name = "responses"
    provider = OPENAI
    endpoints = ("/responses",)
    fields = _SHARED | field_names(
        "input instructions include max_output_tokens reasoning text truncation client_metadata"
    )

    def runs_on_the_client(self, tool: Json) -> bool:
        local = tool.get("type") in ("function", "custom", "namespace", "local_shell", "apply_patch")
        return local or (tool.get("type"), tool.get("execution")) == ("tool_search", "client")

    def outputs(self, request: Json) -> Iterator[tuple[Any, Json, str]]:
        return ((node["call_id"], node, "output") for node in nodes(request) if {"call_id", "output"} <= node.keys())

    def compose(self, model: Model, question: Question) -> Json:
        """Nothing is stored at the provider, so the reasoning travels encrypted with the conversation."""
        reasons = model.effort != "none" and bool(model.effort or model.facts.get("supports_reasoning"))
        keeps_all = "all_turns" in model.facts.get("reasoning_contexts", ())
        reasoning = without_empty(summary="auto", context="all_turns" if keeps_all else None) if reasons else {}
        return without_empty(
            model=model.name,
            instructions=question.system,
            input=[item for message in question.dialogue for item in self._items(message)],
            tools=[{"type": "function", **tool, "strict": False} for tool in question.tools],
            reasoning=without_empty(effort=model.effort, **reasoning),
            include=["reasoning.encrypted_content"] if reasons or not model.facts else None,
            temperature=model.options.temperature,
            top_p=model.options.top_p,
            max_output_tokens=model.options.max_tokens,
            store=False,
            stream=True,
        )

    def _items(self, message: Mapping[str, Any]) -> list[Json]:
        if "turn" in message:
            return list(message["turn"])
        if "call" in message:
            return [{"type": "function_call_output", "call_id": message["call"].id, "output": message["content"]}]
        return [{"role": message["role"], "content": message["content"]}]

    def absorb(self, answer: Answer, event: Json) -> None:
        kind = event.get("type", "")
        answer.begun |= kind not in _OPENING_EVENTS
        if kind == "error":
            answer.error = answer.error or json.dumps(event)
        elif kind.endswith(".delta"):
            answer.unfinished_size += len(event["delta"])
        elif kind == "response.output_item.done":
            self._take(answer, event["item"])
        response = event.get("response", event)
        if response.get("status") in ("completed", "incomplete"):
            self._finish(answer, response)
        if response.get("error"):
            answer.error = json.dumps(response["error"])
        if response.get("usage"):
            answer.tokens = _tokens(response["usage"], "input", "output")

    def _finish(self, answer: Answer, response: Json) -> None:
        if not answer.parts:
            for item in response["output"]:
                self._take(answer, item)
        refusals = [node["refusal"] for node in nodes(list(answer.parts.values())) if node.get("type") == "refusal"]
        answer.text += "".join(refusals)
        reason = (response.get("incomplete_details") or {}).get("reason", "")
        answer.ending = "refusal" if refusals else _ENDINGS.get(reason, "finished")

    def _take(self, answer: Answer, item: Json) -> None:
        answer.parts[len(answer.parts)] = {name: value for name, value in item.items() if value is not None}
        answer.unfinished_size = 0
        match item:
            case {"type": "message"}:
                answer.text += text_of(item)
            case {"type": "reasoning"}:
                answer.reasoning += text_of(item)
            case {"call_id": id, "name": name}:
                name = "__".join(filter(None, (item.get("namespace"), name)))
                answer.calls[len(answer.calls)] = Call(id, name, item.get("arguments") or item.get("input") or "")


def _tokens(usage: Json, input: str, output: str) -> Tokens:
    details = usage.get(f"{input}_tokens_details") or {}
    cached, written = (details.get(name) or 0 for name in ("cached_tokens", "cache_write_tokens"))
    # litellm has a name of its own for tokens that were written to the cache.
    written = written or details.get("cache_creation_tokens") or 0
    return Tokens(usage.get(f"{input}_tokens") or 0, usage.get(f"{output}_tokens") or 0, cached, written)
