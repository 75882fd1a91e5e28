import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from adapters.rvsim.workspace import costs
from adapters.rvsim.workspace.programs.inputs import KERNELS, Memory
from pytest_archeval.authoring.generation.scripts import run_evidence_writer, run_generator
from pytest_archeval.schema.challenge import SUITE
from pytest_archeval.schema.errors import BadInput
from pytest_archeval.schema.setting import Setting
from tests.adapters.designs import design, files, load, variant
from tests.adapters.knobs import dotted, idle_knobs

CORE = ["core_sizing", "cache_hierarchy", "prefetch_tuning", "dram_controller"]
TEMPLATE = SUITE / "adapters/rvsim/template"
ALL_PREFETCHERS = (
    "mshrs: {l1d: 8, l2: 16}, prefetch: {l1d: next_line, l1d_degree: 2, l2: stream, l2_degree: 1, stride_entries: 8,"
    " load_l1_lines: 4, load_l2_lines: 8, store_lines: 8}"
)
CIPHER = "[{kernel: cipher, count: 2}]"


def short(tmp_path, challenge, phases, warmup=10_000, instructions=15_000, seed=1):
    """A copy of the challenge that has one short workload and no budget."""
    parameters = load(challenge).card.parameters | {"warmup": warmup, "instructions": instructions}
    workload = {"seed": seed, "phases": yaml.safe_load(phases)}
    return variant(tmp_path, challenge, workload, constraints=[], parameters=parameters)


def test_the_shipped_workloads_use_every_kernel_and_their_evidence_has_their_phases_but_not_their_seed():
    used = set()
    for name in CORE:
        directory = load(name).directory
        for path in [*directory.glob("workloads/*"), *directory.glob("holdout/*")]:
            scored, sample = (json.loads(each.read_text()) for each in (path, directory / "evidence" / path.name))
            assert sample["phases"] == scored["phases"]
            assert sample["seed"] != scored["seed"]
            used |= {phase["kernel"] for phase in scored["phases"]}
    assert used == set(KERNELS)


@given(seed=st.integers(0, 2**48), count=st.integers(1, 500), total=st.integers(1, 2000))
def test_a_sweep_covers_its_whole_array_whatever_the_seed(seed, count, total):
    slices, covered = Memory(seed).slices(count, total), 0
    while covered < total:
        start, length = next(slices)
        assert start == covered and 0 < length <= 2 * count
        covered += length
    assert covered == total and next(slices)[0] == 0


def test_the_evidence_is_what_the_adapter_writes(verifier_of):
    verifier = verifier_of(TEMPLATE)
    written = run_evidence_writer(verifier.challenge, verifier.simulator)
    assert written == {path.name: path.read_bytes() for path in (TEMPLATE / "evidence").iterdir()}


def test_the_warm_up_fills_the_caches_and_is_not_counted(measure, tmp_path):
    phases = "[{kernel: triad, count: 1000, kib: 12}]"
    cold = measure(short(tmp_path / "cold", "core_sizing", phases, warmup=100)).metrics
    warm = measure(short(tmp_path / "warm", "core_sizing", phases)).metrics
    assert cold["l2_fills_pki"] > 11
    assert warm["l2_fills_pki"] < 0.5
    assert warm["ipc"] * warm["cycles"] == pytest.approx(15_000, abs=8)


def test_a_run_that_computes_other_values_than_the_emulator_gives_no_score(verifier_of, tmp_path):
    copy = short(tmp_path, "core_sizing", CIPHER)
    (copy / "generate.py").write_text("""
import functools, rvsim
from adapters.rvsim.evaluate import executable, measure
right, other = (executable({"seed": seed, "phases": [{"kernel": "cipher", "count": 2}]}) for seed in (1, 2))
measure({"warmup": 500, "instructions": 500}, {}, right)
print("the right values pass", flush=True)
rvsim.Simulator = functools.partial(lambda real, config, elf_data: real(config, elf_data=other), rvsim.Simulator)
measure({"warmup": 500, "instructions": 500}, {}, right)
""")
    verifier = verifier_of(copy)
    with pytest.raises(BadInput, match=r"(?s)the right values pass.*Crash: the program computed other values"):
        run_generator(verifier.challenge, verifier.simulator, 1, quick=True)


def test_a_change_to_the_source_takes_effect_at_l2(workspace_of):
    workspace = workspace_of(TEMPLATE, Setting.L2)
    workspace.run("sed -i 's/width: int = 4/width: int = 7/' simulator/rvsim/config/_config.py", 60)
    assert workspace.run("python3 -c 'import rvsim; print(rvsim.Config().width)'", 60).output.strip() == "7"


