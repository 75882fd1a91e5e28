"""What an agent did before its first submission, from its events. Commands are recognised by their text."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from ..schema.assessment import Behaviour
from ..schema.events import Action, Command, Edit, Event, Read, Submitted, ToolCall
from ..schema.result import Result
from ..store.diffs import read_diffs
from ..store.directories import TrialDirectory

MAX_COMMAND = 20_000
READERS = {"awk", "bat", "cat", "diff", "egrep", "grep", "head", "less", "more", "nl", "rg", "sed", "tail", "zcat"}
INERT = READERS | {"apply_patch", "cd", "chmod", "connector", "cp", "du", "echo", "export", "file", "find", "git"}
INERT |= {"ln", "ls", "mkdir", "mv", "patch", "pip", "printf", "rm", "stat", "tee", "touch", "tree", "wc", "which"}
"""Programs that do not run what they mention."""

_HEREDOC = re.compile(r"<<-?\s*(['\"]?)(\w+)\b\1([^\n]*)\n(.*?)^\t*\2$", re.DOTALL | re.MULTILINE)
_STEP = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[<>]&|[^;&|\n'"\\])+""", re.DOTALL)
_PRELUDE = re.compile(r"(?:[({\s]|\w+=\S*\s|(?:do|then|else|if|time|env|nice|nohup|xargs|timeout\s+\S+)\s)*")
_WRAPPED = re.compile(r"\s*\S*\b(?:ba)?sh\s+-\w*c\s+(['\"])(.*)\1\s*", re.DOTALL)
_TARGET = re.compile(r"(?:>|\btee\s(?:\s*-a\s)?)\s*([\w./-]+)")
_SEARCH_TOOL = re.compile(r"grep|search_file|read", re.IGNORECASE)
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")


@dataclass(frozen=True)
class SimpleCommand:
    """One simple command, with its here-document."""

    program: str
    text: str

    @property
    def reads(self) -> bool:
        return self.program in READERS and not self.written

    @property
    def written(self) -> list[str]:
        targets = _TARGET.findall(_QUOTED.sub("", self.text))
        return [PurePosixPath(target).name for target in targets if target != "/dev/null"]


def steps(command: str) -> Iterator[SimpleCommand]:
    """The steps of a shell command, up to one that submits."""
    wrapped = _WRAPPED.fullmatch(command := command[:MAX_COMMAND])
    flat = _HEREDOC.sub(lambda match: f" {shlex.quote(match[4])} {match[3]}", wrapped[2] if wrapped else command)
    for part in _STEP.findall(flat):
        text = _PRELUDE.sub("", part, count=1).strip()
        if re.match(r"connector\s+submit", text):
            return
        if text and not text.startswith("#"):
            yield SimpleCommand(PurePosixPath(text.split()[0]).name, text)


def observe(result: Result, directory: TrialDirectory) -> Behaviour | None:
    if not (events := list(directory.read_events())):
        return None
    early = _before_submitting(events)
    commands = [list(steps(event.command)) for event in early if isinstance(event, Command)]
    reads = [event.path for event in early if isinstance(event, Read)]
    searches = [event for event in early if isinstance(event, Action) and _SEARCH_TOOL.search(event.tool)]
    reads += [value for search in searches for value in search.arguments.values()]
    edits = [event for event in early if isinstance(event, Edit)]
    tools = [event for event in early if isinstance(event, ToolCall) and not event.refused]
    at_hand = result.setting.rules.simulator
    patches = list(read_diffs(directory.history, [edit.commit for edit in edits]).values()) if at_hand else []
    every = [step for command in commands for step in command]
    return Behaviour(
        read_evidence=_looked_into("evidence", reads, commands, by_program=True),
        read_source=any(tool.tool == "read_simulator_file" for tool in tools)
        or (at_hand and _looked_into("simulator", reads, commands, by_program=False)),
        edited_design=any(path in result.deliverables for edit in edits for path in edit.paths),
        built=_executed(result.builds, every, patches) if at_hand and result.builds else None,
        ran_simulator=_executed(result.runs, every, patches) if at_hand and result.runs else None,
        blocked_reads=sum(map(_blocked, events)),
    )


def _before_submitting(events: Sequence[Event]) -> list[Event]:
    """A command is recorded when it ends, so the one that submits comes after its submission."""
    index = next((index for index, event in enumerate(events) if isinstance(event, Submitted)), len(events))
    begun = (e for e in events[index:] if isinstance(e, Command) and "connector" in e.command)
    return [*events[:index], *(command for command in begun if command.time - command.seconds < events[index].time)]


def _looked_into(
    directory: str, reads: Sequence[str], commands: Sequence[Sequence[SimpleCommand]], by_program: bool
) -> bool:
    """`by_program` also counts a program of the agent's that names the directory."""
    mention = re.compile(rf"(?<![\w.-]){directory}(?:/|\s|$)")
    return any(map(mention.search, reads)) or any(
        (
            any(mention.search(step.text) for step in command if step.reads or step.program in ("cd", "find"))
            and any(step.reads for step in command)
        )
        or (by_program and any(mention.search(step.text) for step in command if step.program not in INERT))
        for command in commands
    )


def _executed(pattern: str, every: Sequence[SimpleCommand], patches: Sequence[str]) -> bool | None:
    """Whether a step matches, or runs a script that matches and that the agent wrote. None without a sound pattern."""
    try:
        matches = re.compile(pattern, re.MULTILINE).search
    except re.error:
        return None
    scripts = {name for step in every if step.program in INERT and matches(step.text) for name in step.written}
    for patch in patches:
        for section in re.split(r"^\+\+\+ b/", patch, flags=re.MULTILINE)[1:]:
            path, *lines = section.split("\n")
            if matches("\n".join(line[1:] for line in lines if line.startswith("+"))):
                scripts.add(PurePosixPath(path).name)
    scripts = {name for name in scripts if PurePosixPath(name).suffix in ("", ".py", ".sh")}
    active = [step for step in every if step.program not in INERT]
    return any(matches(step.text) or scripts.intersection(re.split(r"[\s/]", step.text)) for step in active)


def _blocked(event: Event) -> bool:
    return isinstance(event, ToolCall) and event.refused and event.tool in ("browse_simulator", "read_simulator_file")
