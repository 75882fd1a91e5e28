import json

import pytest
from adapters.riscv.images import workload_image
from adapters.riscv.inputs import GENERATORS
from adapters.riscv.workspace import costs
from hypothesis import given
from hypothesis import strategies as st

from pytest_archeval.schema.challenge import SUITE
from pytest_archeval.schema.setting import Setting
from tests.adapters.designs import design, files, load
from tests.adapters.knobs import dotted, idle_knobs, one_program

CHALLENGES = SUITE / "challenges"
CORE = ["core_sizing", "cache_hierarchy", "prefetch_tuning", "dram_controller"]
TEMPLATE = SUITE / "adapters/rvsim/template"
ALL_PREFETCHERS = (
    "mshrs: {l1d: 8, l2: 16}, prefetch: {l1d: next_line, l1d_degree: 2, l2: stream, l2_degree: 1, stride_entries: 8,"
    " load_l1_lines: 4, load_l2_lines: 8, store_lines: 8}"
)
RUN_SAMPLES = """
import json, pathlib, rvsim
results = {}
for path in pathlib.Path("/prepared/riscv/tools").glob("*.elf"):
    simulator = rvsim.Simulator(rvsim.Config(), binary=str(path))
    results[path.stem] = simulator.run(), simulator.stats.instructions_retired
print(json.dumps(results))
"""


def test_every_sample_program_runs_at_l2_with_the_right_checksum_and_the_length_that_its_evidence_gives(workspace_of):
    done = workspace_of("core_sizing", Setting.L2).run(f"python3 - <<'END'{RUN_SAMPLES}END", 300)
    profiles = [path for name in [*CORE, "core_cache_codesign"] for path in (CHALLENGES / name / "evidence").iterdir()]
    lengths = {(path.stem, json.loads(path.read_text())["instructions"]) for path in profiles}
    results = json.loads(done.output.splitlines()[-1])
    assert {name: status for name, (status, _) in results.items()} == dict.fromkeys(GENERATORS, 0)
    assert {(name, length) for name, (_, length) in results.items()} == lengths


def test_a_program_fails_when_its_result_is_wrong(workspace_of):
    script = """
import rvsim, struct
elf = bytearray(open("/prepared/riscv/tools/cipher.elf", "rb").read())
elf[struct.unpack_from("<Q", elf, 128)[0] + 4096] ^= 1
print("status", rvsim.Simulator(rvsim.Config(), elf_data=bytes(elf)).run())
"""
    assert "status 1" in workspace_of(TEMPLATE, Setting.L2).run(f"python3 - <<'END'{script}END", 120).output


def test_a_change_to_the_source_takes_effect_at_l2(workspace_of):
    workspace = workspace_of(TEMPLATE, Setting.L2)
    workspace.run("sed -i 's/width: int = 4/width: int = 7/' simulator/rvsim/config/_config.py", 60)
    assert workspace.run("python3 -c 'import rvsim; print(rvsim.Config().width)'", 60).output.strip() == "7"


def test_l3_has_the_cost_model_of_the_verifier_but_no_simulator_and_no_executable(workspace_of, measure, tmp_path):
    workspace = workspace_of("core_sizing", Setting.L3)
    area = measure(one_program(tmp_path, "core_sizing", "cipher")).metrics["area_mm2"]
    assert float(workspace.run("python3 costs.py design.json", 60).output.split()[-1]) == pytest.approx(area)
    assert "ModuleNotFoundError" in workspace.run("python3 -c 'import rvsim'", 60).output
    assert workspace.run("test -e /prepared", 60).exit_code == 1


