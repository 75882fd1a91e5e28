"""Put the samples that tools.traces.record left, and summaries, in the evidence: `python -m tools.traces.evidence`."""

import shutil
import subprocess
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import accumulate
from math import inf, log2

from tabulate import tabulate

from adapters.champsim.workspace import packed
from adapters.replay.workspace import events
from adapters.replay.workspace.events import Event
from tools.traces.record import ROOT, SCRATCH, logged, logger, stored
from tools.traces.windows import TRACES, first_counted

Figures = dict[str, object]
Describe = Callable[[list[Event], int], Figures]
"""Takes a trace, and the index of its first counted event."""
KINDS = ("Direct jumps", "Indirect jumps", "Conditional branches", "Direct calls", "Indirect calls", "Returns")
REPLAY_PAGE = """\
# Workloads

The figures describe the counted part of each trace, after its warm-up. A reuse distance is the number of distinct
{items} since the last use of the same one, which may lie in the warm-up.

## The programs that you are scored on

{scored}

## The samples in this directory

These are other programs of the same kinds, and `events.py` reads them. Each has the length of a scored trace, and
begins with its warm-up.

{sample}
"""
CHAMPSIM_PAGE = """\
# Workloads

These figures describe the samples in this directory, which `packed.py` reads. You are scored on traces of the same
programs and the same length, on other inputs and at other addresses.

A reuse distance is the number of distinct {items} since the last use of the same one.

{sample}
"""


def reuse_distances(keys: Iterable[Hashable]) -> Iterator[float]:
    last: dict[Hashable, int] = {}
    times: list[int] = []
    for now, key in enumerate(keys):
        if key in last:
            rank = bisect_left(times, last[key])
            del times[rank]
        yield len(times) - rank if key in last else inf
        last[key] = now
        times.append(now)


def shares(label: str, values: Iterable[float], bounds: Sequence[int]) -> Figures:
    counts = Counter(values)
    below = {bound: sum(n for value, n in counts.items() if value < bound) for bound in bounds}
    return {f"{label} below {bound:,}": f"{n / counts.total():.1%}" for bound, n in below.items()}


def entropy(outcomes: Sequence[Event], history_bits: int) -> Figures:
    counts: Counter[tuple[int, int, int]] = Counter()
    history = 0
    for branch in outcomes:
        counts[branch.pc, history, branch.taken] += 1
        history = (history << 1 | branch.taken) % (1 << history_bits)
    bits = sum(n * log2(1 + counts[pc, past, 1 - taken] / n) for (pc, past, taken), n in counts.items())
    return {
        f"Entropy in bits, given the address and the last {history_bits} outcomes": round(bits / len(outcomes), 3),
        f"Such contexts with {history_bits} outcomes": len({key[:2] for key in counts}),
    }


def branches(whole: Sequence[Event], start: int) -> Figures:
    trace = whole[start:]
    instructions, kinds = sum(event.instructions for event in trace), Counter(event.what for event in trace)
    conditional = [event for event in trace if event.what == events.CONDITIONAL]
    taken = [event for event in trace if event.taken]
    distances = list(reuse_distances(event.pc for event in whole if event.taken))[-len(taken) :]
    hottest = list(accumulate(sorted(Counter(event.pc for event in conditional).values(), reverse=True)))
    indirect = [event for event in taken if event.what in (events.INDIRECT_JUMP, events.INDIRECT_CALL)]
    targets: dict[int, int] = {}
    changes = 0
    for event in indirect:
        changes += targets.get(event.pc, event.address) != event.address
        targets[event.pc] = event.address
    offsets = {event.pc: abs(event.address - event.pc) for event in taken if event.what != events.RETURN}
    depths = list(
        accumulate({events.CALL: 1, events.INDIRECT_CALL: 1, events.RETURN: -1}.get(e.what, 0) for e in taken)
    )
    return {
        "Instructions": instructions,
        **{f"{name} per 1,000 instructions": round(1000 * kinds[i] / instructions, 1) for i, name in enumerate(KINDS)},
        "Conditional branches taken": f"{sum(event.taken for event in conditional) / len(conditional):.1%}",
        "Static conditional branches": len(hottest),
        "Of which make 90% of the executions": bisect_left(hottest, 0.9 * len(conditional)) + 1,
        **entropy(conditional, 0),
        **entropy(conditional, 8),
        **entropy(conditional, 24),
        "Static branches that are ever taken": len({event.pc for event in taken}),
        **shares("Taken branches with a reuse distance", distances, (512, 1024, 2048, 4096)),
        **shares("Static targets, returns aside, at a byte distance", offsets.values(), (1 << 7, 1 << 13, 1 << 20)),
        "Indirect branches that change target": f"{changes / len(indirect):.1%}",
        "Range of the call depth": max(depths) - min(depths),
    }


