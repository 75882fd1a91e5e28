"""What the APIs have in common."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ...schema.errors import Refused
from ..prices import Tokens
from ..providers import Provider

Json = dict[str, Any]
_REFERENCES = {"url", "image_url", "file_url", "file_id", "fileUri", "file_uri"}
_DATA = {"parameters", "parametersJsonSchema", "input_schema", "output_schema", "schema", "args", "response"}
"""Fields that hold a schema or a tool's own data, in which a provider acts on nothing."""


@dataclass
class Call:
    """A tool call that the model asked for."""

    id: str = ""
    name: str = ""
    arguments: str = ""


@dataclass
class Answer:
    """A reply, as far as it has arrived."""

    text: str = ""
    reasoning: str = ""
    calls: dict[int, Call] = field(default_factory=dict)
    tokens: Tokens = field(default_factory=Tokens)
    complete: bool = False
    error: str = ""


class Api(ABC):
    provider: Provider
    endpoints: tuple[str, ...]
    """Below the provider's URL. `{}` stands for the model."""
    fields: frozenset[str]
    """All that a request may hold at its top level."""
    key_header = "authorization", "Bearer {}"

    def admit(self, request: Json, model: str) -> Json:
        """The request to send on. Raises Refused if it would have the provider do more than run the model."""
        if unknown := request.keys() - self.fields:
            raise Refused(f"the field `{min(unknown):.60}` is not allowed")
        if "model" in self.fields and request.get("model") != model:
            raise Refused(f"only the model {model} is allowed")
        for node in nodes(request):
            tools = node.get("definition" if node.get("type") == "tool_definition" else "tools") or []
            for tool in tools if isinstance(tools, list) else [tools]:
                if not (isinstance(tool, dict) and self.runs_on_the_client(tool)):
                    raise Refused(f"tools that the provider runs are not allowed: {json.dumps(tool):.100}")
            for name in _REFERENCES & node.keys():
                if isinstance(node[name], str) and not node[name].startswith("data:"):
                    raise Refused(f"the provider may not fetch anything: put the data itself in place of `{name}`")
        return request

    def read(self, answer: Answer, data: bytes, streamed: bool) -> None:
        """Take in a whole reply, or some whole lines of a stream."""
        events = [line[5:] for line in data.splitlines() if line.startswith(b"data:")] if streamed else [data]
        for text in (text for text in events if text.strip() not in (b"", b"[DONE]")):
            try:
                self.absorb(answer, event := json.loads(text))
                answer.error = str(event.get("error") or answer.error)
            except (ValueError, LookupError, TypeError, AttributeError):
                answer.error = f"the reply is not in the API's format: {text[:200]!r}"

    @abstractmethod
    def runs_on_the_client(self, tool: Json) -> bool: ...

    @abstractmethod
    def results(self, request: Json) -> Iterator[tuple[str, str]]:
        """The id and the output of tool calls that a request answers."""

    @abstractmethod
    def absorb(self, answer: Answer, event: Json) -> None:
        """Take in a whole reply, or one event of a stream."""


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def nodes(value: Any) -> Iterator[Json]:
    """Every object of a request that the provider interprets, in order."""
    if isinstance(value, list):
        for item in value:
            yield from nodes(item)
    elif isinstance(value, dict):
        yield value
        opaque = _DATA | {"input"} if value.get("type") == "tool_use" else _DATA
        yield from nodes([item for name, item in value.items() if name not in opaque])


def text_of(content: Any) -> str:
    """Content comes as a string, or as parts."""
    return content if isinstance(content, str) else "\n".join(str(n["text"]) for n in nodes(content) if "text" in n)
