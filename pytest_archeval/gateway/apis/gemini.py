"""Google's Gemini API."""

import json
from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import Any

from ..model import Model
from ..prices import Tokens
from ..providers import GEMINI
from .base import Answer, Api, Call, Json, Question, ReplyEnding, field_names, join_turns, nodes, without_empty

_THINKING_BUDGETS = {"minimal": 512, "low": 4000, "medium": 10_000}
_LARGEST_BUDGET = 24_576
"""Gemini 2.5 takes a number of tokens in place of a level."""
_REFUSALS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII")
_ENDINGS: dict[str, ReplyEnding] = {"MAX_TOKENS": "length", **dict.fromkeys(_REFUSALS, "refusal")}


class GenerateContent(Api):
    name = "generateContent"
    provider = GEMINI
    endpoints = ("/models/{}:streamGenerateContent?alt=sse", "/models/{}:generateContent")
    fields = field_names("contents systemInstruction tools toolConfig generationConfig safetySettings")
    key_header = "x-goog-api-key", "{}"

    def runs_on_the_client(self, tool: Json) -> bool:
        return tool.keys() <= {"functionDeclarations", "function_declarations"}

    def outputs(self, request: Any) -> Iterator[tuple[Any, Json, str]]:
        """A call need not have an id, so its name stands in."""
        for node in nodes(request):
            match node:
                case {"functionResponse": {"name": name, "response": dict()} as result}:
                    yield name, result, "response"

    def results(self, request: Json) -> Iterator[tuple[str, str]]:
        """Names recur, so only the results since the model's last turn count."""
        turns = [node for node in nodes(request) if "parts" in node and node.get("role")]
        latest = list(takewhile(lambda turn: turn["role"] != "model", reversed(turns)))
        for id, node, name in self.outputs(latest[::-1]):
            yield id, "\n".join(map(str, node[name].values()))

    def append_to_output(self, node: Json, name: str, text: str) -> None:
        node[name] = node[name] | {"warning": text}

    def compose(self, model: Model, question: Question) -> Json:
        functions = [
            {"name": tool["name"], "description": tool["description"], "parametersJsonSchema": tool["parameters"]}
            for tool in question.tools
        ]
        configuration = without_empty(
            temperature=model.options.temperature,
            topP=model.options.top_p,
            maxOutputTokens=model.options.max_tokens,
            thinkingConfig=thinking_configuration(model),
        )
        return without_empty(
            systemInstruction=question.system and {"parts": [{"text": question.system}]},
            contents=join_turns([self._turn(message) for message in question.dialogue], "parts"),
            tools=functions and [{"functionDeclarations": functions}],
            generationConfig=configuration,
        )

    def _turn(self, message: Mapping[str, Any]) -> tuple[str, list[Json]]:
        if "turn" in message:
            return "model", message["turn"]
        if "call" in message:
            call = message["call"]
            result = without_empty(id=call.own_id, name=call.name, response={"output": message["content"]})
            return "user", [{"functionResponse": result}]
        return "model" if message["role"] == "assistant" else "user", [{"text": message["content"]}]

    def absorb(self, answer: Answer, event: Json) -> None:
        if "blockReason" in event.get("promptFeedback", {}):
            answer.ending = "refusal"
        for candidate in event.get("candidates", [])[:1]:
            answer.begun = True
            if "finishReason" in candidate:
                answer.ending = _ENDINGS.get(candidate["finishReason"], "finished")
            for part in candidate.get("content", {}).get("parts", []):
                self._take(answer, part)
        usage = event.get("usageMetadata", {})
        if "promptTokenCount" in usage:
            output = usage.get("candidatesTokenCount", 0) + usage.get("thoughtsTokenCount", 0)
            answer.tokens = Tokens(usage["promptTokenCount"], output, usage.get("cachedContentTokenCount", 0))

    def _take(self, answer: Answer, part: Json) -> None:
        call = part.get("functionCall")
        if call:
            arguments = json.dumps(call.get("args", {}))
            answer.calls[len(answer.calls)] = Call(call["name"], call["name"], arguments, call.get("id", ""))
        elif part.get("thought"):
            answer.reasoning += part.get("text", "")
        else:
            answer.text += part.get("text", "")
        # The signatures carry the reasoning. Its summary need not go back.
        if call or "thoughtSignature" in part or (part.get("text") and not part.get("thought")):
            answer.parts[len(answer.parts)] = part


def thinking_configuration(model: Model) -> Json:
    if not model.effort:
        return {}
    if model.effort == "none":
        return {"thinkingBudget": 0}
    if model.name.startswith("gemini-2"):
        return {"includeThoughts": True, "thinkingBudget": _THINKING_BUDGETS.get(model.effort, _LARGEST_BUDGET)}
    highest = "xhigh" if model.facts.get("supports_xhigh_reasoning_effort") else "high"
    return {"includeThoughts": True, "thinkingLevel": (highest if model.effort == "max" else model.effort).upper()}
