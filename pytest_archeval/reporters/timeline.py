"""What happened in a trial, in order, with the diff of each edit."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..schema import events
from ..store.diffs import read_diffs
from ..store.directories import TrialDirectory
from .text import number, one_line, quantity, verdict_line


@dataclass(frozen=True)
class Moment:
    time: float
    kind: str
    heading: str
    body: str


def timeline(directory: TrialDirectory, changes: Mapping[int, str], max_events: int | None = None) -> Iterator[Moment]:
    """`changes` describes each submission. Of too many events, those in the middle are left out."""
    recorded = sorted((event for event in directory.read_events() if not _echoes_verdict(event)), key=_start)
    half = max_events // 2 if max_events and len(recorded) > max_events else len(recorded)
    kept = recorded[:half] + recorded[max(half, len(recorded) - half) :]
    diffs = read_diffs(directory.history, [event.commit for event in kept if isinstance(event, events.Edit)])
    for index, event in enumerate(kept):
        if index == half:
            heading = f"{len(recorded) - len(kept):,} events are left out here. `archeval show` prints them"
            yield Moment(_start(event), "gap", heading, "")
        heading, body = _describe(event, diffs, changes)
        yield Moment(_start(event), event.kind, one_line(heading), body)


def _start(event: events.Event) -> float:
    """A command is recorded when it ends, which is after the submissions and edits that it caused."""
    return max(0, round(event.time - event.seconds, 4)) if isinstance(event, events.Command) else event.time


def _describe(event: events.Event, diffs: Mapping[str, str], changes: Mapping[int, str]) -> tuple[str, str]:
    match event:
        case events.Prompt():
            return event.text.partition("\n")[0].lstrip("# "), event.text
        case events.Message():
            return event.model, "\n\n".join(filter(None, [event.reasoning, event.text]))
        case events.Command():
            return f"exit {number(event.exit_code, 'd')}, {event.seconds:.1f} s", f"$ {event.command}\n{event.output}"
        case events.Read():
            return event.path, ""
        case events.Action():
            return event.tool, "\n".join([*map(": ".join, event.arguments.items()), event.output])
        case events.Edit():
            return ", ".join(event.paths), diffs.get(event.commit, "")
        case events.Activity():
            counts = {
                "programs run": event.programs,
                "modules imported": event.modules,
                "evidence read": event.evidence,
            }
            heading = ", ".join(f"{name}: {len(seen)}" for name, seen in counts.items() if seen)
            lines = [" ".join(program.argv) for program in event.programs]
            packages = dict.fromkeys(f"import {name.partition('.')[0]}" for name in event.modules)
            return heading, "\n".join([*lines, *packages, *event.evidence])
        case events.ToolCall():
            return " ".join([event.tool, *event.arguments.values()]) + " (refused)" * event.refused, event.output
        case events.Submitted():
            return f"{event.number}: {changes.get(event.number, 'it has no verdict in the result')}", ""
        case events.Verified():
            metrics = ", ".join(f"{name} {quantity(value)}" for name, value in event.verdict.metrics.items())
            return f"{event.number}: {verdict_line(event.verdict)}", f"{metrics}\n{event.verdict.detail}".strip()
        case events.Ended():
            return event.reason, ""


def _echoes_verdict(event: events.Event) -> bool:
    return isinstance(event, events.ToolCall) and event.tool in ("submit", "submit_and_wait") and not event.refused
