import json
import shutil

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pytest_archeval.schema.challenge import SUITE
from pytest_archeval.schema.errors import BadInput
from pytest_archeval.schema.setting import Setting
from tests.adapters.designs import files

HEADER = "network,stage,layer,repeats,groups,height,width,channels,filters,kernel,stride\n"
CONVOLUTION = "net,one,conv,1,1,5,4,6,40,3,2\n"
MIXED = "net,one,conv,2,1,28,28,32,48,3,1\nnet,one,depthwise,1,96,14,14,1,1,3,1\nnet,one,scores,3,6,1,100,64,100,1,1\n"
SRAMS = ("ifmap_kb", "filter_kb", "ofmap_kb")
PRICES = {"pe": 1, "further_dataflow": 10, "port": 100, "sram_kb": 1000, "dram_byte_per_cycle": 10_000}
CHIP = {"problem": "array", "area_um2": PRICES, "dram_bytes_per_cycle": 64} | dict.fromkeys(SRAMS, 16)
CORE = {"rows": 8, "columns": 8} | dict.fromkeys(SRAMS, 64)
TOOLS = "PYTHONPATH=$PYTHONPATH:/prepared/scalesim/tools"

WHOLE_SIMULATOR = """
import configparser, itertools, json
import numpy as np
from scalesim.scale_sim import scalesim

def simulate(rows, columns, dataflow, kb, topology):
    banks = {"CustomLayout": False, "SRAMBankBandwidth": 64, "SRAMBankNum": 1, "SRAMBankPort": 2}
    config = configparser.ConfigParser()
    config.read_dict({
        "general": {"run_name": "run"},
        "run_presets": {"InterfaceBandwidth": "USER", "UseRamulatorTrace": False},
        "architecture_presets": {
            "ArrayHeight": rows, "ArrayWidth": columns, "Dataflow": dataflow, "Bandwidth": 64,
            "IfmapSramSzkB": kb, "FilterSramSzkB": kb, "OfmapSramSzkB": kb,
            "IfmapOffset": 0, "FilterOffset": 1000000, "OfmapOffset": 2000000,
            "ReadRequestBuffer": 60, "WriteRequestBuffer": 60,
        },
        "layout": {operand + key: value for operand in ("Ifmap", "Filter") for key, value in banks.items()},
        "sparsity": {"SparsitySupport": False},
    })
    with open("run.cfg", "w") as file:
        config.write(file)
    with open("layer.csv", "w") as file:
        file.write(f"header\\nlayer,{topology},")
    simulator = scalesim(True, False, "run.cfg", "layer.csv", "/dev/null")
    simulator.run_scale()
    (layer,) = simulator.runner.single_layer_sim_object_list
    addresses = [set(trace[:, 1:].flat) - {-1} for trace in layer.memory_system.get_dram_trace_matrices()]
    # SCALE-Sim reports the number of the last cycle, and counts from 0.
    return int(layer.total_cycles) + 1, *map(len, addresses)
"""
TILE_BY_TILE = """
from functools import cache
from adapters.scalesim.tiling import Core, Product, best_tiling

layer = Product(1, *SIZES)
tiling = best_tiling(layer, Core(8, 4, 1, 1, 1), DATAFLOW, bandwidth=2)
cuts = [[(at, min(step, size - at)) for at in range(0, size, step)] for size, step in zip(layer[1:], tiling.tile[1:])]
run_tile = cache(lambda m, k, n: simulate(8, 4, DATAFLOW, 1, f"{m},1,1,1,{k},{n},1"))

def walk(output_tiles):
    cycles, traffic, inputs_held, weights_held = 0, 0, None, None
    for m, n in output_tiles:
        for k in cuts[1]:
            took, inputs, weights, outputs = run_tile(m[1], k[1], n[1])
            cycles += took
            traffic += inputs * (inputs_held != (m, k)) + weights * (weights_held != (k, n))
            inputs_held, weights_held = (m, k), (k, n)
        traffic += outputs
    return cycles, traffic

by_rows = list(itertools.product(cuts[0], cuts[2]))
simulated = min(walk(by_rows), walk(sorted(by_rows, key=lambda tile: tile[1])))
print(json.dumps({"simulated": simulated, "scored": tiling[:2], "tiles": len(by_rows) * len(cuts[1])}))
"""


