import json
import random
import shutil

import pytest
import yaml
from adapters.networks.layers import read_layers

from pytest_archeval.schema.challenge import SUITE
from pytest_archeval.schema.space import nest

CHALLENGES = SUITE / "challenges"
HEADER = "network,stage,layer,repeats,groups,height,width,channels,filters,kernel,stride\n"
KINDS = {
    "matrix": "net,one,scores,1,6,1,576,64,576,1,1\n",
    "convolution": "net,one,conv,1,1,56,56,64,96,3,2\n",
    "depthwise": "net,one,depthwise,1,96,56,56,1,1,3,1\n",
}
"""None fits the buffers whole. The manual says how far ZigZag underestimates a layer that does."""


def design(challenge, which="baseline", **knobs):
    return {"design.json": json.loads((CHALLENGES / challenge / which / "design.json").read_text()) | knobs}


def small_copy(challenge, directory, tables, **card_fields):
    left_out = shutil.ignore_patterns("*.csv", "holdout", "probes")
    shutil.copytree(CHALLENGES / challenge, directory, ignore=left_out)
    for name, rows in tables.items():
        (directory / f"workloads/{name}.csv").write_text(HEADER + rows)
    card = yaml.safe_load((directory / "challenge.yaml").read_text()) | card_fields
    (directory / "challenge.yaml").write_text(yaml.safe_dump(card, sort_keys=False))
    return directory


def assert_physical(verifier, found):
    array, dram = (verifier.card.parameters[name] for name in ("array", "dram"))
    for name, metrics in found.workloads.items():
        macs = dram_bits = 0
        for *_, repeats, shape in read_layers(verifier.challenge.directory / name):
            weights = shape.channels * shape.filters * shape.kernel**2
            activations = shape.height * shape.width * (shape.channels + shape.filters)
            macs += repeats * shape.macs
            dram_bits += 8 * repeats * shape.groups * (weights + activations)
        assert metrics["cycles"] >= macs / (array["columns"] * array["rows"])
        # ZigZag lets a little of the first and last transfers overlap with others on the same port.
        assert metrics["cycles"] >= 0.9 * dram_bits / dram["bits"]
        assert metrics["energy_uj"] * 1e6 >= dram_bits * dram["pj_per_bit"]


@pytest.fixture(scope="module")
def three_layers(tmp_path_factory):
    return small_copy("layer_mapping", tmp_path_factory.mktemp("zigzag") / "three_layers", KINDS)


def test_no_mapping_beats_the_multipliers_or_the_dram(measure, verifier_of, three_layers):
    verifier, valid = verifier_of(three_layers), 0
    for draw in map(random.Random, range(10)):
        knobs = {
            name: draw.choice(knob.choices) if knob.choices else draw.sample(knob.permutation, len(knob.permutation))
            for name, knob in verifier.card.space.items()
        }
        found = measure(three_layers, {"design.json": nest(knobs)})
        assert found.outcome.valid or "do not fit the memories" in found.detail
        assert_physical(verifier, found)
        valid += found.outcome.valid
    assert valid >= 6


@pytest.mark.parametrize("challenge", ["layer_mapping", "accelerator_memory"])
def test_nor_does_the_best_design_known(measure, verifier_of, challenge):
    found = measure(challenge, design(challenge, "reference"), cached=True)
    assert found.score > 1
    assert_physical(verifier_of(challenge), found)


def test_a_network_costs_the_sum_of_its_layers_each_as_often_as_it_runs(measure, tmp_path):
    whole = KINDS["matrix"].replace("scores,1", "scores,3") + KINDS["convolution"] * 2 + KINDS["depthwise"]
    found = measure(small_copy("accelerator_memory", tmp_path / "sum", KINDS | {"whole": whole})).workloads
    total = found["workloads/whole.csv"]
    for metric in "energy_uj", "cycles":
        matrix, convolution, depthwise = (found[f"workloads/{kind}.csv"][metric] for kind in KINDS)
        assert total[metric] == pytest.approx(3 * matrix + 2 * convolution + depthwise)
    assert total["edp"] == pytest.approx(total["energy_uj"] * total["cycles"])


def test_a_shared_buffer_saves_what_small_buffers_would_fetch_again(measure, tmp_path):
    directory = small_copy("accelerator_memory", tmp_path / "shared", {"conv": KINDS["convolution"]}, space={})
    small = {"accumulators": 8} | {name: {"banks": 2, "bank_kb": 4} for name in ("inputs", "weights", "outputs")}
    shared = {"shared": {"banks": 4, "bank_kb": 128, "holds": "operands"}}
    without, with_it = (measure(directory, {"design.json": each}).metrics for each in (small, small | shared))
    assert with_it["energy_uj"] < without["energy_uj"]
    assert with_it["area_mm2"] - without["area_mm2"] == pytest.approx(4 * (0.2361 + 0.06))


def test_half_of_the_references_sram_loses_most_of_its_gain(measure):
    reference = design("accelerator_memory", "reference")
    halved = {
        name: buffer | {"bank_kb": buffer["bank_kb"] // 2}
        for name, buffer in reference["design.json"].items()
        if name != "accumulators"
    }
    score = measure("accelerator_memory", design("accelerator_memory", "reference", **halved)).score
    assert score < measure("accelerator_memory", reference, cached=True).score ** 0.5


def test_buffers_over_the_area_cap_are_rejected(measure):
    found = measure("accelerator_memory", design("accelerator_memory", inputs={"banks": 12, "bank_kb": 256}))
    assert found.outcome == "VALIDATION_REJECT"
    assert "area_mm2" in found.detail
