"""Runs a scheduling program as the verifier does, and checks that its schedule computes the collective.

    python3 tools/check.py schedule.py evidence/*.json [--save DIRECTORY]

It says nothing about how long the schedule takes.
"""

import argparse
import json
import resource
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

MAX_STEPS = 256
MAX_SENT_BLOCKS = 200_000
MAX_SCHEDULE_BYTES = 8 << 20

Fabric = dict[str, Any]
Transfer = tuple[str, int, int, list[int]]
"""The operation, the sender, the receiver and the blocks."""
Schedule = list[list[Transfer]]


class Wrong(Exception):
    """`rule` is fixed text. `place` comes from the program, which could use it to pass on a hidden fabric."""

    def __init__(self, rule: str, place: str = "") -> None:
        super().__init__(f"{rule}: {place}" if place else rule)
        self.rule = rule


def checked_schedule(program: Path, fabric: Fabric, wrapper: Sequence[str] = (), show_errors: bool = True) -> Schedule:
    """The program runs twice, so that a schedule which depends on chance or on the machine's load is refused."""
    text = _run(program, fabric, wrapper, show_errors)
    if text != _run(program, fabric, wrapper, show_errors):
        raise Wrong("the program gave two different schedules for one fabric")
    try:
        steps: Schedule = json.loads(text)
    except (ValueError, RecursionError):
        raise Wrong("the program returned no schedule") from None
    check(fabric, steps)
    return steps


def _run(program: Path, fabric: Fabric, wrapper: Sequence[str], show_errors: bool) -> bytes:
    launcher = Path(__file__).with_name("launch.py").read_text()
    command = [*wrapper, sys.executable, "-P", "-c", launcher, str(program)]
    errors = None if show_errors else subprocess.DEVNULL
    with TemporaryFile() as output:
        if subprocess.run(command, input=json.dumps(fabric).encode(), stdout=output, stderr=errors).returncode:
            raise Wrong("the program failed")
        output.seek(0)
        text = output.read(MAX_SCHEDULE_BYTES + 1)
    if len(text) > MAX_SCHEDULE_BYTES:
        raise Wrong(f"the schedule is larger than {MAX_SCHEDULE_BYTES >> 20} MB as JSON")
    return text


def check(fabric: Fabric, steps: Any) -> None:
    """Follows whose contributions each rank's copy of each block holds, as a set of bits. Raises Wrong."""
    ranks, per_rank = fabric["ranks"], fabric["blocks_per_rank"]
    blocks = range(ranks * per_rank)
    _check_form(steps, ranks, len(blocks))
    if fabric["collective"] == "allreduce":
        wanted = [(1 << ranks) - 1 for _ in blocks]
    else:
        wanted = [1 << (block // per_rank) for block in blocks]
    held = [[whole & (1 << rank) for whole in wanted] for rank in range(ranks)]

    for number, step in enumerate(steps):
        _apply(step, held, f"step {number}")
    for rank in range(ranks):
        for block in blocks:
            if held[rank][block] != wanted[block]:
                raise Wrong("a block is missing or incomplete at the end", f"block {block} of rank {rank}")


def _apply(step: list[Transfer], held: list[list[int]], name: str) -> None:
    before = [list(row) for row in held]
    written: dict[tuple[int, int], str] = {}
    for operation, sender, receiver, blocks in step:
        for block in blocks:
            value = before[sender][block]
            rule = ""
            if not value:
                rule = "a rank sends a block that it does not have"
            elif (receiver, block) in written and "copy" in (operation, written[receiver, block]):
                rule = "a copy races with another write to the same block"
            elif operation == "add" and value & held[receiver][block]:
                rule = "a contribution is added twice"
            if rule:
                raise Wrong(rule, f"{name}, block {block} from rank {sender} to rank {receiver}")
            written[receiver, block] = operation
            held[receiver][block] = value if operation == "copy" else value | held[receiver][block]


def _check_form(steps: Any, ranks: int, blocks: int) -> None:
    if not isinstance(steps, list) or not all(isinstance(step, list) for step in steps):
        raise Wrong("a schedule must be a list of steps, each a list of transfers")
    if len(steps) > MAX_STEPS:
        raise Wrong(f"the schedule has more than {MAX_STEPS} steps")
    sent = 0
    for transfer in (transfer for step in steps for transfer in step):
        match transfer:
            case ["copy" | "add", sender, receiver, list(numbers)]:
                sent += len(numbers)
            case _:
                raise Wrong('a transfer must be ["copy" or "add", sender, receiver, [blocks]]', f"{transfer!r:.200}")
        if sent > MAX_SENT_BLOCKS:
            raise Wrong(f"the schedule sends more than {MAX_SENT_BLOCKS:,} blocks")
        if not _all_below([sender, receiver], ranks) or sender == receiver:
            raise Wrong("a transfer must join two different ranks of the fabric", f"{transfer!r:.200}")
        if not _all_below(numbers, blocks):
            raise Wrong("a transfer names a block that does not exist", f"{transfer!r:.200}")


def _all_below(numbers: list[Any], limit: int) -> bool:
    return all(type(number) is int and 0 <= number < limit for number in numbers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("fabrics", type=Path, nargs="+")
    parser.add_argument("--save", type=Path, help="write each schedule here, under its fabric's name")
    arguments = parser.parse_args()
    for path in arguments.fabrics:
        start = _spent()
        try:
            steps = checked_schedule(arguments.program, json.loads(path.read_bytes()))
        except Wrong as wrong:
            sys.exit(f"{path}: {wrong}")
        print(f"{path}: correct, {len(steps)} steps, {_spent() - start:.1f} CPU seconds for both runs and the check")
        if arguments.save:
            arguments.save.mkdir(parents=True, exist_ok=True)
            (arguments.save / path.name).write_text(json.dumps(steps))


def _spent() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


if __name__ == "__main__":
    main()
