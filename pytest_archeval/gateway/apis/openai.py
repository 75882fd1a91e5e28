"""OpenAI's two APIs."""

from collections.abc import Iterator

from ..prices import Tokens
from ..providers import OPENAI
from .base import Answer, Api, Call, Json, names, nodes, text_of

_SHARED = names(
    "model tools tool_choice parallel_tool_calls stream stream_options store temperature top_p top_logprobs user"
    " metadata safety_identifier prompt_cache_key prompt_cache_retention"
)


class ChatCompletions(Api):
    provider = OPENAI
    endpoints = ("/chat/completions",)
    fields = _SHARED | names(
        "messages max_tokens max_completion_tokens stop seed n logprobs logit_bias frequency_penalty presence_penalty"
        " response_format reasoning_effort verbosity"
    )

    def admit(self, request: Json, model: str) -> Json:
        counted = {"stream_options": {"include_usage": True}} if request.get("stream") else {}
        return super().admit(request, model) | counted

    def runs_on_the_client(self, tool: Json) -> bool:
        return tool.get("type") in ("function", "custom")

    def results(self, request: Json) -> Iterator[tuple[str, str]]:
        return ((n["tool_call_id"], text_of(n.get("content"))) for n in nodes(request) if "tool_call_id" in n)

    def absorb(self, answer: Answer, event: Json) -> None:
        for choice in (event.get("choices") or [])[:1]:
            said = choice.get("delta") or choice.get("message") or {}
            answer.text += said.get("content") or ""
            answer.reasoning += said.get("reasoning_content") or ""
            answer.complete |= bool(choice.get("finish_reason"))
            for index, piece in enumerate(said.get("tool_calls") or []):
                call, function = answer.calls.setdefault(piece.get("index", index), Call()), piece.get("function") or {}
                call.id, call.name = piece.get("id") or call.id, function.get("name") or call.name
                call.arguments += function.get("arguments") or ""
        if usage := event.get("usage"):
            answer.tokens = _tokens(usage, "prompt", "completion")


class Responses(Api):
    provider = OPENAI
    endpoints = ("/responses",)
    fields = _SHARED | names("input instructions include max_output_tokens reasoning text truncation client_metadata")

    def runs_on_the_client(self, tool: Json) -> bool:
        local = tool.get("type") in ("function", "custom", "namespace", "local_shell", "apply_patch")
        return local or (tool.get("type"), tool.get("execution")) == ("tool_search", "client")

    def results(self, request: Json) -> Iterator[tuple[str, str]]:
        return ((n["call_id"], text_of(n["output"])) for n in nodes(request) if {"call_id", "output"} <= n.keys())

    def absorb(self, answer: Answer, event: Json) -> None:
        if event.get("type") == "error":
            answer.error = str(event)
        if event.get("type") == "response.output_item.done":
            self._take(answer, event["item"])
        response = event.get("response", event)
        if response.get("status") in ("completed", "incomplete"):
            answer.complete = True
            for item in response["output"] if response is event else []:
                self._take(answer, item)
        if error := response.get("error"):
            answer.error = str(error)
        if usage := response.get("usage"):
            answer.tokens = _tokens(usage, "input", "output")

    def _take(self, answer: Answer, item: Json) -> None:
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
    return Tokens(usage[f"{input}_tokens"], usage[f"{output}_tokens"], cached, written)
