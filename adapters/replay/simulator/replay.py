"""Replay a trace through compiled policies, and print the counts as JSON.

A trace is a stream of events (`.events`, see events.py) or has ChampSim's format. Either may be compressed with xz,
gzip or bzip2.
"""

import argparse
import bz2
import ctypes
import gzip
import json
import lzma
import sys
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from runpy import run_path
from typing import Any

HERE = Path(__file__).resolve().parent
BRANCHES = ["jump", "indirect_jump", "conditional", "call", "indirect_call", "return"]
EVENTS = [*BRANCHES, "nothing", "load", "store", "writeback"]
OPENERS: dict[str, Callable[..., Any]] = {".xz": lzma.open, ".gz": gzip.open, ".bz2": bz2.open}
ENDLESS = 2**63
SETTINGS = {
    "warmup_instructions": (0, "count nothing up to the first branch after this many instructions"),
    "warmup_accesses": (0, "count nothing during this many loads and stores at the last-level cache"),
    "instructions": (ENDLESS, "stop at the first branch after this many counted instructions"),
    "accesses": (ENDLESS, "stop after this many counted loads and stores at the last-level cache"),
    "l2_sets": (1024, "the sets of the L2 cache, which filters a trace in ChampSim's format"),
}
"""The default and the meaning of each field of the engine's Settings, in their order."""


class Counts(ctypes.Structure):
    _fields_ = (
        ("instructions", ctypes.c_uint64),
        ("events", ctypes.c_uint64 * len(EVENTS)),
        ("misses", ctypes.c_uint64 * len(EVENTS)),
    )


class Progress(ctypes.Structure):
    _fields_ = (("counts", Counts), ("warmup", Counts), ("warm", ctypes.c_bool), ("done", ctypes.c_bool))


def compile_engine() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as scratch:
        library = Path(scratch, "engine.so")
        run_path(str(HERE.parent / "policy/compile.py"))["shared_object"](HERE / "engine.cc", library)
        return ctypes.CDLL(str(library))


def replay(options: argparse.Namespace) -> Progress:
    engine = ctypes.CDLL(str(options.engine.resolve())) if options.engine else compile_engine()
    engine.start.restype = ctypes.POINTER(Progress)
    paths = (options.predictor, options.btb, options.replacement, options.log)
    names = [path and bytes(path.resolve()) for path in paths]
    settings = (ctypes.c_uint64 * len(SETTINGS))(*(getattr(options, name) for name in SETTINGS))
    progress: Progress = engine.start(*names, settings).contents
    feed = engine.feed_events if ".events" in options.trace.suffixes else engine.feed_instructions
    pending = b""
    with OPENERS.get(options.trace.suffix, open)(options.trace, "rb") as stream:
        while not progress.done and (piece := stream.read(1 << 16)):
            pending += piece
            pending = pending[feed(pending, ctypes.c_size_t(len(pending))) :]
    if pending and not progress.done:
        sys.exit("The trace ends in the middle of a record.")
    engine.finish()
    return progress


def metrics(progress: Progress, options: argparse.Namespace) -> dict[str, float]:
    total, warmup = progress.counts, progress.warmup
    instructions = total.instructions - warmup.instructions
    if not instructions:
        sys.exit("The trace ends before the warm-up does." if total.instructions else "The trace is empty.")
    events = {kind: total.events[i] - warmup.events[i] for i, kind in enumerate(EVENTS)}
    misses = {kind: total.misses[i] - warmup.misses[i] for i, kind in enumerate(EVENTS)}
    found: dict[str, float] = {"instructions": instructions}
    if options.predictor or options.btb:
        if not any(events[kind] for kind in BRANCHES):
            sys.exit("The trace holds no branch.")
        found["branch_mpki"] = 1000 * sum(misses[kind] for kind in BRANCHES) / instructions
        found |= {f"{kind}_misses": misses[kind] for kind in (BRANCHES if options.btb else ["conditional"])}
    if options.replacement:
        if not events["load"] + events["store"]:
            sys.exit("The trace holds no access to the last-level cache.")
        found["llc_mpki"] = 1000 * (misses["load"] + misses["store"]) / instructions
        found["llc_misses"] = misses["load"] + misses["store"]
        found["llc_accesses"] = events["load"] + events["store"]
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path)
    for policy in ("predictor", "btb", "replacement"):
        parser.add_argument(f"--{policy}", type=Path, help=f"{policy}.so, from policy/compile.py")
    for setting, (default, meaning) in SETTINGS.items():
        parser.add_argument(f"--{setting.replace('_', '-')}", type=int, default=default, help=meaning)
    parser.add_argument("--log", type=Path, help="write each event to this file, as events.h lays it out")
    parser.add_argument("--engine", type=Path, help="a compiled engine.cc (default: compile it now)")
    arguments = parser.parse_args()
    if arguments.l2_sets < 1 or any(getattr(arguments, setting) < 0 for setting in SETTINGS):
        sys.exit("No length can be negative, and the L2 cache needs a set.")
    try:
        print(json.dumps(metrics(replay(arguments), arguments)))
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        sys.exit(f"The trace cannot be read: {error}")
