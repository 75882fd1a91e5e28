import json
import math
import statistics

import pytest

from adapters.zigzag_cim.workspace.hardware import port_area
from pytest_archeval.authoring.generation.scripts import run_generator
from pytest_archeval.schema.errors import BadInput
from pytest_archeval.schema.setting import Setting
from pytest_archeval.verifier.design import Design
from tests.adapters.designs import design, files, load, variant

MACRO, CODESIGN = "cim_macro", "cim_codesign"
PLAIN = {"macros_c": 1, "weight_sets": 1, "activation_port_bits": 256, "weight_port_bits": 256}
AREA_OF_THE_MACROS = """python3 - <<END
import hardware, json
from zigzag.parser.accelerator_factory import AcceleratorFactory
from zigzag.parser.accelerator_validator import AcceleratorValidator
knobs = json.load(open("design.json"))
macros = AcceleratorFactory(AcceleratorValidator(hardware.in_memory(knobs)).normalized_data).create().operational_array
print(macros.area)
END
"""
ESTIMATES = """\
import json, pathlib, sys, yaml
from adapters.zigzag_cim.generation import estimate
parameters = yaml.safe_load(open("challenge.yaml"))["parameters"]
for probe in pathlib.Path("probes").iterdir():
    knobs = parameters | json.loads((probe / "design.json").read_text())
    edp = {str(path): estimate.edp(knobs, json.loads(path.read_text())) for path in pathlib.Path("workloads").iterdir()}
    pathlib.Path(sys.argv[1], probe.name).write_text(json.dumps({"area": estimate.area(knobs), "edp": edp}))
"""


@pytest.mark.parametrize("challenge", [MACRO, CODESIGN])
def test_the_rules_that_the_agent_is_told_predict_zigzag(verifier_of, tmp_path, challenge):
    copy = variant(tmp_path, challenge)
    (copy / "generate.py").write_text(ESTIMATES)
    verifier, estimator = verifier_of(challenge), verifier_of(copy)
    errors = []
    for name, text in run_generator(estimator.challenge, estimator.simulator, seed=0, quick=True).items():
        estimated, measured = json.loads(text), verifier.verify(verifier.probes[name])
        assert estimated["area"] == pytest.approx(measured.metrics["area_mm2"], rel=1e-4)
        errors += [abs(math.log(estimated["edp"][path] / each["edp"])) for path, each in measured.workloads.items()]
    assert len(errors) >= 48
    assert statistics.median(errors) < 0.02
    assert max(errors) < 0.15


def test_a_macro_waits_for_its_weights(measure, tmp_path):
    """ZigZag alone would hide most of the 256 cycles of loading behind the 200 steps."""
    layer = {"C": 128, "K": 64, "pixels": 200, "times": 1}
    challenge = variant(tmp_path, MACRO, {"batch": 1, "layers": [layer]}, constraints=[])
    knobs = {"rows": 128, "columns": 64, "adc_bits": 4, "activation_port_bits": 1024, "weight_port_bits": 128}
    found = measure(challenge, files(MACRO, "starter", knobs))
    period_ns = 0.0478 + 4 * (0.00653 * 128 + 0.64) + 0.2294 * 2 + 0.0956 * 4 - 0.1147
    assert found.metrics["time_ns"] >= (256 + 200) * period_ns


@pytest.mark.parametrize("split", ["workloads", "holdout"])
@pytest.mark.parametrize(
    ("challenge", "knobs"),
    [
        (MACRO, {"rows": 16, "macros_ox": 8, "dac_bits": 4, "adc_bits": 3}),
        (CODESIGN, {"hidden": 16, "rows": 64, "macros_ox": 4, "dac_bits": 2, "adc_bits": 4}),
    ],
)
def test_a_design_that_only_a_lucky_seed_would_pass_is_rejected_on_either_split(verifier_of, challenge, knobs, split):
    verifier = verifier_of(challenge)
    lucky = design(challenge, "starter", PLAIN | {"columns": 16, "cell_size": 2} | knobs)
    found = verifier.verify(Design({"design.json": json.dumps(lucky).encode()}), split)
    assert found.outcome == "VALIDATION_REJECT"
    assert "accuracy" in found.detail
    assert found.measured_rejection