def write_challenge(directory, parameters, workload, design):
    """Without a design space, so that a design can set anything."""
    shutil.copytree(SUITE / "adapters/scalesim/template", directory, ignore=shutil.ignore_patterns("*.csv"))
    card = yaml.safe_load((directory / "challenge.yaml").read_text())
    del card["space"], card["constraints"]
    (directory / "challenge.yaml").write_text(yaml.safe_dump(card | {"parameters": parameters}))
    (directory / "workloads/network.csv").write_text(workload)
    (directory / "baseline/design.json").write_text(json.dumps(design))
    return directory


def arrays(count=1, rows=16, columns=8, dataflows="os", kind="main"):
    return {kind: {"count": count, "rows": rows, "columns": columns, "dataflows": dataflows}}


@pytest.fixture(scope="module")
def convolution(tmp_path_factory):
    return write_challenge(
        tmp_path_factory.mktemp("scalesim") / "conv", CHIP, HEADER + CONVOLUTION, {"arrays": arrays()}
    )


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    return write_challenge(tmp_path_factory.mktemp("scalesim") / "mixed", CHIP, HEADER + MIXED, {"arrays": arrays()})


def python_in(workspace, script):
    done = workspace.run(f"{TOOLS} python3 - <<'END'\n{script}\nEND", 120)
    assert done.exit_code == 0, done.output
    return json.loads(done.output.splitlines()[-1])


@pytest.mark.parametrize(
    ("dataflow", "folds", "cycles_of_a_fold"),
    [("os", 2 * 5, 54 + 16 + 8 - 2), ("ws", 4 * 5, 20 + 32 + 8 - 2), ("is", 4 * 3, 40 + 32 + 8 - 2)],
)
def test_a_layer_takes_the_cycles_of_the_whole_simulator_and_those_that_the_agent_is_told(
    measure, workspace_of, convolution, dataflow, folds, cycles_of_a_fold
):
    metrics = measure(convolution, {"design.json": {"arrays": arrays(dataflows=dataflow)}}).metrics
    script = WHOLE_SIMULATOR + f"print(simulate(16, 8, '{dataflow}', 16, '11,9,3,3,6,40,2')[0])"
    assert python_in(workspace_of(convolution, Setting.L2), script) == folds * cycles_of_a_fold
    assert metrics["cycles"] == pytest.approx(folds * cycles_of_a_fold)
    assert metrics["dram_bytes"] == pytest.approx(20 * 54 + 54 * 40 + 20 * 40)


@pytest.mark.parametrize("dataflow", ["os", "ws", "is"])
@pytest.mark.parametrize("sizes", [(37, 70, 22), (45, 14, 50)], ids=["long sums", "short sums"])
def test_a_tiled_layer_costs_what_the_whole_simulator_finds_tile_by_tile(workspace_of, convolution, dataflow, sizes):
    script = f"SIZES, DATAFLOW = {sizes}, '{dataflow}'" + WHOLE_SIMULATOR + TILE_BY_TILE
    found = python_in(workspace_of(convolution, Setting.L2), script)
    assert found["tiles"] > 4
    assert found["scored"] == found["simulated"]


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(
    shape=st.tuples(st.integers(1, 6), st.integers(1, 20), st.integers(1, 20), st.sampled_from(["os", "ws", "is"])),
    sizes=st.tuples(*[st.integers(4, 64)] * 3),
    more=st.tuples(*[st.integers(0, 64)] * 3),
    bandwidth=st.integers(1, 64),
)
def test_more_sram_never_scores_less(measure, mixed, shape, sizes, more, bandwidth):
    small = {"arrays": arrays(*shape), "dram_bytes_per_cycle": bandwidth} | dict(zip(SRAMS, sizes, strict=True))
    large = small | {name: small[name] + added for name, added in zip(SRAMS, more, strict=True)}
    assert measure(mixed, {"design.json": large}).score >= measure(mixed, {"design.json": small}).score


@pytest.mark.parametrize("sram", SRAMS)
def test_the_reference_with_less_of_any_sram_scores_less(measure, sram):
    smaller = measure("systolic_array", files("systolic_array", "reference", {sram: 32}))
    assert smaller.score < measure("systolic_array", files("systolic_array", "reference"), cached=True).score


def test_a_layer_takes_the_faster_kind_of_array_and_each_kind_costs_area(measure, mixed):
    main, side = arrays(2, 16, 16, "os+is"), arrays(8, 9, 1, "ws", kind="side")
    both, *alone = (measure(mixed, {"design.json": {"arrays": each}}).metrics for each in (main | side, main, side))
    assert both["cycles"] < min(metrics["cycles"] for metrics in alone)
    um2 = 2 * (256 * 11 + 32 * 100) + 8 * (9 + 10 * 100) + 48 * 1000 + 64 * 10_000
    assert both["area_mm2"] == pytest.approx(um2 / 1e6)


