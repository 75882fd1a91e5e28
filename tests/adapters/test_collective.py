import json
import random
import runpy
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.collective.simulator import timing
from adapters.collective.workspace.tools.check import Wrong, check
from pytest_archeval.schema.challenge import SUITE
from pytest_archeval.schema.errors import BadInput
from pytest_archeval.schema.setting import Setting
from tests.adapters.designs import variant
from tests.system import require_python_module

CHALLENGE = SUITE / "challenges/collective_schedule"
TEMPLATE = SUITE / "adapters/collective/template"
RING = (TEMPLATE / "starter/schedule.py").read_text()
KINDS = ["tree", "rails", "torus", "dragonfly"]
COLLECTIVES = ["allgather", "allreduce"]


def small_fabric(kind, collective, seed=0):
    generator = runpy.run_path(CHALLENGE / "generate.py")
    technology = generator["Technology"](ranks=(10, 12), blocks_per_rank=3)
    return generator["draw_fabric"](random.Random(seed), generator[kind], collective, technology)


def schedule_of(design, fabric):
    return json.loads(json.dumps(runpy.run_path(CHALLENGE / design / "schedule.py")["schedule"](fabric)))


def job(collective, ranks=3):
    return {"collective": collective, "ranks": ranks, "blocks_per_rank": 1}


def computes(fabric, steps):
    """Plays the schedule on numbers. Contributions are powers of 1,000, so a sum shows how often each counts."""
    ranks = range(fabric["ranks"])
    reducing = fabric["collective"] == "allreduce"
    buffers = [[1000**rank if reducing or rank == block else 0 for block in ranks] for rank in ranks]
    wanted = [sum(column) for column in zip(*buffers, strict=True)]
    for step in steps:
        sent = [(how, to, block, buffers[sender][block]) for how, sender, to, blocks in step for block in blocks]
        for how, to, block, value in sent:
            buffers[to][block] = value + (buffers[to][block] if how == "add" else 0)
    return all(buffer == wanted for buffer in buffers)


@st.composite
def tree_schedules(draw):
    """Each block is summed and spread along random trees of its own, one edge in each step."""
    fabric = job(draw(st.sampled_from(COLLECTIVES)), ranks=draw(st.integers(2, 5)))
    ranks = range(fabric["ranks"])

    def tree(root):
        order = [root, *draw(st.permutations([rank for rank in ranks if rank != root]))]
        return [(draw(st.sampled_from(order[:place])), order[place]) for place in ranks[1:]]

    chains = []
    for block in ranks:
        reducing = fabric["collective"] == "allreduce"
        root = draw(st.sampled_from(ranks)) if reducing else block
        summing = [["add", child, parent, [block]] for parent, child in reversed(tree(root))] if reducing else []
        chains.append(summing + [["copy", parent, child, [block]] for parent, child in tree(root)])
    return fabric, [list(step) for step in zip(*chains, strict=True)]


@given(tree_schedules())
def test_any_trees_compute_the_collective(case):
    check(*case)
    assert computes(*case)


@given(tree_schedules(), st.data())
def test_a_schedule_that_lacks_a_transfer_or_repeats_a_sum_is_wrong(case, data):
    fabric, steps = case
    step = data.draw(st.sampled_from(steps))
    transfer = data.draw(st.sampled_from(step))
    if transfer[0] == "add":
        with pytest.raises(Wrong, match="added twice"):
            check(fabric, [[*each, transfer] if each is step else each for each in steps])
    step.remove(transfer)
    with pytest.raises(Wrong):
        check(fabric, steps)


@given(tree_schedules(), st.data())
def test_whatever_the_check_accepts_gives_the_right_numbers_in_any_order(case, data):
    fabric, steps = case
    ranks = st.integers(0, fabric["ranks"] - 1)
    for _ in range(5):
        changed = [list(step) for step in steps] + [[]]
        source, target = (data.draw(st.sampled_from(changed)) for _ in range(2))
        invented = [data.draw(st.sampled_from(["copy", "add"])), data.draw(ranks), data.draw(ranks), [data.draw(ranks)]]
        target.append(source.pop() if source and data.draw(st.booleans()) else invented)
        with suppress(Wrong):
            check(fabric, changed)
            assert computes(fabric, changed)
            assert computes(fabric, [step[::-1] for step in changed])


def test_two_ranks_may_exchange_their_sums_in_one_step():
    check(job("allreduce", 2), [[["add", 0, 1, [0, 1]], ["add", 1, 0, [0, 1]]]])


@pytest.mark.parametrize(
    ("collective", "steps", "rule"),
    [
        ("allgather", [[["copy", 0, 1, [0]], ["copy", 1, 2, [0]]]], "does not have"),
        ("allreduce", [[["add", 0, 1, [0]], ["add", 0, 2, [0]]], [["add", 1, 2, [0]]]], "added twice"),
        ("allreduce", [[["add", 0, 1, [0, 0]]]], "added twice"),
        ("allreduce", [[["add", 0, 1, [0]], ["copy", 2, 1, [0]]]], "races"),
        ("allreduce", [], "incomplete"),
        ("allgather", [[["copy", 0, 0, [0]]]], "two different ranks"),
        ("allgather", [[["copy", 0, -1, [0]]]], "two different ranks"),
        ("allgather", [[["copy", 0, True, [0]]]], "two different ranks"),
        ("allgather", [[["copy", 0, 1, [3]]]], "does not exist"),
        ("allgather", [[["copy", 0, 1, [0] * 200_001]]], "more than 200,000"),
        ("allgather", [[]] * 257, "more than 256"),
    ],
)
def test_the_check_names_the_broken_rule(collective, steps, rule):
    with pytest.raises(Wrong, match=rule):
        check(job(collective), steps)


