import json
from types import SimpleNamespace

import pytest
from adapters.accuracy.digits import Layer

from adapters.mnsim.evaluate import check
from adapters.mnsim.structure import structure
from pytest_archeval.schema.setting import Setting
from tests.adapters.designs import admit, design, files, load, variant

CONFIGURATION, CODESIGN = "crossbar_configuration", "crossbar_network_codesign"


def test_a_chain_of_layers_has_the_shapes_and_links_that_mnsim_expects():
    layers = [("conv", Layer(8, 1, 4, kernel=3, stride=2, padding=1)), ("fc", Layer(4, 4, 10, kernel=4))]
    [(first, _)], [(last, _)] = structure(layers, weight_bits=5, activation_bits=3)
    assert (first["Inputsize"], first["Outputsize"], first["Outputindex"]) == ([8, 8], [4, 4], [1])
    assert (last["Infeature"], last["Outfeature"], last["Outputindex"]) == (64, 10, [])


@pytest.mark.parametrize(
    ("rows_per_dac", "dac_bits", "adc_bits", "dropped"), [(1, 1, 8, 0), (1, 1, 6, 2), (4, 1, 6, 0), (4, 2, 6, 2)]
)
def test_an_adc_drops_the_bits_by_which_the_signed_sum_is_wider(rows_per_dac, dac_bits, adc_bits, dropped):
    hardware = {"rows": 128, "rows_per_dac": rows_per_dac, "dac_bits": dac_bits, "adc_bits": adc_bits}
    assert check(SimpleNamespace(design={"hardware": hardware})) == {"dropped_bits": dropped}


@pytest.mark.parametrize("challenge", [CONFIGURATION, CODESIGN])
@pytest.mark.parametrize(
    ("knob", "value"),
    [
        ("hardware.Device_Area", -1),
        ("hardware.ADC_Choice", -1),
        ("hardware.ADC_Power", 0),
        ("hardware.adc_bits", 1),
        ("hardware.Inter_Tile_Bandwidth", 10_000),
        ("NoC_enable", 1),
    ],
)
def test_a_one_bit_adc_and_devices_or_converters_of_ones_own_are_refused(challenge, knob, value):
    with pytest.raises(ValueError, match=knob):
        admit(challenge, {knob: value})


@pytest.mark.parametrize(("knob", "value"), [("weight_bits", 2), ("activation_bits", 1)])
def test_without_an_accuracy_floor_precision_cannot_be_given_away(knob, value):
    with pytest.raises(ValueError, match=knob):
        admit(CONFIGURATION, {knob: value})


def test_lenet_costs_what_mnsims_own_front_end_reports(measure, tmp_path):
    """The figures are from `TrainTestInterface("lenet", ...)`, with PyTorch, on MNSIM's SimConfig.ini.

    That has another 6-bit ADC, as fast and as frugal, but 1,070 µm² larger. There are 7,168 of them.
    """
    lenet = json.loads((load(CONFIGURATION).directory / "workloads/lenet.json").read_text())
    shipped = {"rows": 256, "columns": 256, "rows_per_dac": 2, "columns_per_adc": 2, "adc_bits": 6, "groups": 1}
    hardware = design(CONFIGURATION, "baseline")["hardware"] | shipped
    parameters = {"weight_bits": 9, "activation_bits": 9}
    challenge = variant(tmp_path, CONFIGURATION, lenet, parameters=parameters, constraints=[], space={})
    measured = measure(challenge, {"design.json": {"hardware": hardware}}).metrics
    expected = {"latency_us": 341.472479, "uncorrected_energy_uj": 6.879477, "area_mm2": 60.449174 - 7168 * 1070e-6}
    assert {name: measured[name] for name in expected} == pytest.approx(expected)


@pytest.fixture
def one_layer(measure, tmp_path):
    """The metrics of a layer of 64 × 64 weights, on crossbars with the given shape and numbers of converters."""
    layer = {"kind": "conv", "side": 2, "channels": 64, "filters": 64, "kernel": 1}
    challenge = variant(tmp_path, CONFIGURATION, [layer, layer], constraints=[])

    def on(rows, columns, dacs, adcs):
        shape = {"rows": rows, "columns": columns, "rows_per_dac": rows // dacs, "columns_per_adc": columns // adcs}
        hardware = design(CONFIGURATION, "baseline")["hardware"] | shape
        return measure(challenge, {"design.json": {"hardware": hardware}}).metrics

    return on


def test_empty_rows_and_columns_save_no_energy_though_mnsim_says_so(one_layer):
    full = one_layer(rows=64, columns=64, dacs=32, adcs=16)
    assert full["energy_uj"] == pytest.approx(full["uncorrected_energy_uj"])
    for rows, columns in [(64, 256), (256, 64)]:
        roomy = one_layer(rows, columns, dacs=32, adcs=16)
        assert roomy["uncorrected_energy_uj"] < full["energy_uj"] <= roomy["energy_uj"]
        assert full["edp"] <= roomy["edp"]


@pytest.mark.parametrize(
    ("challenge", "changes", "cause"),
    [
        (CODESIGN, {"network.hidden": 0}, "accuracy"),
        (CODESIGN, {"hardware.tile_side": 2}, "area_mm2"),
        (CONFIGURATION, {"hardware.adc_bits": 4}, "dropped_bits"),
    ],
    ids=["a linear classifier", "tiles that stand empty", "a coarse ADC"],
)
def test_cheap_but_inaccurate_and_fast_but_large_designs_are_rejected(measure, challenge, changes, cause):
    measured = measure(challenge, files(challenge, "baseline", changes))
    assert measured.outcome == "VALIDATION_REJECT"
    assert cause in measured.detail


def test_the_accuracy_floor_alone_would_stop_a_one_bit_adc(measure, tmp_path):
    measured = measure(variant(tmp_path, CODESIGN, space={}), files(CODESIGN, "baseline", {"hardware.adc_bits": 1}))
    assert measured.outcome == "VALIDATION_REJECT"
    assert "accuracy" in measured.detail


def test_at_l2_the_models_run_from_the_workspace_and_changes_take_effect(workspace_of):
    network = structure([("fc", Layer(8, 1, 10, kernel=8))], 4, 4)
    area = f"""python3 -B -c "
import sys, types
sys.modules.update(torch=types.ModuleType('torch'), pandas=types.ModuleType('pandas'))
from MNSIM.Area_Model.Model_Area import Model_area
print(Model_area({network}, 'simulator/SimConfig.ini').arch_total_area)" | tail -1"""
    workspace = workspace_of(CODESIGN, Setting.L2)
    before = float(workspace.run(area, 120).output)
    workspace.run("sed -i 's/6: 1650/6: 16500/' simulator/MNSIM/Hardware_Model/ADC.py", 60)
    assert float(workspace.run(area, 120).output) > before
    assert workspace.run("python3 /prepared/accuracy/tools/digits.py", 60).exit_code == 0
