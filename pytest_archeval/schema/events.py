"""The lines of `events.jsonl`: everything that happens in a trial, in order."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from .verdict import Record, Verdict


class Usage(Record):
    """What calls of a model consumed."""

    steps: int = 1
    input_tokens: int = 0
    """Including the cached ones."""
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """In US dollars; null when the price of any of the calls is unknown."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage.total([self, other])

    @classmethod
    def total(cls, usages: Sequence["Usage"]) -> "Usage":
        """One call of unknown price makes the sum unknown."""
        costs = [each.cost for each in usages if each.cost is not None]
        has_unpriced_call = any(each.cost is None and (each.steps or each.tokens) for each in usages)
        return cls(
            steps=sum(each.steps for each in usages),
            input_tokens=sum(each.input_tokens for each in usages),
            cached_tokens=sum(each.cached_tokens for each in usages),
            output_tokens=sum(each.output_tokens for each in usages),
            cost=sum(costs) if costs and not has_unpriced_call else None,
        )


class _Event(Record):
    time: float = 0
    """Seconds since the trial began."""


class Prompt(_Event):
    kind: Literal["prompt"] = "prompt"
    text: str
    has_evidence: bool | None = None
    """Null in a trial of release 0.1.0, which has no `Activity` events."""
    programs_watched: bool = False
    """Whether `Activity` events list programs and modules, as they do at L2."""


class Message(_Event):
    """Something that the agent said or thought, and what the model calls behind it consumed."""

    kind: Literal["message"] = "message"
    text: str = ""
    reasoning: str = ""
    model: str = ""
    usage: Usage | None = None


class Command(_Event):
    """A shell command, recorded when it ends. It began `seconds` before `time`."""

    kind: Literal["command"] = "command"
    command: str
    exit_code: int | None
    """Null if the program that ran the command did not say."""
    output: str
    seconds: float = 0


class Read(_Event):
    """The agent read a workspace file without a shell command."""

    kind: Literal["read"] = "read"
    path: str


class Action(_Event):
    """A use of one of the agent's own tools that is neither a command nor a read, such as its editor."""

    kind: Literal["action"] = "action"
    tool: str
    arguments: dict[str, str] = {}
    output: str = ""


class Edit(_Event):
    """Workspace files changed."""

    kind: Literal["edit"] = "edit"
    paths: list[str]
    commit: str


class Program(Record):
    file: str
    argv: list[str]
    """The first words, each cut short."""


class Activity(_Event):
    """What the sandbox itself saw since the last look, whichever command or tool caused it."""

    kind: Literal["activity"] = "activity"
    programs: list[Program] = []
    """That were executed. Of many calls of one program, only the first are kept."""
    modules: dict[str, str] = {}
    """The file of each Python module that was imported for the first time, but for those of every sandbox."""
    evidence: list[str] = []
    """The files of `evidence/` that were read for the first time."""


class ToolCall(_Event):
    """A call of the connector, recorded when it returns."""

    kind: Literal["tool"] = "tool"
    tool: str
    arguments: dict[str, str] = {}
    output: str = ""
    refused: bool = False


class Submitted(_Event):
    kind: Literal["submission"] = "submission"
    number: int
    commit: str


class Verified(_Event):
    """The verdict as the agent gets it."""

    kind: Literal["verdict"] = "verdict"
    number: int
    verdict: Verdict


class Ended(_Event):
    kind: Literal["end"] = "end"
    reason: str


Event = Annotated[
    Prompt | Message | Command | Read | Action | Edit | Activity | ToolCall | Submitted | Verified | Ended,
    Field(discriminator="kind"),
]
