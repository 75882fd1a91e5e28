"""ChampSim runs the same policies as the replay. The live tests skip unless ARCHEVAL_SIM_CHAMPSIM is set."""

import json
import lzma
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.champsim.evaluate import parse
from adapters.champsim.workspace import packed
from pytest_archeval.guest.kit import Crash
from pytest_archeval.schema.challenge import SUITE
from pytest_archeval.schema.errors import BadInput
from pytest_archeval.schema.setting import Setting
from pytest_archeval.verifier.design import Design
from pytest_archeval.verifier.records import load_record
from tests.adapters.designs import OUTPUTS, load, variant
from tests.adapters.traces import ALWAYS_BYPASS, challenge_on, instruction, shared

TEMPLATE = "../adapters/champsim/template"
RESULT = (OUTPUTS / "champsim.json").read_text()
LOADED = "Loaded ARCHEVAL_PREDICTOR\n"
SHORT = {"warmup_instructions": 0, "instructions": 40_000}
SMALL = SHORT | {"executable": "archeval_small", "llc_sets": 64}
CHALLENGES = [f"champsim_{name}" for name in ("predictor", "btb", "frontend", "replacement", "prefetcher", "memory")]


def records(program, count):
    path = SUITE / f"adapters/champsim/workloads/scored-{program}.frontend.packed.xz"
    return b"".join(islice(packed.unpack(path), count))


def traces(challenge, split):
    """The packed files, by the name of the workload."""
    found = {}
    for entry in sorted((load(challenge).directory / split).iterdir()):
        name = json.loads(entry.read_text())["trace"].replace(".gz", ".packed.xz")
        found[f"{split}/{entry.name}"] = SUITE / "adapters/champsim/workloads" / name
    return found


@pytest.mark.parametrize("challenge", CHALLENGES)
def test_the_evidence_the_workloads_and_the_hold_out_share_no_program(challenge):
    samples = list(load(challenge).directory.glob("evidence/*.packed.xz"))
    groups = [samples, traces(challenge, "workloads").values(), traces(challenge, "holdout").values()]
    assert [len(group) for group in groups] == [4, 8, 8]
    assert len({path.name.partition("-")[2] for group in groups for path in group if path.exists()}) == 20


@pytest.mark.parametrize("challenge", CHALLENGES)
def test_the_evidence_has_figures_on_every_scored_program(challenge):
    directory = load(challenge).directory
    header = next(line for line in (directory / "evidence/workloads.md").read_text().splitlines() if "|" in line)
    assert set(header.replace("|", " ").split()) == {entry.stem for entry in directory.glob("workloads/*")}


def test_cache_traces_overflow_the_cache_and_reuse_far_more_than_they_miss_cold():
    challenge = load("champsim_replacement")
    parameters, recorded = challenge.card.parameters, load_record(challenge).workloads
    for name, path in traces("champsim_replacement", "workloads").items():
        fields = np.frombuffer(b"".join(packed.unpack(path)), np.uint64).reshape(-1, 8)
        lines = np.delete(fields, 1, axis=1) // 64  # of the instruction, and of its loads and stores
        footprint, warm = len(np.unique(lines)), len(np.unique(lines[: parameters["warmup_instructions"]]))
        assert footprint > 2 * 16 * parameters["llc_sets"], name
        assert footprint - warm < recorded[name]["llc_accesses"] / 5, name


def test_a_cache_that_admits_nothing_loses_to_lru(verifier_of):
    verdict = verifier_of("champsim_replacement").verify(Design({"replacement.cc": ALWAYS_BYPASS.encode()}))
    assert verdict.outcome.valid
    assert verdict.merit < 1


@given(st.lists(st.tuples(st.sampled_from([bytes(16), bytes(range(16))]), *[st.integers(0, 2**48)] * 6)))
def test_records_are_unpacked_as_they_were_packed(tmp_path_factory, fields):
    path, written = tmp_path_factory.getbasetemp() / "trace.packed.xz", [packed.RECORD.pack(*each) for each in fields]
    packed.pack(path, b"".join(written))
    assert list(packed.unpack(path)) == written


def test_rates_come_from_the_counts_of_the_measured_phase():
    metrics = parse(LOADED, RESULT, ["ARCHEVAL_PREDICTOR"], 50_000)
    assert metrics["ipc"] == 50_001 / 165_095
    assert metrics["conditional_mpki"] == pytest.approx(26.54, abs=0.005)  # as ChampSim printed it


@pytest.mark.parametrize(
    ("log", "instructions", "cause"),
    [
        ("", 50_000, "must load ARCHEVAL_PREDICTOR once"),
        (LOADED * 2, 50_000, "must load ARCHEVAL_PREDICTOR once"),
        (LOADED + "*** Reached end of trace", 50_000, "shorter"),
        (LOADED, 60_000, "ended before"),
    ],
    ids=["no bridge", "two budgets", "wrapped", "incomplete"],
)
def test_a_run_that_is_not_the_cards_gives_no_score(log, instructions, cause):
    with pytest.raises(Crash, match=cause):
        parse(log, RESULT, ["ARCHEVAL_PREDICTOR"], instructions)


