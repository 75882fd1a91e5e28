"""Put the samples that tools.traces.record left, and summaries, in the evidence: `python -m tools.traces.evidence`."""

import shutil
import subprocess
from collections.abc import Callable, Sequence

from adapters.champsim.workspace import packed
from adapters.replay.generation.summaries import Describe, Figures, accesses, branches, page
from adapters.replay.workspace import events
from adapters.replay.workspace.events import Event
from tools.traces.record import ROOT, SCRATCH, logged, logger, stored
from tools.traces.windows import CHAMPSIM_KINDS, TRACES, first_counted


def loads_and_stores(whole: Sequence[Event], start: int) -> Figures:
    code = {event.pc // events.LINE_BYTES for event in whole[start:]}
    return accesses(whole, start, range(6, 15)) | {"Distinct lines of code": len(code)}


def read(name: str) -> list[Event]:
    return list(events.read(stored(name)))


def read_branches(name: str) -> list[Event]:
    records = b"".join(packed.unpack(stored(name)))
    subprocess.run(logger(), shell=True, input=records, check=True)
    return logged(accesses=False)


def read_loads_and_stores(name: str) -> list[Event]:
    found = []
    for record in packed.unpack(stored(name)):
        head, *addresses = packed.RECORD.unpack(record)
        pc = int.from_bytes(head[:8], "little")
        found.append(Event(pc, 0, 1, events.NOTHING, 0))
        for slot, address in enumerate(addresses):
            if address:
                line, what = address - address % events.LINE_BYTES, events.STORE if slot < 2 else events.LOAD
                found.append(Event(pc, line, 0, what, 0))
    return found


def figures(names: list[str], load: Callable[[str], list[Event]], describe: Describe) -> dict[str, Figures]:
    """By program."""
    found = {}
    for name in names:
        trace = load(name)
        found[name.partition("-")[2].partition(".")[0]] = describe(trace, first_counted(name, trace))
    return found


def publish(challenge: str, kind: str, load: Callable[[str], list[Event]], describe: Describe) -> None:
    """The other challenges on the same traces link to these files."""
    directory = ROOT / "challenges" / challenge / "evidence"
    samples = [name for name in TRACES if name.startswith("sample-") and name.endswith(kind)]
    scored = [name for name in TRACES if name.startswith("scored-") and name.endswith(kind)]
    items = "taken branches" if describe is branches else "lines"
    reader = f"`{'packed.py' if kind in CHAMPSIM_KINDS else 'events.py'}` reads them."
    text = page(figures(scored, load, describe), figures(samples, load, describe), items, reader)
    (directory / "workloads.md").write_text(text)
    for name in samples:
        shutil.copy(stored(name), directory)


if __name__ == "__main__":
    if not SCRATCH.is_dir():
        raise SystemExit("Run tools.traces.record first.")
    publish("branch_predictor", ".branches", read, branches)
    publish("cache_replacement", ".accesses", read, accesses)
    publish("champsim_predictor", ".frontend", read_branches, branches)
    publish("champsim_replacement", ".memory", read_loads_and_stores, loads_and_stores)
    publish("champsim_prefetcher", ".prefetch", read_loads_and_stores, loads_and_stores)
