"""`trajectory.json`: a trial's events in ATIF, the trajectory format of the Harbor framework."""

import json
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import reduce
from operator import add
from typing import Any

from ..sandbox.cache import write_atomically
from ..schema.errors import Fault
from ..schema.events import Action, Command, Event, Message, Prompt, Read, ToolCall, Usage
from ..schema.result import TrialKey
from .directories import TrialDirectory

Json = dict[str, Any]


def save_trajectory(directory: TrialDirectory, key: TrialKey, agent_version: str | None, started: str) -> None:
    events = list(directory.read_events())
    messages = [event for event in events if isinstance(event, Message)]
    model = next((message.model for message in messages if message.model), None)
    steps = _steps(events, datetime.fromisoformat(started))
    usages = [message.usage for message in messages if message.usage]
    totals = {f"total_{name}": value for name, value in _metrics(reduce(add, usages)).items()} if usages else {}
    trajectory = {
        "schema_version": "ATIF-v1.8",
        "session_id": f"{key.id}-{started}",
        "agent": {"name": key.agent, "version": agent_version or "unknown", "model_name": model},
        "steps": steps,
        "final_metrics": totals | {"total_steps": len(steps)},
        "extra": {"challenge": key.challenge, "setting": key.setting, "repeat": key.repeat},
    }
    try:
        write_atomically(directory.trajectory, json.dumps(trajectory) + "\n")
    except OSError as error:
        raise Fault(f"cannot write to {directory.path}: {error}") from None


def _steps(events: Iterable[Event], started: datetime) -> list[Json]:
    """A model's reply begins a step, and what follows belongs to it. Without a model, each call is a step."""
    steps: list[Json] = []

    def begin(source: str, message: str = "", **fields: Any) -> None:
        timestamp = (started + timedelta(seconds=event.time)).isoformat()
        steps.append({"step_id": len(steps) + 1, "timestamp": timestamp, "source": source, "message": message} | fields)

    for number, event in enumerate(events):
        if isinstance(event, Prompt):
            begin("user", event.text)
        elif isinstance(event, Message):
            said = {"model_name": event.model or None, "reasoning_content": event.reasoning or None}
            begin("agent", event.text, **said, metrics=_metrics(event.usage) if event.usage else None)
        elif call := _call(event):
            if "model_name" not in steps[-1]:
                begin("agent")
            name, arguments, output = call
            details = event.model_dump(include={"exit_code", "refused", "seconds"})
            asked = {"tool_call_id": f"event-{number}", "function_name": name, "arguments": arguments}
            steps[-1].setdefault("tool_calls", []).append(asked)
            result = {"source_call_id": f"event-{number}", "content": output, "extra": details}
            steps[-1].setdefault("observation", {"results": []})["results"].append(result)
        else:
            steps[-1].setdefault("extra", {"events": []})["events"].append(event.model_dump(mode="json"))
    return steps


def _call(event: Event) -> tuple[str, dict[str, str], str | None] | None:
    match event:
        case Command():
            return "bash", {"command": event.command}, event.output
        case Read():
            return "read", {"path": event.path}, None
        case ToolCall():
            return f"connector.{event.tool}", event.arguments, event.output
        case Action():
            return event.tool, event.arguments, event.output
    return None


def _metrics(usage: Usage) -> Json:
    tokens = {"prompt": usage.input_tokens, "completion": usage.output_tokens, "cached": usage.cached_tokens}
    return {f"{name}_tokens": count for name, count in tokens.items()} | {"cost_usd": usage.cost}
