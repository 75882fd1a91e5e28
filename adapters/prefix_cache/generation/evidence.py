"""The figures that an agent gets on a trace, without any of its blocks. `archeval evidence` runs this file."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import quantiles

from adapters.prefix_cache.generation.bounds import belady, leading, lru
from adapters.prefix_cache.inputs import Settings, requests_of
from adapters.prefix_cache.simulator.replay import window
from adapters.prefix_cache.simulator.traces import BadTrace, Request
from pytest_archeval.guest.kit import BadChallenge

INTRODUCTION = """\
# The traces

A sample has one JSON object on each line, for one request: its `timestamp` in milliseconds, its `input_length` and
`output_length` in tokens, and in `hash_ids` a number for each block of its prompt. A policy never sees these numbers.

A follow-up is a request of which most blocks, and at least two, have been seen before. Its pause is the time since
the last of those was used. Three figures together are the 10th, 50th and 90th percentile. The hit ratios leave out the
warm-up. Belady's policy knows every later request, so no policy hits more.
"""


def summary(traces: Iterable[tuple[str, Sequence[Request]]], settings: Settings) -> str:
    """The text of evidence/workloads.md."""
    rows = [{"Trace": re.sub(r"[^\w.-]", "_", name), **figures(requests, settings)} for name, requests in traces]
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    return INTRODUCTION + "\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def figures(requests: Sequence[Request], settings: Settings) -> Mapping[str, str]:
    uses = Counter(block for request in requests for block in request.hash_ids)
    pauses = _pauses(requests)
    capacity, warmup = settings.cache_blocks, settings.warmup_requests
    counted = sum(len(request.hash_ids) for request in requests[warmup:])
    return {
        "Minutes": f"{requests[-1].timestamp / 60_000:.0f}",
        "Blocks": f"{uses.total():,}",
        "Distinct": f"{len(uses):,}",
        "Used once": f"{list(uses.values()).count(1) / len(uses):.0%}",
        "Prompt, tokens": _percentiles([request.input_length for request in requests]),
        "Follow-ups": f"{len(pauses) / len(requests):.0%}",
        "Pause, seconds": _percentiles(pauses),
        "LRU's hit ratio": f"{sum(lru(requests, capacity)[warmup:]) / counted:.3f}",
        "Belady's": f"{sum(belady(requests, capacity)[warmup:]) / counted:.3f}",
    }


def _pauses(requests: Sequence[Request]) -> list[float]:
    last_used: dict[int, int] = {}
    pauses = []
    for request in requests:
        known = leading(request.hash_ids, last_used)
        if known >= 2 and 2 * known > len(request.hash_ids):
            pauses.append((request.timestamp - last_used[request.hash_ids[known - 1]]) / 1000)
        last_used |= dict.fromkeys(request.hash_ids, request.timestamp)
    return pauses


def _percentiles(values: Sequence[float]) -> str:
    if len(values) < 2:
        return "-"
    deciles = quantiles(values, n=10, method="inclusive")
    return " / ".join(f"{deciles[at]:,.0f}" for at in (0, 4, 8))


def main(out: Path, card: str) -> None:
    """Summarise the samples and the workloads of the challenge in the working directory."""
    settings = Settings.of(json.loads(card)["parameters"])
    paths = [*sorted(Path("evidence").glob("*.jsonl*")), *sorted(Path("workloads").iterdir())]
    traces = ((path.name.partition(".json")[0], window(requests_of(path, settings), *settings)) for path in paths)
    (out / "workloads.md").write_text(summary(traces, settings))


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), sys.argv[2])
    except (BadTrace, BadChallenge) as error:
        sys.exit(str(error))
