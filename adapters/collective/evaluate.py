"""Runs a submitted program on a fabric, checks the schedule that it returns, and times it."""

import json
from pathlib import Path

from adapters.collective.simulator.timing import Fabric, measure
from adapters.collective.workspace.tools.check import Wrong, checked_schedule
from pytest_archeval.guest.kit import BadChallenge, Job, Metrics, Reject, run

MAX_RANKS, MAX_BLOCKS = 128, 2048


def simulate(job: Job, workload: Path) -> Metrics:
    fabric = read_fabric(workload)
    run(["untrusted", "true"], fails_with=BadChallenge)  # A kernel without Landlock is no fault of the program.
    try:
        steps = checked_schedule(job.submission / job.deliverables[0], fabric, ["untrusted"], show_errors=False)
    except Wrong as wrong:
        raise Reject(f"{wrong.rule}. tools/check.py says more") from None
    return measure(fabric, steps)


def read_fabric(workload: Path) -> Fabric:
    try:
        fabric: Fabric = json.loads(workload.read_bytes())
        _validate(fabric)
    except KeyError as key:
        raise BadChallenge(f"the fabric {workload.name} lacks {key}") from None
    except (OSError, ValueError, TypeError, IndexError) as error:
        raise BadChallenge(f"the fabric {workload.name} is malformed: {error}") from None
    return fabric


def _validate(fabric: Fabric) -> None:
    ranks, links = fabric["ranks"], fabric["links"]
    if fabric["collective"] not in ("allgather", "allreduce"):
        raise ValueError("`collective` must be allgather or allreduce")
    if not (2 <= ranks <= MAX_RANKS and 1 <= ranks * fabric["blocks_per_rank"] <= MAX_BLOCKS):
        raise ValueError(f"it must have 2 to {MAX_RANKS} ranks, and at most {MAX_BLOCKS} blocks in all")
    if min(fabric["block_bytes"], *(link["gb_per_s"] for link in links)) <= 0:
        raise ValueError("`block_bytes` and every `gb_per_s` must be positive")
    if min(fabric["barrier_us"], *(link["latency_us"] for link in links)) < 0:
        raise ValueError("`barrier_us` and `latency_us` cannot be negative")
    for sender in range(ranks):
        for receiver in range(ranks):
            route = [links[number] for number in fabric["routes"][sender][receiver]]
            if [sender, *(link["to"] for link in route)] != [*(link["from"] for link in route), receiver]:
                raise ValueError(f"routes[{sender}][{receiver}] does not lead from the one rank to the other")
