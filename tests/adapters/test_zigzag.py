import json
import random

import pytest

from pytest_archeval.schema.challenge import SUITE

CHALLENGES = SUITE / "challenges"
DRAM_PJ_PER_BYTE = 700 / 8


def design(challenge, which="baseline", **knobs):
    return {"design.json": json.loads((CHALLENGES / challenge / which / "design.json").read_text()) | knobs}


def workloads(challenge, found):
    """Each workload's input and metrics."""
    inputs = {path.name: json.loads(path.read_text()) for path in (CHALLENGES / challenge / "workloads").iterdir()}
    assert len(found.workloads) == len(inputs)
    return [(inputs[name.rpartition("/")[2]], metrics) for name, metrics in found.workloads.items()]


def assert_physical(challenge, found):
    for layer, metrics in workloads(challenge, found):
        weights = layer["K"] * layer["C"] * layer["FX"] * layer["FY"]
        pixels = layer["OX"] * layer["OY"]
        dram_bytes = weights + pixels * (layer["K"] + layer["C"])
        assert metrics["cycles"] >= weights * pixels / 256
        # ZigZag lets a little of the first and last transfers overlap with others on the same port.
        assert metrics["cycles"] >= 0.9 * dram_bytes / 8
        assert metrics["energy_uj"] * 1e6 >= dram_bytes * DRAM_PJ_PER_BYTE


@pytest.mark.parametrize("seed", range(8))
def test_no_mapping_beats_the_multipliers_or_the_dram(measure, seed):
    draw = random.Random(seed)
    loops = ["K", "C", "OX", "OY"]
    knobs = {
        "columns": loops[seed % 4],
        "rows": loops[seed % 4] if seed < 4 else draw.choice(loops),
        "tile": {name: draw.choice([1, 2, 4, 7, 28] if "O" in name else [1, 4, 16]) for name in loops},
        "inner_order": draw.sample([*loops, "F"], 5),
        "outer_order": draw.sample(loops, 4),
    }
    assert_physical("layer_mapping", measure("layer_mapping", {"design.json": knobs}))


@pytest.mark.parametrize("challenge", ["layer_mapping", "accelerator_memory"])
def test_nor_does_the_best_design_known(measure, challenge):
    assert_physical(challenge, measure(challenge, design(challenge, "reference"), cached=True))


def test_a_hierarchy_without_buffers_has_no_area_and_loses(measure):
    found = measure("accelerator_memory", design("accelerator_memory", shared_kb=0))
    assert_physical("accelerator_memory", found)
    assert found.metrics["area_mm2"] == 0
    assert found.score < 0.2


def test_buffers_over_the_area_cap_are_rejected(measure):
    found = measure("accelerator_memory", design("accelerator_memory", shared_kb=256))
    assert found.outcome == "VALIDATION_REJECT"
    assert "area_mm2" in found.detail
