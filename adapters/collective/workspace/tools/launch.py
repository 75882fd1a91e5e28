"""Calls `schedule(fabric)` of the program named on the command line, with JSON on standard input and output."""

import json
import os
import random
import runpy
import sys
import time
from typing import Any

CLOCKS = ("time", "monotonic", "perf_counter", "process_time", "thread_time", "clock_gettime")


def stop_clocks() -> None:
    """A program that searched until a deadline would find a better schedule on an idle machine."""
    for name in CLOCKS:
        setattr(time, name, lambda *_: 0.0)
        setattr(time, f"{name}_ns", lambda *_: 0)


def plain(value: Any) -> Any:
    """NumPy's arrays and numbers, ranges and sets, as JSON knows them."""
    return value.tolist() if hasattr(value, "tolist") else list(value)


def main() -> None:
    fabric = json.load(sys.stdin)
    output = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What the program prints is no part of the schedule.
    stop_clocks()
    random.seed(0)
    steps = runpy.run_path(sys.argv[1], run_name="schedule")["schedule"](fabric)
    with output:
        output.write(json.dumps(steps, default=plain, separators=(",", ":")))


if __name__ == "__main__":
    main()
