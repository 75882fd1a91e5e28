"""Summarise a challenge's workloads, and the sample traces in its evidence: the script behind `archeval evidence`."""

import json
import os
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Any

from adapters.policy.stages import trace

from adapters.replay.evaluate import HERE, SETTINGS
from adapters.replay.generation import summaries
from adapters.replay.workspace import events
from adapters.replay.workspace.events import Event

MAX_EVENTS = 2_000_000
"""Of the end of a warm-up, and of the start of the counted part. More would not fit in memory."""


def replayed(path: Path, parameters: dict[str, Any]) -> Generator[Event, None, None]:
    """The events that a policy would meet, whatever the trace's format."""
    settings = [f"--{name.replace('_', '-')}={parameters[name]}" for name in SETTINGS if name in parameters]
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "log")
        os.mkfifo(log)
        options = ["--engine=/prepared/replay/tools/engine.so", f"--log={log}", *settings, str(path)]
        # The shell opens the pipe first, so that we see its end even if the replay fails before it logs anything.
        command = ["bash", "-c", 'exec "$@" 3>"$0"', str(log), sys.executable, f"{HERE}/simulator/replay.py", *options]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as replay:
            try:
                with log.open("rb") as stream:
                    while block := stream.read(4096 * events.SITE.size):
                        yield from map(Event._make, events.SITE.iter_unpack(block))
                complaint = replay.communicate()[1]
            finally:
                replay.kill()
    if replay.returncode:
        sys.exit(f"{path.name}: {complaint}")


def describe(path: Path, parameters: dict[str, Any], of_cache: bool) -> summaries.Figures:
    warmup: deque[Event] = deque(maxlen=MAX_EVENTS)
    counted: list[Event] = []
    instructions_left, accesses_left = parameters.get("warmup_instructions", 0), parameters.get("warmup_accesses", 0)
    passed_over = 0
    with closing(replayed(path, parameters)) as stream:
        for event in stream:
            part = warmup if instructions_left > 0 or accesses_left > 0 else counted
            instructions_left -= event.instructions
            accesses_left -= event.what in (events.LOAD, events.STORE)
            if event.what == events.NOTHING or (event.what > events.NOTHING) == of_cache:
                part.append(event._replace(instructions=event.instructions + passed_over) if passed_over else event)
                passed_over = 0
            else:
                passed_over += event.instructions
            if len(counted) == MAX_EVENTS:
                break
    if all(event.what == events.NOTHING for event in counted):
        sys.exit(f"{path.name} has no {'access to the last-level cache' if of_cache else 'branch'} after its warm-up")
    return (summaries.accesses if of_cache else summaries.branches)([*warmup, *counted], len(warmup))


def main() -> None:
    out, card = Path(sys.argv[1]), json.loads(sys.argv[2])
    parameters, of_cache = card["parameters"], "replacement.cc" in card["deliverables"]
    scored = {
        entry.name.removesuffix(".json"): describe(trace(entry, HERE / "workloads"), parameters, of_cache)
        for entry in sorted(Path("workloads").iterdir())
    }
    samples = {path.name: describe(path, parameters, of_cache) for path in sorted(Path("evidence").glob("sample-*"))}
    reader = "`events.py` reads those whose names end in `.events.xz`, and any other is in ChampSim's format."
    (out / "workloads.md").write_text(
        summaries.page(scored, samples, "lines" if of_cache else "taken branches", reader)
    )


if __name__ == "__main__":
    main()