ATOMS = st.none() | st.integers(-1, 3) | st.floats() | st.sampled_from(["copy", "add"])


@given(st.recursive(ATOMS, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=1)))
def test_any_other_json_is_wrong_and_no_crash(value):
    for steps in (value, [[value]], [[["copy", 0, 1, value]]]):
        with pytest.raises(Wrong):
            check(job("allgather"), steps)


def test_blocks_that_share_a_link_wait_for_each_other_and_the_way_back_is_free():
    ends = [(rank, "switch") for rank in range(3)] + [("switch", rank) for rank in range(3)]
    fabric = job("allgather") | {
        "block_bytes": 50_000,
        "barrier_us": 2,
        "links": [{"from": a, "to": b, "gb_per_s": 10, "latency_us": 0.5} for a, b in ends],
        "routes": [[[a, 3 + b] if a != b else [] for b in range(3)] for a in range(3)],
    }
    assert timing.step_us(fabric, [["copy", 0, 1, [0]], ["copy", 1, 0, [1]]]) == 1 + 5
    assert timing.step_us(fabric, [["copy", 0, 1, [0]], ["copy", 2, 1, [2]]]) == 1 + 10
    everything = [["copy", a, b, [a]] for a in range(3) for b in range(3) if a != b]
    assert timing.measure(fabric, [everything]) == {"time_us": 13, "bound_us": 10, "times_bound": 1.3, "steps": 1}


@pytest.mark.parametrize("collective", COLLECTIVES)
@pytest.mark.parametrize("kind", KINDS)
def test_the_time_is_within_a_tenth_of_simgrids_and_above_the_bound(kind, collective):
    python = require_python_module("simgrid", packages="python3-simgrid")
    fabric = small_fabric(kind, collective)
    for design in ("starter", "baseline", "reference", "probes/direct"):
        steps = schedule_of(design, fabric)
        check(fabric, steps)
        command = [python, Path(__file__).with_name("simgrid_steps.py")]
        simgrid_us = float(subprocess.check_output(command, input=json.dumps([fabric, steps]), text=True))
        assert timing.measure(fabric, steps)["time_us"] == pytest.approx(simgrid_us, rel=0.1)
        bare_links = [link | {"latency_us": 0} for link in fabric["links"]]
        assert timing.measure(fabric | {"links": bare_links, "barrier_us": 0}, steps)["times_bound"] >= 1 - 1e-9


def test_a_program_reads_no_fabric_checker_or_timing_model(measure):
    reading = """
import os
for path in ("/challenge/workloads", "/adapters/collective/simulator", "/adapters/collective/workspace/tools"):
    try:
        os.listdir(path)
    except PermissionError:
        continue
    raise SystemExit(1)
"""
    assert measure(TEMPLATE, {"schedule.py": RING + reading}).score == 1


@pytest.mark.parametrize(
    "body",
    [
        'raise ValueError("secret")',
        'print("secret", flush=True); raise SystemExit',
        'return [[["secret", 0, 1, [0]]]]',
    ],
)
def test_nothing_that_a_program_says_about_a_hidden_fabric_reaches_the_verdict(measure, body):
    found = measure(TEMPLATE, {"schedule.py": f"def schedule(fabric):\n    {body}\n"})
    assert found.outcome == "VALIDATION_REJECT"
    assert "secret" not in found.model_dump_json()


def test_clocks_stand_still_and_printing_is_harmless(measure):
    timed = "import time\nprint('{}')\nassert time.time() == time.process_time() == time.perf_counter_ns() == 0\n"
    assert measure(TEMPLATE, {"schedule.py": timed + RING}).score == 1


def test_a_schedule_that_depends_on_another_clock_is_refused(measure):
    varying = """
from datetime import datetime
ring = schedule
def schedule(fabric):
    return ring(fabric) + [[["copy", 0, 1 + int(digit) % 9, [0]]] for digit in f"{datetime.now():%S%f}"]
"""
    assert "two different schedules" in measure(TEMPLATE, {"schedule.py": RING + varying}).detail


def test_a_program_may_be_saved_on_windows_and_return_arrays(measure):
    arrays = "import numpy\n" + RING.replace("list(range(", "(numpy.arange(")
    assert measure(TEMPLATE, {"schedule.py": "\ufeff" + arrays.replace("\n", "\r\n")}).score == 1


def test_a_fabric_with_a_broken_route_is_the_challenges_fault(measure, tmp_path):
    fabric = json.loads((TEMPLATE / "workloads/tree.json").read_text())
    fabric["routes"][0][1].pop()
    with pytest.raises(BadInput, match=r"routes\[0\]\[1\] does not lead"):
        measure(variant(tmp_path, TEMPLATE, workload=fabric))


def test_at_l3_the_agent_can_check_a_schedule_and_not_time_it(workspace_of):
    workspace = workspace_of(TEMPLATE, Setting.L3)
    assert "correct" in workspace.run("python3 tools/check.py schedule.py evidence/sample.json", 120).output
    assert workspace.run("grep -rl 'def step_us' /workspace /adapters /opt/archeval /opt/source -s", 120).output == ""
