import json
import math
import shutil

import pytest

from pytest_archeval.schema.challenge import SUITE
from pytest_archeval.schema.setting import Setting

TEMPLATE = SUITE / "adapters/scalesim/template"
LAYER = {"name": "conv", "height": 5, "width": 4, "channels": 6, "filters": 40, "kernel": 3, "stride": 2}
CARD = """
title: One layer
domain: accelerator
adapter: scalesim
deliverables: [design.json]
metric: {name: cycles, direction: lower}
baseline: {description: Any}
parameters: {ifmap_kb: 16, filter_kb: 16, ofmap_kb: 2, dram_bytes_per_cycle: 8}
"""
OWN_RUN = """
cat > run.cfg <<END
[general]
run_name = run
[run_presets]
InterfaceBandwidth = USER
UseRamulatorTrace = False
[sparsity]
SparsitySupport = False
[architecture_presets]
ArrayHeight = 16
ArrayWidth = 8
Dataflow = os
IfmapSramSzkB = 16
FilterSramSzkB = 16
OfmapSramSzkB = 2
Bandwidth = 8
IfmapOffset = 0
FilterOffset = 10000000
OfmapOffset = 20000000
ReadRequestBuffer = 60
WriteRequestBuffer = 60
[layout]
END
for operand in Ifmap Filter; do
  printf "$operand%s\\n" CustomLayout=False SRAMBankBandwidth=8 SRAMBankNum=1 SRAMBankPort=2 >> run.cfg
done
printf 'header\\nconv,11,9,3,3,6,40,2,\\n' > layer.csv
python3 -c "from scalesim.scale_sim import scalesim
scalesim(True, False, 'run.cfg', 'layer.csv', '/dev/null').run_scale()"
tail -1 run/COMPUTE_REPORT.csv | cut -d, -f2
"""


@pytest.fixture(scope="module")
def one_layer(tmp_path_factory):
    """A challenge without a design space, so that a design can set any knob."""
    directory = shutil.copytree(TEMPLATE, tmp_path_factory.mktemp("scalesim") / "one_layer")
    (directory / "challenge.yaml").write_text(CARD)
    (workload,) = (directory / "workloads").iterdir()
    workload.write_text(json.dumps(LAYER))
    return directory


@pytest.fixture
def run(measure, one_layer):
    return lambda **knobs: measure(one_layer, {"design.json": {"rows": 16, "columns": 8, "dataflow": "os"} | knobs})


@pytest.mark.parametrize(
    ("dataflow", "folds", "cycles_of_a_fold"),
    [("os", 2 * 5, 54 + 16 + 8 - 2), ("ws", 4 * 5, 20 + 32 + 8 - 2), ("is", 4 * 3, 40 + 32 + 8 - 2)],
)
def test_the_array_takes_the_cycles_that_the_agent_is_told(run, dataflow, folds, cycles_of_a_fold):
    metrics = run(dataflow=dataflow).metrics
    assert metrics["compute_cycles"] == pytest.approx(folds * cycles_of_a_fold, abs=1.01)
    assert metrics["cycles"] > metrics["compute_cycles"] + metrics["stall_cycles"]


@pytest.mark.parametrize(("split", "outputs"), [("filters", 5 * 4 * 10), ("height", 2 * 4 * 40)])
def test_cores_share_the_work_and_the_bandwidth(run, split, outputs):
    shared = run(conv={"cores": 4, "split": split}).metrics
    alone = run(conv={"cores": 4, "split": split, "dram_bytes_per_cycle": 32}).metrics
    assert shared["ofmap_dram_bytes_per_core"] == pytest.approx(outputs, abs=2)
    assert shared["cycles"] > alone["cycles"]
    assert shared["cycles"] >= shared["filter_dram_bytes_per_core"] / 2


def test_more_cores_than_bandwidth_are_rejected(run):
    found = run(cores=16)
    assert found.outcome == "VALIDATION_REJECT"
    assert "one byte a cycle" in found.detail


def test_a_small_buffer_fetches_its_operand_again_and_stalls(run):
    large, small = run().metrics, run(filter_kb=1).metrics
    assert large["stall_cycles"] < small["stall_cycles"]
    assert math.isclose(large["filter_dram_bytes_per_core"], 54 * 40, rel_tol=0.01)
    assert small["filter_dram_bytes_per_core"] > 2 * 54 * 40


@pytest.mark.parametrize(("knobs", "metric"), [({"rows": 40, "columns": 20}, "pes"), ({"ifmap_kb": 32}, "sram_kb")])
def test_a_design_over_budget_is_rejected(measure, knobs, metric):
    baseline = json.loads((SUITE / "challenges/systolic_array/baseline/design.json").read_text())
    found = measure("systolic_array", {"design.json": baseline | knobs})
    assert found.outcome == "VALIDATION_REJECT"
    assert metric in found.detail


def test_at_l2_the_agent_reproduces_a_verdict_and_changes_the_simulator(run, workspace_of, one_layer):
    workspace = workspace_of(one_layer, Setting.L2)
    cycles = run().metrics["cycles"]
    assert int(workspace.run(OWN_RUN, 120).output) == pytest.approx(cycles)

    change = """python3 - <<END
from pathlib import Path
source = Path("simulator/scalesim/single_layer_sim.py")
source.write_text(source.read_text().replace("overall_cycles = int(", "overall_cycles = 2 * int("))
END"""
    assert int(workspace.run(change + OWN_RUN, 120).output) == pytest.approx(2 * cycles)
