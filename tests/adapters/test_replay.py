"""The trace replay counts what a plain model of the same machine counts, on every format that it takes."""

import bz2
import gzip
import json
import lzma
import random
from collections import OrderedDict, defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.replay.workspace import events
from pytest_archeval.schema.challenge import SUITE
from pytest_archeval.schema.errors import BadInput
from pytest_archeval.schema.setting import Setting
from tests.adapters.traces import REGISTERS, challenge_on, instruction, shared

TEMPLATE = "../adapters/replay/template"
WORKLOADS = SUITE / "adapters/replay/workloads"
ADDRESSES = st.integers(0, 2**48)


@given(
    st.lists(
        st.builds(
            events.Event,
            st.sampled_from([0, 7, 2**47]),
            ADDRESSES.map(lambda n: n * 64),
            st.integers(0, 2),
            st.integers(0, 9),
            st.integers(0, 1),
        )
    )
)
def test_events_are_read_as_they_were_written(tmp_path_factory, written):
    path = tmp_path_factory.getbasetemp() / "trace.events.xz"
    events.write(path, written)
    assert list(events.read(path)) == written


def test_a_predictor_misses_as_often_as_a_model_of_it(measure):
    counters, misses, instructions = defaultdict(int), 0, 0
    for event in events.read(WORKLOADS / "scored-perl.branches.events.xz"):
        if instructions >= 2_000_000:
            break
        instructions += event.instructions
        if event.what == events.CONDITIONAL:
            slot = event.pc % 4096
            misses += (counters[slot] >= 2) != event.taken
            counters[slot] = min(3, counters[slot] + 1) if event.taken else max(0, counters[slot] - 1)
    metrics = measure(TEMPLATE, shared("bimodal"), cached=True).workloads["workloads/perl.json"]
    assert (metrics["conditional_misses"], metrics["instructions"]) == (misses, instructions)
    assert metrics["branch_mpki"] == 1000 * misses / instructions


def test_a_users_trace_may_be_plain_or_compressed_and_each_kind_of_branch_is_told_apart(measure, tmp_path):
    kinds = [kind for kind in REGISTERS if kind != "plain"]
    # The nth kind has n branches. All are taken, and a table of last targets misses each once.
    program = [instruction(0x1000 + 40 * n + 4 * i, kind, True) for n, kind in enumerate(kinds, 1) for i in range(n)]
    data = b"".join(program * 100) + instruction(0x1000 + 40)
    traces = {"a.trace": data, "b.xz": lzma.compress(data), "c.gz": gzip.compress(data), "d.bz2": bz2.compress(data)}
    measured = measure(challenge_on(tmp_path, "btb", traces, parameters={}), shared("direct_mapped_btb")).workloads
    assert len(measured) == 4
    for metrics in measured.values():
        assert metrics["instructions"] == 2101
        assert [metrics[f"{kind}_misses"] for kind in kinds] == [1, 2, 3, 4, 5, 6]


def test_the_warm_up_trains_a_policy_and_is_not_counted(measure, tmp_path):
    loop = b"".join(instruction(0x1000 + 4 * n, "jump", True) for n in range(10))
    others = b"".join(instruction(0x2000 + 4 * n, "jump", True) for n in range(50))
    parameters = {"warmup_instructions": 10, "instructions": 35}
    challenge = challenge_on(tmp_path, "btb", {"a.trace": loop * 4 + others}, parameters=parameters)
    metrics = measure(challenge, shared("direct_mapped_btb")).workloads["workloads/a.trace"]
    # The loop's last jump leaves for the others, of which five are reached.
    assert (metrics["instructions"], metrics["jump_misses"]) == (35, 1 + 5)


def test_a_trace_that_ends_within_the_warm_up_is_refused(measure, tmp_path):
    traces = {"a.trace": instruction(64, "jump") * 9}
    with pytest.raises(BadInput, match="ends before the warm-up"):
        measure(challenge_on(tmp_path, TEMPLATE, traces, parameters={"warmup_instructions": 10}))


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("cut.trace", instruction(64, "jump") * 9 + b"\0", "ends in the middle of a record"),
        ("notes.txt", b"These are my notes on the traces. " * 9, "not in ChampSim's format"),
        ("straight.trace", instruction(64) * 9, "holds no branch"),
        ("cut.xz", lzma.compress(instruction(64, "jump") * 9)[:-20], "cannot be read"),
        ("other.events", b"\7" * 64, "not a stream of events"),
    ],
    ids=["cut", "text", "no branch", "cut archive", "no events"],
)
def test_a_broken_trace_is_the_challenges_fault_and_is_named(measure, tmp_path, name, data, cause):
    with pytest.raises(BadInput, match=cause):
        measure(challenge_on(tmp_path, TEMPLATE, {name: data}))


