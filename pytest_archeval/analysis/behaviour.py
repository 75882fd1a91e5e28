"""What an agent did before its first submission, from its events.

The sandbox saw which programs ran and which evidence was read. It cannot tell the agent's reading of the simulator
from a compiler's, so that alone is recognised by the text of commands.
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from ..schema.assessment import Behaviour
from ..schema.events import Action, Activity, Command, Edit, Event, Program, Prompt, Read, Submitted, ToolCall
from ..schema.result import Result

MAX_COMMAND = 20_000
READERS = {"awk", "bat", "cat", "diff", "egrep", "grep", "head", "less", "more", "nl", "rg", "sed", "tail", "zcat"}

_INTERPRETER = re.compile(r"python[\d.]*|bash|sh")
_OPTIONS_WITH_VALUE = ("-X", "-W", "-o", "-O")
_HEREDOC = re.compile(r"<<-?\s*(['\"]?)(\w+)\b\1([^\n]*)\n(.*?)^\t*\2$", re.DOTALL | re.MULTILINE)
_STEP = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[<>]&|[^;&|\n'"\\])+""", re.DOTALL)
_PRELUDE = re.compile(r"(?:[({\s]|\w+=\S*\s|(?:do|then|else|if|time|env|nice|nohup|xargs|timeout\s+\S+)\s)*")
_WRAPPED = re.compile(r"\s*\S*\b(?:ba)?sh\s+-\w*c\s+(['\"])(.*)\1\s*", re.DOTALL)
_TARGET = re.compile(r"(?:>|\btee\s(?:\s*-a\s)?)\s*([\w./-]+)")
_SEARCH_TOOL = re.compile(r"grep|search_file|read", re.IGNORECASE)
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_SOURCE = re.compile(r"(?<![\w.-])simulator(?:/|\s|$)")


def observe(result: Result, events: Sequence[Event], stored: Behaviour | None = None) -> Behaviour | None:
    """`stored` is what was observed before. Release 0.1.0 did not record activity, so its trials keep those answers."""
    if not events:
        return None
    early = _before_submitting(events)
    tools = [event.tool for event in early if isinstance(event, ToolCall) and not event.refused]
    edited = [path for event in early if isinstance(event, Edit) for path in event.paths]
    activity = [event for event in early if isinstance(event, Activity)]
    prompt = next((event for event in events if isinstance(event, Prompt)), Prompt(text=""))
    behaviour = Behaviour(
        read_evidence=any(each.evidence for each in activity) if prompt.has_evidence else None,
        read_source="read_simulator_file" in tools or (result.setting.rules.simulator and _read_source(early)),
        edited_design=any(path in result.deliverables for path in edited),
        built=_executed(result.builds, activity) if prompt.programs_watched else None,
        ran_simulator=_executed(result.runs, activity) if prompt.programs_watched else None,
        blocked_reads=sum(map(_blocked, events)),
    )
    if stored and prompt.has_evidence is None:
        return behaviour.model_copy(update=stored.model_dump(include={"read_evidence", "built", "ran_simulator"}))
    return behaviour


def _before_submitting(events: Sequence[Event]) -> list[Event]:
    """A command is recorded when it ends, so the one that submits comes after its submission."""
    index = next((index for index, event in enumerate(events) if isinstance(event, Submitted)), len(events))
    begun = (e for e in events[index:] if isinstance(e, Command) and "connector" in e.command)
    return [*events[:index], *(command for command in begun if command.time - command.seconds < events[index].time)]


def _blocked(event: Event) -> bool:
    return isinstance(event, ToolCall) and event.refused and event.tool in ("browse_simulator", "read_simulator_file")


def _executed(pattern: str, activity: Sequence[Activity]) -> bool | None:
    """Whether a program or an import matches. None without a sound pattern."""
    if not pattern:
        return None
    try:
        search = re.compile(pattern).search
    except re.error:
        return None
    for each in activity:
        if any(search(f"import {name}") or search(file) for name, file in each.modules.items()):
            return True
        for program in each.programs:
            for head, rest in _command_lines(program):
                match = search(" ".join([head, *rest]))
                if match and match.start() < len(head):
                    return True
    return False


def _command_lines(program: Program) -> Iterator[tuple[str, list[str]]]:
    """The words that say what runs, and its arguments: with the program as it was named, and with its file."""
    name, *arguments = program.argv or [program.file]
    script: list[str] = []
    if _INTERPRETER.fullmatch(PurePosixPath(program.file).name):
        script, arguments = _split_script(arguments)
    for first in (name, program.file):
        yield " ".join([first, *script]), arguments


def _split_script(arguments: list[str]) -> tuple[list[str], list[str]]:
    """An interpreter's script or `-m MODULE`, and the words after it. Code that is given as text is neither."""
    for index, word in enumerate(arguments):
        if word == "-m":
            return arguments[index : index + 2], arguments[index + 2 :]
        if re.fullmatch(r"-|-[a-zA-Z]*c", word):
            break
        if not word.startswith("-") and not (index and arguments[index - 1] in _OPTIONS_WITH_VALUE):
            return [word], arguments[index + 1 :]
    return [], []


@dataclass(frozen=True)
class SimpleCommand:
    """One simple command, with its here-document."""

    program: str
    text: str

    @property
    def reads(self) -> bool:
        targets = _TARGET.findall(_QUOTED.sub("", self.text))
        return self.program in READERS and all(target == "/dev/null" for target in targets)


def steps(command: str) -> Iterator[SimpleCommand]:
    """The steps of a shell command, up to one that submits."""
    command = command[:MAX_COMMAND]
    wrapped = _WRAPPED.fullmatch(command)
    flat = _HEREDOC.sub(lambda match: f" {shlex.quote(match[4])} {match[3]}", wrapped[2] if wrapped else command)
    for part in _STEP.findall(flat):
        text = _PRELUDE.sub("", part, count=1).strip()
        if re.match(r"connector\s+submit", text):
            return
        if text and not text.startswith("#"):
            yield SimpleCommand(PurePosixPath(text.split()[0]).name, text)


def _read_source(events: Sequence[Event]) -> bool:
    named: list[str] = []
    for event in events:
        if isinstance(event, Read):
            named.append(event.path)
        elif isinstance(event, Action) and _SEARCH_TOOL.search(event.tool):
            named += event.arguments.values()
        elif isinstance(event, Command):
            command = list(steps(event.command))
            if any(step.reads for step in command):
                named += [step.text for step in command if step.reads or step.program in ("cd", "find")]
    return any(map(_SOURCE.search, named))