@pytest.mark.parametrize(
    ("challenge", "program", "start", "changes"),
    [
        ("core_sizing", "gemm", "", "core: {width: 4, rob: 32, issue_queue: 16, load_queue: 16, fp_registers: 64}"),
        ("core_sizing", "compress", "", "core: {int_registers: 64, int_alus: 1}"),
        ("core_sizing", "forest", "", "core: {store_queue: 64}, predictor: {kind: perceptron, entries: 256, btb: 256}"),
        ("cache_hierarchy", "forest", "", "l1i: {kib: 16, ways: 1, policy: random}"),
        (
            "cache_hierarchy",
            "lookup",
            "l1d: {kib: 16}, l2: {kib: 32}",
            "l1d: {kib: 8, ways: 1, policy: fifo}, l2: {kib: 64, ways: 2, policy: random, inclusion: inclusive}",
        ),
        (
            "prefetch_tuning",
            "transpose",
            ALL_PREFETCHERS,
            "mshrs: {l1d: 2, l2: 4}, prefetch: {l1d: tagged, l1d_degree: 8, l2: tagged, l2_degree: 8,"
            " load_l1_lines: 0, load_l2_lines: 32, store_lines: 0}",
        ),
        ("prefetch_tuning", "embedding", ALL_PREFETCHERS, "prefetch: {stride_entries: 2}"),
        (
            "dram_controller",
            "update",
            "dram: {mapping: RoRaBaCoCh, min_writes: 16}",
            "dram: {scheduler: Fcfs, mapping: RoRaBaChCo, refresh: AllBank, read_queue: 2, write_queue: 32,"
            " drain_start_percent: 85, drain_stop_percent: 25, min_writes: 32}",
        ),
    ],
)
def test_each_knob_moves_the_simulator(measure, tmp_path, challenge, program, start, changes):
    assert idle_knobs(measure, one_program(tmp_path, challenge, program), start, changes) == []


@pytest.mark.parametrize(
    ("challenge", "changes", "cause"),
    [
        ("cache_hierarchy", {"l2.latency": 1}, "l2.latency"),
        ("core_sizing", {"core.width": 8}, "area_mm2"),
        ("dram_controller", {"dram.write_queue": 60}, "storage_bytes"),
        ("core_sizing", {"memory.latency": 1}, "memory"),
        ("dram_controller", {"dram.refresh": "None"}, "dram.refresh"),
        ("dram_controller", {"dram.drain_start_percent": 40, "dram.drain_stop_percent": 50}, "stop below its start"),
    ],
)
def test_a_design_that_breaks_a_rule_is_told_which(measure, challenge, changes, cause):
    verdict = measure(challenge, files(challenge, "starter", changes))
    assert verdict.outcome == "VALIDATION_REJECT"
    assert cause in verdict.detail


def test_storage_is_counted_as_the_prompt_says(measure, tmp_path):
    copy = one_program(tmp_path, "prefetch_tuning", "cipher")
    verdict = measure(copy, files("prefetch_tuning", "reference", dotted(ALL_PREFETCHERS) | {"prefetch.l2": "stride"}))
    assert verdict.metrics["storage_bytes"] == pytest.approx(72 * (8 + 16) + 2 * 16 * 8 + 32)


@pytest.mark.parametrize(
    ("workload", "cause"),
    [({"program": "sort", "seed": 0}, "sample input"), ({"program": "doom", "seed": 1}, "must be one of")],
)
def test_a_bad_workload_is_named(tmp_path, workload, cause):
    (tmp_path / "bad.json").write_text(json.dumps(workload))
    with pytest.raises(ValueError, match=f"bad.json.*{cause}"):
        workload_image(tmp_path / "bad.json")


@given(st.data())
def test_a_larger_core_structure_always_costs_more_area(data):
    sizes = {name: knob.choices for name, knob in load("core_sizing").card.space.items() if name != "predictor.kind"}
    point = {knob: data.draw(st.sampled_from(values[:-1])) for knob, values in sizes.items()}
    knob = data.draw(st.sampled_from(list(sizes)))
    larger = point | {knob: sizes[knob][-1]}
    assert costs.area(design("core_sizing", "starter", point)) < costs.area(design("core_sizing", "starter", larger))