class Lru:
    def __init__(self, sets, ways):
        self.sets, self.ways = [OrderedDict() for _ in range(sets)], ways

    def access(self, line, write, use=True):
        """Whether it hits, and the dirty line that it evicts."""
        lines = self.sets[line % len(self.sets)]
        hit = line in lines
        lines[line] = lines.get(line, False) or write
        if use:
            lines.move_to_end(line)
        victim, dirty = lines.popitem(last=False) if len(lines) > self.ways else (None, False)
        return hit, victim if dirty else None


@pytest.mark.parametrize("parameters", [{}, {"l2_sets": 3, "llc_sets": 512, "warmup_accesses": 999, "accesses": 2000}])
def test_lru_behind_the_private_caches_misses_as_often_as_a_model_of_it(verifier_of, tmp_path, parameters):
    draw = random.Random(1)
    # Few sets, so that every level overflows.
    accesses = [(2048 * draw.randint(1, 30) + draw.randint(2, 5), draw.random() < 0.3) for _ in range(5000)]
    l1, l2, llc = Lru(64, 12), Lru(parameters.get("l2_sets", 1024), 8), Lru(parameters.get("llc_sets", 2048), 16)
    misses = []

    def second_level(line, writeback):
        hit, victim = l2.access(line, writeback)
        if not (hit or writeback):
            misses.append(not llc.access(line, False)[0])
        if victim:
            llc.access(victim, True, use=False)

    second_level(1, False)  # the one line of code
    for line, write in accesses:
        hit, victim = l1.access(line, write)
        if not hit:
            second_level(line, False)
        if victim:
            second_level(victim, True)
    data = b"".join(instruction(64, **{"store" if write else "load": 64 * line + 8}) for line, write in accesses)
    challenge = challenge_on(tmp_path, "cache_replacement", {"random.trace": data}, parameters=parameters)
    baseline = verifier_of(challenge).baseline()
    counted = misses[parameters.get("warmup_accesses", 0) :][: parameters.get("accesses")]
    assert 500 < baseline.workloads["workloads/random.trace"]["llc_misses"] == sum(counted)


@pytest.mark.parametrize(("choice", "cause"), [("17", "neither a way nor BYPASS"), ("BYPASS", "writeback bypass")])
def test_a_victim_that_would_lose_data_is_a_crash(measure, tmp_path, choice, cause):
    stores = b"".join(instruction(64, store=n << 17) for n in range(1, 100))
    challenge = challenge_on(tmp_path, "cache_replacement", {"stores.trace": stores}, parameters={})
    source = shared("random_replacement")["replacement.cc"].replace("(seed >> 16) % WAYS", choice)
    verdict = measure(challenge, {"replacement.cc": source})
    assert verdict.outcome == "SIM_CRASH"
    assert cause in verdict.log


def test_only_the_baseline_may_keep_true_lru(measure):
    verdict = measure("cache_replacement", shared("lru"))
    assert verdict.outcome == "VALIDATION_REJECT"
    assert "4096" in verdict.detail


def test_at_l2_the_agent_can_run_the_replay_and_change_it(workspace_of):
    workspace = workspace_of("branch_predictor", Setting.L2)
    replay = "python3 simulator/replay.py --predictor predictor.so --instructions 99999 evidence/sample-gcc*"
    before = json.loads(workspace.run(f"python3 policy/compile.py predictor.cc >/dev/null && {replay}", 300).output)
    change = "sed -i 's/+= !predicted(event)/+= 2 * !predicted(event)/' simulator/engine.cc"
    after = json.loads(workspace.run(f"{change} && {replay}", 300).output)
    assert after["conditional_misses"] == 2 * before["conditional_misses"] > 0