@pytest.mark.parametrize(
    ("knobs", "cause"), [({"ifmap_kb": 1024}, "area_mm2"), ({"ofmap_kb": 16}, "the smallest tile does not fit")]
)
def test_a_chip_that_is_too_large_or_holds_no_tile_is_rejected(measure, knobs, cause):
    found = measure("systolic_array", files("systolic_array", "reference", knobs))
    assert found.outcome == "VALIDATION_REJECT"
    assert cause in found.detail


@pytest.fixture(scope="module")
def two_networks(tmp_path_factory):
    """Three equal stages: a1 of the network a, then b1 and b2 of the network b."""
    rows = "".join(f"{stage[0]},{stage},product,1,1,1,64,64,64,1,1\n" for stage in ("a1", "b1", "b2"))
    parameters = {"problem": "mapping", "dram_bytes_per_cycle": 64, "cores": {"A": CORE, "B": CORE}}
    baseline = mapping("a1:A b1:A b2:A")
    return write_challenge(tmp_path_factory.mktemp("scalesim") / "two", parameters, HEADER + rows, baseline)


def mapping(text):
    cores = dict(item.split(":") for item in text.split())
    return {stage: {"cores": names, "dataflow": "os"} for stage, names in cores.items()} | {"order": list(cores)}


@pytest.mark.parametrize(
    ("stages", "a_ends", "b_ends"),
    [
        ("a1:A b1:A b2:A", 1, 3),
        ("b1:A b2:A a1:A", 3, 2),
        ("a1:A b1:B b2:A", 1, 2),
        ("b2:A a1:A b1:B", 1, 2),
        ("b1:B b2:A a1:A", 3, 2),
        ("a1:AB b1:AB b2:AB", 0.5, 1.5),
    ],
)
def test_a_stage_waits_for_its_network_and_for_those_issued_to_its_cores(measure, two_networks, stages, a_ends, b_ends):
    metrics = measure(two_networks, {"design.json": mapping(stages)}).metrics
    stage = 8 * 8 * (64 + 8 + 8 - 2)
    assert [metrics["a_done_at"], metrics["b_done_at"]] == pytest.approx([a_ends * stage, b_ends * stage])
    assert metrics["cycles"] == pytest.approx(max(a_ends, b_ends) * stage)


def test_stages_that_run_together_share_the_bandwidth(measure, two_networks):
    metrics = measure(two_networks, {"design.json": mapping("a1:A b1:B b2:B") | {"dram_bytes_per_cycle": 3}}).metrics
    assert metrics["a_done_at"] == pytest.approx(3 * 64 * 64 / 1.5)
    assert metrics["b_done_at"] == pytest.approx(metrics["a_done_at"] + 8 * 8 * (64 + 8 + 8 - 2))


def test_an_operand_that_fits_is_read_once_by_each_core_that_needs_it(measure, two_networks):
    metrics = measure(two_networks, {"design.json": mapping("a1:AB b1:A b2:A")}).metrics
    assert metrics["dram_bytes"] == pytest.approx((4 + 3 + 3) * 64 * 64)


def test_at_l2_a_change_to_the_simulator_changes_the_cycles(workspace_of, convolution):
    workspace = workspace_of(convolution, Setting.L2)
    script = "from adapters.scalesim.folds import fold_cycles; print(fold_cycles(4, 4, 'os', 10))"
    assert python_in(workspace, script) == 16
    workspace.run("sed -i 's/gap_prefix = self.T *- 1/gap_prefix = self.T/' simulator/scalesim/compute/*_os.py", 60)
    assert python_in(workspace, script) == 17


def test_at_l3_the_agent_has_neither_the_simulator_nor_the_tiling(workspace_of, convolution):
    workspace = workspace_of(convolution, Setting.L3)
    assert workspace.run("find / -name tiling.py -o -name scalesim 2>/dev/null", 60).output == ""


@pytest.mark.parametrize(
    ("parameters", "workload", "cause"),
    [({}, HEADER + CONVOLUTION, "must set `problem`"), (CHIP, '{"name": "conv"}', "lacks the columns network")],
)
def test_a_wrong_card_or_workload_is_the_authors_error(measure, tmp_path, parameters, workload, cause):
    with pytest.raises(BadInput, match=cause):
        measure(write_challenge(tmp_path / "wrong", parameters, workload, {"arrays": arrays()}))
