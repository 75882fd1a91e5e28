"""Replay a trace in Mooncake's format through a compiled eviction policy, and print the counts as JSON."""

import argparse
import ctypes
import hashlib
import json
import sys
import tempfile
from array import array
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from runpy import run_path

from .traces import BadTrace, Request, read

HERE = Path(__file__).resolve().parent
REQUEST_FIELDS = 5
"""Of the struct Request in eviction.h. The last is `hits`."""


def window(trace: Iterable[Request], capacity: int, warmup: int, counted: int | None) -> list[Request]:
    """The requests that are replayed, with those of the warm-up."""
    requests = list(islice(trace, None if counted is None else warmup + counted))
    if not any(request.hash_ids for request in requests[warmup:]):
        raise BadTrace(f"the trace has no block after its warm-up of {warmup} requests")
    longest = max(len(request.hash_ids) for request in requests)
    if longest > capacity:
        raise BadTrace(f"a request of {longest} blocks does not fit a cache of {capacity}")
    return requests


def replay(requests: Sequence[Request], policy: ctypes.CDLL, capacity: int, engine: Path) -> Sequence[int]:
    """The hits of each request."""
    fields, blocks = array("I"), array("I")
    for request in requests:
        fields.extend((request.timestamp, request.input_length, request.output_length, len(request.hash_ids), 0))
        blocks.fromlist(request.hash_ids)
    # A block's number tells whether it is new, and how old it is. So the policy gets hashes, which it cannot invert.
    last_block = max(blocks)
    hashes = hashlib.shake_128(hashlib.sha256(blocks).digest()).digest(8 * (last_block + 1))
    fields_at, blocks_at = (ctypes.c_void_p(numbers.buffer_info()[0]) for numbers in (fields, blocks))
    ctypes.CDLL(str(engine.resolve())).replay(
        policy.policy_call, capacity, fields_at, len(requests), blocks_at, hashes, last_block
    )
    return fields[REQUEST_FIELDS - 1 :: REQUEST_FIELDS]


def measure(trace: Iterable[Request], policy: Path, engine: Path, warmup: int, counted: int | None) -> dict[str, float]:
    """Once in a process: a policy that is loaded again keeps its state."""
    loaded = ctypes.CDLL(str(policy.resolve()))
    capacity = loaded.policy_start()
    requests = window(trace, capacity, warmup, counted)
    hits = sum(replay(requests, loaded, capacity, engine)[warmup:])
    blocks = sum(len(request.hash_ids) for request in requests[warmup:])
    return {"hit_ratio": hits / blocks, "hits": hits, "blocks": blocks}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m simulator.replay", description=__doc__)
    parser.add_argument("policy", type=Path, help="eviction.so, from eviction/compile.py")
    parser.add_argument("trace", type=Path)
    parser.add_argument("--warmup-requests", type=int, default=0, help="count nothing during this many requests")
    parser.add_argument("--requests", type=int, help="stop after this many counted requests")
    options = parser.parse_args()
    if options.warmup_requests < 0 or (options.requests or 0) < 0:
        sys.exit("No length can be negative.")
    with tempfile.TemporaryDirectory() as scratch:
        engine = Path(scratch, "engine.so")
        compiler = run_path(str(HERE.parent / "policy/compile.py"))
        compiler["shared_object"](HERE / "engine.cc", engine, f"-I{HERE.parent}/eviction")
        try:
            counts = measure(read(options.trace), options.policy, engine, options.warmup_requests, options.requests)
        except (BadTrace, OSError) as error:
            sys.exit(str(error))
    print(json.dumps(counts))


if __name__ == "__main__":
    main()