def test_wide_dacs_and_coarse_adcs_alone_do_not_beat_the_baseline(measure):
    knobs = PLAIN | {"rows": 64, "columns": 32, "macros_ox": 1, "cell_size": 3, "dac_bits": 4, "adc_bits": 4}
    assert measure(MACRO, files(MACRO, "starter", knobs), cached=True).score < 1


@pytest.mark.parametrize("challenge", [MACRO, CODESIGN])
def test_the_holdout_does_not_draw_the_accuracy_again(verifier_of, challenge):
    verifier = verifier_of(challenge)
    evaluations = [verifier.verify(verifier.reference, split) for split in ("workloads", "holdout")]
    assert len({metrics["accuracy"] for each in evaluations for metrics in each.workloads.values()}) == 1


def test_other_seeds_move_the_accuracy_by_less_than_half_a_point(measure, tmp_path):
    found = []
    for first_seed in 100, 200, 300:
        parameters = load(CODESIGN).card.parameters | {"first_seed": first_seed}
        challenge = variant(tmp_path / str(first_seed), CODESIGN, {"batch": 8}, parameters=parameters, constraints=[])
        found.append(measure(challenge, files(CODESIGN, "baseline"), cached=True).metrics["accuracy"])
    assert 0 < statistics.stdev(found) < 0.005


@pytest.mark.parametrize("knobs", [{"cell_size": 1}, {"adc_bits": 3}, {"rows": 192, "columns": 16}])
def test_small_cells_coarse_adcs_and_tall_macros_each_lose_accuracy(measure, knobs):
    found = measure(MACRO, files(MACRO, "reference", knobs), cached=True)
    assert found.outcome == "VALIDATION_REJECT"
    assert "accuracy" in found.detail


def test_a_dac_wider_than_the_input_is_rejected(measure):
    found = measure(CODESIGN, files(CODESIGN, "baseline", {"activation_bits": 2, "dac_bits": 4}))
    assert found.outcome == "VALIDATION_REJECT"
    assert "multiple of dac_bits" in found.detail


@pytest.mark.parametrize(("knobs", "cause"), [({"adc_bits": 1}, "no area"), ({"weight_port_bits": 64}, "128, 256")])
def test_parts_without_a_cost_are_rejected_even_if_the_card_allows_them(measure, tmp_path, knobs, cause):
    found = measure(variant(tmp_path, CODESIGN, space={}), files(CODESIGN, "baseline", knobs))
    assert found.outcome == "VALIDATION_REJECT"
    assert cause in found.detail


@pytest.mark.parametrize(
    ("fields", "remedy"),
    [
        ({"adapter": "zigzag", "parameters": {"problem": "in_memory"}}, "adapter: zigzag_cim"),
        ({"parameters": {}}, "add these.*cell_noise, chips"),
    ],
)
def test_a_card_with_the_wrong_adapter_or_too_few_settings_is_told_what_to_write(measure, tmp_path, fields, remedy):
    with pytest.raises(BadInput, match=remedy):
        measure(variant(tmp_path, CODESIGN, **fields))


def test_at_l2_the_agent_runs_and_changes_the_simulator(measure, workspace_of):
    workspace = workspace_of(CODESIGN, Setting.L2)
    area = measure(CODESIGN, cached=True).metrics["area_mm2"] - port_area(design(CODESIGN, "starter"))
    assert float(workspace.run(AREA_OF_THE_MACROS, 120).output) == pytest.approx(area)

    change = "echo 'ImcUnit.TECH_PARAM_28NM[\"nd2_area\"] *= 2' >> simulator/zigzag/hardware/architecture/imc_unit.py\n"
    assert float(workspace.run(change + AREA_OF_THE_MACROS, 120).output) > 1.05 * area
