"""Describe traces without giving away an address: their branches' entropy, their footprints and reuse distances."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from math import inf, log2

from adapters.replay.workspace import events
from adapters.replay.workspace.events import Event

Figures = dict[str, object]
Describe = Callable[[list[Event], int], Figures]
"""Takes a trace, and the index of its first counted event."""
KINDS = ("Direct jumps", "Indirect jumps", "Conditional branches", "Direct calls", "Indirect calls", "Returns")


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


def percent(part: float, whole: float) -> str:
    return f"{part / whole:.1%}" if whole else "-"


def shares(label: str, values: Iterable[float], bounds: Sequence[int]) -> Figures:
    counts = Counter(values)
    below = {bound: sum(n for value, n in counts.items() if value < bound) for bound in bounds}
    return {f"{label} below {bound:,}": percent(n, counts.total()) for bound, n in below.items()}


def entropy(outcomes: Sequence[Event], history_bits: int) -> Figures:
    counts: Counter[tuple[int, int, int]] = Counter()
    history = 0
    for branch in outcomes:
        counts[branch.pc, history, branch.taken] += 1
        history = (history << 1 | branch.taken) % (1 << history_bits)
    bits = sum(n * log2(1 + counts[pc, past, 1 - taken] / n) for (pc, past, taken), n in counts.items())
    return {
        f"Entropy in bits, given the address and the last {history_bits} outcomes": round(
            bits / max(len(outcomes), 1), 3
        ),
        f"Such contexts with {history_bits} outcomes": len({key[:2] for key in counts}),
    }


def branches(whole: Sequence[Event], start: int) -> Figures:
    trace = whole[start:]
    instructions, kinds = sum(event.instructions for event in trace), Counter(event.what for event in trace)
    conditional = [event for event in trace if event.what == events.CONDITIONAL]
    taken = [event for event in trace if event.taken]
    distances = list(reuse_distances(event.pc for event in whole if event.taken))[
        sum(event.taken for event in whole[:start]) :
    ]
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
        "Conditional branches taken": percent(sum(event.taken for event in conditional), len(conditional)),
        "Static conditional branches": len(hottest),
        "Of which make 90% of the executions": bisect_left(hottest, 0.9 * len(conditional)) + 1,
        **entropy(conditional, 0),
        **entropy(conditional, 8),
        **entropy(conditional, 24),
        "Static branches that are ever taken": len({event.pc for event in taken}),
        **shares("Taken branches with a reuse distance", distances, (512, 1024, 2048, 4096)),
        **shares("Static targets, returns aside, at a byte distance", offsets.values(), (1 << 7, 1 << 13, 1 << 20)),
        "Indirect branches that change target": percent(changes, len(indirect)),
        "Range of the call depth": max(depths, default=0) - min(depths, default=0),
    }


def accesses(whole: Sequence[Event], start: int, distance_bits: range = range(9, 19)) -> Figures:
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
        **shares("Loads and stores with a reuse distance", (d for _, d in demands), [1 << n for n in distance_bits]),
        **{
            f"When an instruction moves to another line, it is {move}": percent(moves[move], moves.total())
            for move in ("the next line", "a page or more away")
        },
        "Or it repeats another stride within a page": percent(moves["the same stride"], moves.total()),
    }


def page(scored: Mapping[str, Figures], samples: Mapping[str, Figures], items: str, reader: str) -> str:
    """`evidence/workloads.md`. `items` are what a reuse distance counts, and `reader` says how to read a sample."""
    parts = [
        "# Workloads",
        "The figures describe the counted part of each trace, after its warm-up. A reuse distance is the number of\n"
        f"distinct {items} since the last use of the same one, which may lie in the warm-up.",
        "## The programs that you are scored on",
        _table(scored),
    ]
    if samples:
        note = f"These are other programs. Each trace begins with its warm-up. {reader}"
        parts += ["## The samples in this directory", note, _table(samples)]
    return "\n\n".join(parts) + "\n"


def _table(columns: Mapping[str, Figures]) -> str:
    labels = dict.fromkeys(label for figures in columns.values() for label in figures)
    rows = [["", *(name.replace("|", "\\|") for name in columns)], ["---"] * (1 + len(columns))]
    rows += [[label, *(str(figures.get(label, 0)) for figures in columns.values())] for label in labels]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
