"""What the APIs have in common."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ...schema.errors import Refused
from ...schema.events import Message
from ..model import Model
from ..prices import Tokens
from ..providers import Provider

Json = dict[str, Any]
ReplyEnding = Literal["finished", "length", "refusal"]
_REFERENCES = {"url", "image_url", "file_url", "file_id", "fileUri", "file_uri"}
_DATA = {
    *("parameters", "parametersJsonSchema", "parameters_json_schema", "responseJsonSchema", "responseSchema"),
    *("input_schema", "output_schema", "schema", "args", "response"),
}
"""Fields that hold a schema or a tool's own data, in which a provider acts on nothing."""


@dataclass(frozen=True)
class Question:
    """What an agent on the host asks, in the terms of Chat Completions."""

    messages: Sequence[Mapping[str, Any]]
    """Each has a `role` and a text as its `content`. One of the model's own may have the `turn` of its answer, and
    one of a tool has the `call` that it answers."""
    tools: Sequence[Json] = ()
    """Each has a `name`, a `description` and `parameters`."""
    continues: bool = False
    """Whether the next question will begin with this one, so that it is worth caching."""

    @property
    def system(self) -> str:
        return "\n\n".join(message["content"] for message in self.messages if message["role"] == "system")

    @property
    def dialogue(self) -> list[Mapping[str, Any]]:
        return [message for message in self.messages if message["role"] != "system"]


@dataclass
class Call:
    """A tool call that the model asked for."""

    id: str = ""
    name: str = ""
    arguments: str = ""
    own_id: str = ""
    """Gemini's id for it, if it gave one. There `id` is the tool's name."""

    def parsed(self) -> Json | None:
        """The arguments, or None unless they are a JSON object."""
        try:
            arguments = json.loads(self.arguments or "{}")
        except (ValueError, RecursionError):
            return None
        return arguments if isinstance(arguments, dict) else None


@dataclass
class Answer:
    """A reply, as far as it has arrived."""

    text: str = ""
    reasoning: str = ""
    calls: dict[int, Call] = field(default_factory=dict)
    parts: dict[int, Json] = field(default_factory=dict)
    """The provider's own form of it, with the signed or encrypted reasoning that has to go back."""
    tokens: Tokens = field(default_factory=Tokens)
    begun: bool = False
    """Whether more has come than the events that open a stream."""
    ending: ReplyEnding | None = None
    error: str = ""
    request_size: int = 0
    unfinished_size: int = 0
    """The characters of output that have arrived in pieces, and are not yet in the other fields."""
    message: Message | None = None
    """Its record, once it has been priced."""

    @property
    def complete(self) -> bool:
        return self.ending is not None and not self.error

    @property
    def size(self) -> int:
        """The characters of output so far."""
        arguments = sum(len(call.arguments) for call in self.calls.values())
        return len(self.text) + len(self.reasoning) + arguments + self.unfinished_size

    def cut_off(self) -> None:
        """A model that is still writing at the deadline has used up its own time. That is no outage."""
        if not self.ending:
            self.ending, self.tokens = "length", Tokens()


class Api(ABC):
    name: str
    provider: Provider
    endpoints: tuple[str, ...]
    """Below the provider's URL. `{}` stands for the model. Our own requests go to the first."""
    fields: frozenset[str]
    """All that a request may hold at its top level."""
    key_header = "authorization", "Bearer {}"

    def admit(self, request: Json, model: str) -> Json:
        """The request to send on. Raises Refused if it would have the provider do more than run the model."""
        unknown = request.keys() - self.fields
        if unknown:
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

    def read(self, answer: Answer, data: bytes, streamed: bool) -> bool:
        """Take in a whole reply, or some whole lines of a stream. Returns whether they held an event."""
        texts = [line[5:] for line in data.splitlines() if line.startswith(b"data:")] if streamed else [data]
        heard = False
        for text in texts:
            if text.strip() == b"[DONE]" and answer.size:
                # Some servers give no reason for the end.
                answer.ending = answer.ending or "finished"
            if text.strip() in (b"", b"[DONE]"):
                continue
            try:
                event = json.loads(text.decode(errors="replace"))
                heard |= event.get("type") not in ("ping", "keepalive")
                if event.get("error"):
                    answer.error = json.dumps(event["error"])
                self.absorb(answer, event)
            except (ValueError, LookupError, TypeError, AttributeError):
                answer.error = answer.error or f"the reply is not in the API's format: {text!r}"
        return heard

    def results(self, request: Json) -> Iterator[tuple[str, str]]:
        """The id and the output of tool calls that a request answers."""
        return ((str(id), text_of(node.get(name))) for id, node, name in self.outputs(request))

    def append_to_output(self, node: Json, name: str, text: str) -> None:
        """Add a paragraph to one of the `outputs`."""
        output = node.get(name) or ""
        if isinstance(output, list):
            node[name] = [*output, {"type": "input_text" if self.name == "responses" else "text", "text": text}]
        elif isinstance(output, str):
            node[name] = f"{output}\n\n{text}"

    def headers(self, model: Model) -> dict[str, str]:
        """Of our own requests."""
        return {}

    def turn(self, answer: Answer) -> list[Json]:
        """A complete answer as it goes back to the model in the next request."""
        return list(answer.parts.values())

    @abstractmethod
    def runs_on_the_client(self, tool: Json) -> bool: ...

    @abstractmethod
    def outputs(self, request: Json) -> Iterator[tuple[Any, Json, str]]:
        """For each tool's output in a request: the call's id, the object that holds the output, and its field there."""

    @abstractmethod
    def compose(self, model: Model, question: Question) -> Json:
        """Our own request, for a streamed reply."""

    @abstractmethod
    def absorb(self, answer: Answer, event: Json) -> None:
        """Take in a whole reply, or one event of a stream."""


def field_names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def without_empty(**fields: Any) -> Json:
    """The fields that have a value. Zero and False are values."""
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}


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


def valid_text(text: str) -> str:
    """JSON can hold half an emoji, which UTF-8 cannot. Halves that meet are joined, and a lone one is replaced."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def valid_json(request: Json) -> str:
    """Providers refuse half an emoji, even one that their own model wrote."""
    return valid_text(json.dumps(request, ensure_ascii=False))


def join_turns(turns: list[tuple[str, list[Json]]], name: str) -> list[Json]:
    """Messages with their parts in the field `name`. The results of parallel calls must come in one message."""
    joined: list[Json] = []
    for role, parts in turns:
        if joined and joined[-1]["role"] == role:
            joined[-1][name] += parts
        else:
            joined.append({"role": role, name: list(parts)})
    return joined
