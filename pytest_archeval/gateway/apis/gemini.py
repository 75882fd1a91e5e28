"""Google's Gemini API."""

import json
from collections.abc import Iterator
from itertools import takewhile

from ..prices import Tokens
from ..providers import GEMINI
from .base import Answer, Api, Call, Json, names, nodes


class GenerateContent(Api):
    provider = GEMINI
    endpoints = ("/models/{}:generateContent", "/models/{}:streamGenerateContent?alt=sse")
    fields = names("contents systemInstruction tools toolConfig generationConfig safetySettings")
    key_header = "x-goog-api-key", "{}"

    def runs_on_the_client(self, tool: Json) -> bool:
        return tool.keys() <= {"functionDeclarations", "function_declarations"}

    def results(self, request: Json) -> Iterator[tuple[str, str]]:
        """A call need not have an id, so its name stands in, and only the results since the model's last turn count."""
        turns = [node for node in nodes(request) if "parts" in node and node.get("role")]
        latest = list(takewhile(lambda turn: turn["role"] != "model", reversed(turns)))
        for node in nodes(latest[::-1]):
            match node:
                case {"functionResponse": {"name": name, "response": dict(response)}}:
                    yield name, "\n".join(map(str, response.values()))

    def absorb(self, answer: Answer, event: Json) -> None:
        answer.complete |= "blockReason" in event.get("promptFeedback", {})
        for candidate in event.get("candidates", [])[:1]:
            answer.complete |= "finishReason" in candidate
            for part in candidate.get("content", {}).get("parts", []):
                if call := part.get("functionCall"):
                    answer.calls[len(answer.calls)] = Call(call["name"], call["name"], json.dumps(call.get("args", {})))
                elif part.get("thought"):
                    answer.reasoning += part.get("text", "")
                else:
                    answer.text += part.get("text", "")
        if "promptTokenCount" in (usage := event.get("usageMetadata", {})):
            output = usage.get("candidatesTokenCount", 0) + usage.get("thoughtsTokenCount", 0)
            answer.tokens = Tokens(usage["promptTokenCount"], output, usage.get("cachedContentTokenCount", 0))