def accesses(whole: Sequence[Event], start: int) -> Figures:
    """The stream that reaches the last-level cache, or the loads and stores of a program."""
    trace = whole[start:]
    instructions, kinds = sum(event.instructions for event in trace), Counter(event.what for event in trace)
    trace = [event for event in trace if event.what > events.NOTHING]
    every_distance = list(reuse_distances(event.address for event in whole if event.what > events.NOTHING))
    distances = zip(trace, every_distance[-len(trace) :], strict=True)
    demands = [(event, distance) for event, distance in distances if event.what != events.WRITEBACK]
    lines: dict[int, int] = {}
    strides: dict[int, int] = {}
    moves: Counter[str] = Counter()
    for event, _ in demands:
        if stride := (event.address - lines.get(event.pc, event.address)) // events.LINE_BYTES:
            repeated = "the next line" if stride == 1 else "the same stride" if stride == strides.get(event.pc) else ""
            moves[repeated if abs(stride) < 64 else "a page or more away"] += 1
            strides[event.pc] = stride
        lines[event.pc] = event.address
    hottest = list(accumulate(sorted(Counter(event.pc for event, _ in demands).values(), reverse=True)))
    names = {events.LOAD: "Loads", events.STORE: "Stores", events.WRITEBACK: "Writebacks"}
    return {
        "Instructions": instructions,
        **{f"{names[k]} per 1,000 instructions": round(1000 * kinds[k] / instructions, 1) for k in names if kinds[k]},
        "Distinct lines": len({event.address for event in trace}),
        "Instructions that make 90% of the loads and stores": bisect_left(hottest, 0.9 * len(demands)) + 1,
        **shares("Loads and stores with a reuse distance", (d for _, d in demands), [1 << n for n in range(9, 19)]),
        **{
            f"When an instruction moves to another line, it is {move}": f"{moves[move] / moves.total():.1%}"
            for move in ("the next line", "a page or more away")
        },
        "Or it repeats another stride within a page": f"{moves['the same stride'] / moves.total():.1%}",
    }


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
        found.append(Event(0, 0, 1, events.NOTHING, 0))
        for slot, address in enumerate(addresses):
            if address:
                line, what = address - address % events.LINE_BYTES, events.STORE if slot < 2 else events.LOAD
                found.append(Event(int.from_bytes(head[:8], "little"), line, 0, what, 0))
    return found


def table(names: list[str], load: Callable[[str], list[Event]], describe: Describe) -> str:
    columns = []
    for name in names:
        trace = load(name)
        columns.append(describe(trace, first_counted(name, trace)))
    rows = [[label, *(column[label] for column in columns)] for label in columns[0]]
    programs = [name.partition("-")[2].partition(".")[0] for name in names]
    return tabulate(rows, ["", *programs], "github", disable_numparse=True)


def publish(challenge: str, names: list[str], load: Callable[[str], list[Event]], describe: Describe) -> None:
    """The other challenges on the same traces link to these files."""
    directory = ROOT / "challenges" / challenge / "evidence"
    samples = [name for name in names if name.startswith("sample-")]
    scored = [name for name in names if name.startswith("scored-")]
    parts = {"items": "taken branches" if describe is branches else "lines", "sample": table(samples, load, describe)}
    if scored:
        parts["scored"] = table(scored, load, describe)
    (directory / "workloads.md").write_text((REPLAY_PAGE if scored else CHAMPSIM_PAGE).format(**parts))
    for name in samples:
        shutil.copy(stored(name), directory)


if __name__ == "__main__":
    if not SCRATCH.is_dir():
        raise SystemExit("Run tools.traces.record first.")
    publish("branch_predictor", [name for name in TRACES if name.endswith(".branches")], read, branches)
    publish("cache_replacement", [name for name in TRACES if name.endswith(".accesses")], read, accesses)
    front = [f"sample-{name}.instructions" for name in ("gcc", "python", "sqlite")]
    publish("champsim_predictor", front, read_branches, branches)
    memory = [f"sample-{name}.instructions" for name in ("fft", "gmres", "minisat", "power")]
    publish("champsim_replacement", memory, read_loads_and_stores, accesses)
