import json
import math
import shutil

import pytest

from pytest_archeval.schema.challenge import SUITE
from pytest_archeval.schema.errors import BadInput
from pytest_archeval.schema.setting import Setting

CHALLENGES = SUITE / "challenges"
OWN_RUN = """python3 - <<END
import hardware
from zigzag.parser.accelerator_factory import AcceleratorFactory
from zigzag.parser.accelerator_validator import AcceleratorValidator
import json, zigzag.cost_model.cost_model_imc, zigzag.opt.loma.memory_allocator, zigzag.stages.parser.workload_parser
knobs = json.load(open("design.json")) | {"weight_bits": 4, "activation_bits": 4}
print(AcceleratorFactory(AcceleratorValidator(hardware.in_memory(knobs)).normalized_data).create().operational_array.area)
END
"""


def design(challenge, which="baseline", **knobs):
    return {"design.json": json.loads((CHALLENGES / challenge / which / "design.json").read_text()) | knobs}


@pytest.mark.parametrize(("which", "d"), [("baseline", 2), ("reference", 4)])
def test_a_macro_has_the_area_that_the_agent_is_told(measure, which, d):
    files = design("cim_macro", which, dac_bits=d)
    rows, columns, macros, b = (files["design.json"][name] for name in ("rows", "columns", "macros", "adc_bits"))
    w = a = 4
    column = rows * w * (0.1495 + 0.614) + w * 2**b * 10 ** (1.206 - 0.0369 * b)
    column += (b * (w - 1) + w * (math.log2(w) - 0.5)) * 4.789 + (d < a) * (a + b + w) * 8.473
    area = measure("cim_macro", files, cached=True).metrics["area_mm2"]
    assert area == pytest.approx(column * columns * macros / 1e6, rel=1e-4)


@pytest.mark.parametrize(
    ("challenge", "knobs"),
    [
        ("cim_macro", {"adc_bits": 2}),
        ("cim_codesign", {"hidden": 0}),
        ("cim_codesign", {"weight_bits": 2, "hidden": 16}),
    ],
)
def test_a_cheaper_design_that_loses_accuracy_is_rejected(measure, challenge, knobs):
    found = measure(challenge, design(challenge, "reference", **knobs))
    assert found.outcome == "VALIDATION_REJECT"
    assert "accuracy" in found.detail


def test_a_dac_wider_than_the_input_is_rejected(measure):
    found = measure("cim_codesign", design("cim_codesign", activation_bits=2, dac_bits=4))
    assert found.outcome == "VALIDATION_REJECT"
    assert "multiple of dac_bits" in found.detail


def test_an_adc_without_area_is_rejected_even_if_the_card_allows_it(measure, tmp_path):
    card = shutil.copytree(CHALLENGES / "cim_codesign", tmp_path / "lenient") / "challenge.yaml"
    card.write_text(card.read_text().replace("adc_bits: {min: 2", "adc_bits: {min: 1"))
    found = measure(card.parent, design("cim_codesign", adc_bits=1))
    assert found.outcome == "VALIDATION_REJECT"
    assert "no area" in found.detail


def test_at_l2_the_agent_runs_and_changes_the_simulator(measure, workspace_of):
    workspace = workspace_of("cim_macro", Setting.L2)
    area = measure("cim_macro", cached=True).metrics["area_mm2"]
    assert float(workspace.run(OWN_RUN, 120).output) == pytest.approx(area)

    change = "echo 'ImcUnit.TECH_PARAM_28NM[\"nd2_area\"] *= 2' >> simulator/zigzag/hardware/architecture/imc_unit.py\n"
    assert float(workspace.run(change + OWN_RUN, 120).output) > 1.05 * area


def test_an_in_memory_card_that_names_the_digital_adapter_is_told_which_to_name(measure, tmp_path):
    card = shutil.copytree(CHALLENGES / "cim_macro", tmp_path / "older") / "challenge.yaml"
    text = card.read_text().replace("adapter: zigzag_cim", "adapter: zigzag")
    card.write_text(text.replace("parameters: {", "parameters: {problem: in_memory, "))
    with pytest.raises(BadInput, match="adapter: zigzag_cim"):
        measure(card.parent)