def test_the_replay_and_champsim_agree_on_conditional_mispredictions(verifier_of, tmp_path):
    verifier_of(TEMPLATE)
    trace, parameters = {"llc.trace": records("llc", 605_000)}, {"warmup_instructions": 0, "instructions": 600_000}
    misses = {}
    for adapter in ("champsim", "replay"):
        challenge = challenge_on(
            tmp_path / adapter,
            "champsim_frontend",
            trace,
            adapter=adapter,
            parameters=parameters,
            metric={"name": "branch_mpki", "direction": "lower"},
        )
        misses[adapter] = verifier_of(challenge).baseline().workloads["workloads/llc.trace"]["conditional_misses"]
    assert misses["replay"] > 5000
    assert misses["champsim"] == pytest.approx(misses["replay"], rel=0.001)


def test_lru_through_the_bridge_is_champsims_own(workspace_of):
    workspace = workspace_of("champsim_replacement", Setting.L2)
    run = "simulator/bin/archeval_small -w 40000 -i 40000 trace | grep -E '^CPU 0 cum|LLC TOTAL'"
    source = shared("lru")["replacement.cc"]
    ready = workspace.run(
        f"python3 packed.py evidence/sample-gmres* trace && mkdir lru && cat >lru/replacement.cc <<'END'\n{source}END\n"
        "python3 policy/compile.py --sets 64 replacement.cc lru/replacement.cc",
        300,
    )
    assert ready.exit_code == 0
    policies = ["", "ARCHEVAL_REPLACEMENT=$PWD/lru/replacement.so", "ARCHEVAL_REPLACEMENT=$PWD/replacement.so"]
    own, lru, random = (workspace.run(f"{policy} {run}", 300).output for policy in policies)
    assert own == lru != random


def test_a_prefetch_stays_within_its_page(measure, tmp_path):
    loads = b"".join(instruction(64 + n % 8 * 4, load=(1 << 30) + 8 * n) for n in range(41_000))
    challenge = challenge_on(
        tmp_path, "champsim_prefetcher", {"loads.xz": lzma.compress(loads, preset=0)}, parameters=SHORT
    )
    near = shared("next_line")["prefetcher.cc"]
    assert measure(challenge, {"prefetcher.cc": near}).metrics["useful_prefetches"] > 1000
    far = measure(challenge, {"prefetcher.cc": near.replace("LINE_BYTES", "PAGE_BYTES")}).metrics
    assert far["useful_prefetches"] == far["useless_prefetches"] == 0


def test_a_trace_that_would_wrap_around_is_refused(measure, tmp_path):
    with pytest.raises(BadInput, match="shorter than"):
        measure(challenge_on(tmp_path, TEMPLATE, {"short.trace": records("perl", 9000)}, parameters=SHORT))


def test_a_cache_of_another_size_than_the_cards_is_refused(measure, tmp_path):
    with pytest.raises(BadInput, match="another number of sets"):
        measure(variant(tmp_path, "champsim_replacement", parameters=SMALL | {"llc_sets": 512}))


def test_a_machine_that_was_not_built_is_named(measure, tmp_path):
    with pytest.raises(BadInput, match="has no bin/archeval_huge"):
        measure(variant(tmp_path, TEMPLATE, parameters=SHORT | {"executable": "archeval_huge"}))


def test_two_policies_share_one_budget(measure, tmp_path):
    challenge = variant(tmp_path, "champsim_memory", {"trace": "scored-zstd.memory.gz"}, parameters=SMALL)
    verdict = measure(challenge, shared("line_worth", "ip_stride"))
    assert verdict.outcome == "VALIDATION_REJECT"
    assert f"{256 + 1016}" in verdict.detail


def test_a_trap_is_a_crash(measure):
    verdict = measure(TEMPLATE, {"predictor.cc": shared("bimodal")["predictor.cc"].replace("pc % ENTRIES", "pc")})
    assert verdict.outcome == "SIM_CRASH"
    assert "outside its state" in verdict.log


def test_at_l2_the_source_holds_none_of_champsims_other_modules(workspace_of):
    listing = workspace_of(TEMPLATE, Setting.L2).run(
        "cd simulator; ls -d {branch,prefetcher,replacement}/* src/ooo*", 60
    )
    assert {name.split("/")[1] for name in listing.output.split()} == {
        *("archeval_predictor", "archeval_prefetcher", "archeval_replacement"),
        *("hashed_perceptron", "no", "lru", "ooo_cpu.cc"),
    }