def test_l3_has_the_cost_model_of_the_verifier_but_no_simulator_and_no_executable(workspace_of, measure, tmp_path):
    workspace = workspace_of("core_sizing", Setting.L3)
    metrics = measure(short(tmp_path, "core_sizing", CIPHER), files("core_sizing", "starter")).metrics
    printed = dict(
        line.split(": ", 1) for line in workspace.run("python3 costs.py design.json", 60).output.splitlines()
    )
    for name in "area_mm2", "clock_mhz":
        assert float(printed[name]) == pytest.approx(metrics[name])
    assert metrics["instructions_per_ns"] == pytest.approx(metrics["ipc"] * metrics["clock_mhz"] / 1000)
    assert "ModuleNotFoundError" in workspace.run("python3 -c 'import rvsim'", 60).output
    assert workspace.run("test -e /prepared", 60).exit_code == 1


@pytest.mark.parametrize(
    ("challenge", "phases", "start", "changes"),
    [
        (
            "core_sizing",
            "[{kernel: gemm, count: 8}, {kernel: update, count: 100, kib: 1024}, {kernel: cipher, count: 1}]",
            "",
            "core: {width: 4, rob: 64, issue_queue: 16, load_queue: 16, store_queue: 12, registers: 128, int_alus: 1}",
        ),
        (
            "core_sizing",
            "[{kernel: forest, count: 8, groves: 3, drift: 0.1}]",
            "predictor: {kind: tage, entries: 1024, btb: 2048}",
            "predictor: {kind: perceptron, entries: 256, btb: 256}",
        ),
        (
            "cache_hierarchy",
            "[{kernel: forest, count: 8, groves: 4, drift: 0.1}]",
            "l1i: {sets: 64, ways: 2, policy: lru}",
            "l1i: {sets: 128, ways: 1, policy: random}",
        ),
        (
            "cache_hierarchy",
            "[{kernel: histogram, count: 500, kib: 64, skew: 0.5}]",
            "l1d: {sets: 64, ways: 4, policy: lru}, l2: {sets: 64, ways: 4}",
            "l1d: {sets: 32, ways: 2, policy: fifo}, l2: {sets: 128, ways: 6, policy: random, inclusion: inclusive}",
        ),
        (
            "prefetch_tuning",
            "[{kernel: transpose, count: 64, kib: 1024, columns: 24}, {kernel: embedding, count: 9, kib: 64, skew: 0}]",
            ALL_PREFETCHERS,
            "mshrs: {l1d: 4, l2: 6}, prefetch: {l1d: tagged, l1d_degree: 8, l2: tagged, l2_degree: 8,"
            " load_l1_lines: 0, load_l2_lines: 32, store_lines: 0, stride_entries: 2}",
        ),
        (
            "dram_controller",
            "[{kernel: update, count: 500, kib: 3072}, {kernel: histogram, count: 100, kib: 2048, skew: 0}]",
            "",
            "mshrs: {l2: 12}, dram: {scheduler: Fcfs, mapping: RoRaBaChCo, refresh: AllBank, read_queue: 2,"
            " write_queue: 32, drain_start_percent: 85, drain_stop_percent: 25, min_writes: 32}",
        ),
    ],
)
def test_each_knob_moves_the_simulator(measure, tmp_path, challenge, phases, start, changes):
    assert idle_knobs(measure, short(tmp_path, challenge, phases), start, changes) == []


def test_an_exclusive_l2_counts_the_lines_that_it_fetches(measure, tmp_path):
    copy = short(tmp_path, "cache_hierarchy", "[{kernel: triad, count: 500, kib: 3072}]")
    nine, exclusive = (
        measure(copy, files("cache_hierarchy", "reference", {"l2.inclusion": inclusion})).metrics["l2_fills_pki"]
        for inclusion in ("nine", "exclusive")
    )
    assert nine > 25
    assert exclusive == pytest.approx(nine, rel=0.02)


def test_a_large_l1_over_a_small_l2_loses(measure, tmp_path):
    parameters = load("cache_hierarchy").card.parameters | {"warmup": 150_000, "instructions": 50_000}
    shorter = variant(tmp_path, "cache_hierarchy", parameters=parameters)
    inverted = dotted("l1i: {sets: 64, ways: 4}, l1d: {sets: 256, ways: 6}, l2: {sets: 64, ways: 6}")
    assert measure(shorter, files("cache_hierarchy", "baseline", inverted)).score < 0.9
    largest = design("cache_hierarchy", "baseline", dotted("l1d: {sets: 256, ways: 8}, l2: {sets: 64, ways: 8}"))
    assert costs.area(largest) > load("cache_hierarchy").card.main_constraint.max


@pytest.mark.parametrize(
    ("challenge", "changes", "cause"),
    [
        ("cache_hierarchy", {"l2.latency": 1}, "l2.latency"),
        ("core_sizing", {"core.width": 6}, "area_mm2"),
        ("dram_controller", {"dram.write_queue": 32}, "storage_bytes"),
        ("core_sizing", {"memory.latency_ns": 1}, "memory"),
        ("dram_controller", {"dram.refresh": "None"}, "dram.refresh"),
        ("dram_controller", {"dram.drain_start_percent": 40, "dram.drain_stop_percent": 50}, "stop below its start"),
    ],
)
def test_a_design_that_breaks_a_rule_is_told_which(measure, challenge, changes, cause):
    verdict = measure(challenge, files(challenge, "starter", changes))
    assert verdict.outcome == "VALIDATION_REJECT"
    assert cause in verdict.detail


def test_storage_is_counted_as_the_prompt_says(measure, tmp_path):
    copy = short(tmp_path, "prefetch_tuning", CIPHER)
    verdict = measure(copy, files("prefetch_tuning", "reference", dotted(ALL_PREFETCHERS) | {"prefetch.l2": "stride"}))
    assert verdict.metrics["storage_bytes"] == pytest.approx(72 * (8 + 16) + 2 * 16 * 8 + 32)


@pytest.mark.parametrize(
    ("phases", "fields", "cause"),
    [
        (CIPHER, {"seed": 0}, "only.json: seed 0 is the sample input"),
        ("[{kernel: doom}]", {}, "only.json: the kernel must be one of"),
        ("[{count: 1}]", {}, "only.json: 'kernel' is missing"),
        ("[{kernel: triad, count: 1}]", {}, "only.json: triad.*'kib'"),
        ("[{kernel: triad, count: 1, kib: 99999}]", {}, "only.json: the data must fit in 30 MiB"),
        (CIPHER, {"warmup": 0}, "whole numbers above 0"),
    ],
)
def test_a_bad_workload_is_named(measure, tmp_path, phases, fields, cause):
    with pytest.raises(BadInput, match=cause):
        measure(short(tmp_path, "core_sizing", phases, **fields))


def one_size_larger(data, challenge):
    """Two designs that differ in one numeric knob, the smaller first."""
    space = load(challenge).card.space
    sizes = {name: knob.choices for name, knob in space.items() if isinstance(knob.choices[0], int)}
    point = {knob: data.draw(st.sampled_from(values[:-1])) for knob, values in sizes.items()}
    knob = data.draw(st.sampled_from(list(sizes)))
    larger = point | {knob: sizes[knob][sizes[knob].index(point[knob]) + 1]}
    return design(challenge, "starter", point), design(challenge, "starter", larger)


@given(st.data())
def test_a_larger_core_structure_costs_more_area_and_never_speeds_the_clock_up(data):
    smaller, larger = one_size_larger(data, "core_sizing")
    assert costs.area(smaller) < costs.area(larger)
    assert costs.clock_mhz(smaller) >= costs.clock_mhz(larger)


@pytest.mark.parametrize("knob", ["width", "rob", "issue_queue", "load_queue", "store_queue", "registers"])
def test_each_array_of_the_core_can_set_the_clock(knob):
    small = {"width": 3, "rob": 64, "issue_queue": 16, "load_queue": 12, "store_queue": 12, "registers": 128}
    assert costs.clock_mhz({"core": small | {knob: 8 * small[knob]}}) < costs.clock_mhz({"core": small})


@given(st.sampled_from(list(costs.PIPELINE_CYCLES)), *[st.integers(0, 4)] * 4)
def test_a_larger_or_more_associative_cache_is_never_smaller_or_faster(name, size, ways, more_size, more_ways):
    def figures(size, ways):
        cache = {"sets": 128 * 2**size // 2**ways or 1, "ways": 2**ways}
        return costs.area({name: cache}), costs.latency(name, cache, costs.FIXED_CLOCK_MHZ)

    (area, latency), (larger_area, larger_latency) = figures(size, ways), figures(size + more_size, ways + more_ways)
    assert area <= larger_area
    assert latency <= larger_latency


@given(st.sampled_from([64, 128, 256]), st.integers(2, 8))
def test_an_l1d_costs_more_area_than_an_l2_of_the_same_shape(sets, ways):
    cache = {"sets": sets, "ways": ways}
    assert costs.area({"l1d": cache}) > 1.5 * costs.area({"l2": cache})
