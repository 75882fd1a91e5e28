import json
import math
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.timeloop.evaluate import architecture, problem, sram, totals
from adapters.timeloop.mapping import DIMENSIONS, directives
from pytest_archeval.guest.kit import Crash
from pytest_archeval.schema.setting import Setting
from pytest_archeval.schema.space import nest
from tests.adapters.designs import OUTPUTS, admit, design, files, load, variant

STATS = (OUTPUTS / "timeloop.txt").read_text()
MAPPING, CODESIGN = "conv_layer_mapping", "spatial_array_codesign"
DESIGNS = st.fixed_dictionaries(
    {
        name: st.permutations(knob.permutation) if knob.permutation else st.sampled_from(knob.choices)
        for name, knob in load(CODESIGN).card.space.items()
    }
).map(nest)
LAYERS = st.fixed_dictionaries({dimension: st.integers(1, 96) for dimension in DIMENSIONS})
SMALL = {"R": 3, "S": 3, "P": 4, "Q": 4, "C": 2, "K": 2, "stride": 1}


def factors(directive):
    return {name: int(factor) for name, factor in re.findall(r"(\w)=(\d+)", directive.get("factors", ""))}


def test_the_energy_is_the_summarys_without_its_rounding():
    assert "Energy: 12.70 uJ" in STATS
    assert totals(STATS) == pytest.approx({"energy_uj": 12.69795821, "cycles": 56_448, "edp": 12.69795821 * 56_448})


@given(st.integers(0, STATS.index("\nCycles: ")))
def test_statistics_that_are_cut_short_give_no_result(length):
    with pytest.raises(Crash, match="incomplete"):
        totals(STATS[:length])


@given(DESIGNS, LAYERS)
def test_every_design_covers_any_layer_exactly_and_fits_the_array(knobs, layer):
    covered = Counter(dict.fromkeys(DIMENSIONS, 1))
    for directive in directives(knobs, layer):
        for dimension, factor in factors(directive).items():
            covered[dimension] *= factor
        if directive["type"] == "spatial":
            axis = "rows" if directive["target"] == "column" else "columns"
            assert math.prod(factors(directive).values()) <= knobs["hardware"][axis]
    assert covered == layer


def test_access_energy_passes_through_the_published_points():
    energies = [sram("memory", size // 2)["vector_access_energy"] for size in (512, 100 * 1024)]
    assert energies == pytest.approx([1, 6])


@pytest.mark.parametrize(
    ("challenge", "knob", "value"),
    [
        (MAPPING, "ERT.tables", []),
        (MAPPING, "hardware.rows", 32),
        (MAPPING, "problem.instance.K", 1),
        (CODESIGN, "ERT.tables", []),
        (CODESIGN, "dram_words_per_cycle", 1000),
        (CODESIGN, "hardware.vector_access_energy", 0),
    ],
)
def test_a_design_cannot_set_energies_bandwidths_or_the_problem(challenge, knob, value):
    with pytest.raises(ValueError, match=knob):
        admit(challenge, {knob: value})


def test_a_layer_that_fits_in_the_buffer_costs_what_the_prompt_says(measure, tmp_path):
    loops = {f"registers.{dimension}": 1 for dimension in DIMENSIONS} | {"registers.keep": "weights"}
    loops |= {f"{axis}.{knob}": "C" for axis in ("rows", "columns") for knob in ("first", "second")}
    loops |= {"buffer.R": 3, "buffer.S": 3, "buffer.P": 4, "buffer.Q": 4, "buffer.order": list("PQRSCK")}
    one_filter = variant(tmp_path, MAPPING, SMALL | {"C": 1, "K": 1})
    measured = measure(one_filter, files(MAPPING, "baseline", loops)).metrics
    weights, inputs, outputs, macs = 9, 36, 16, 144
    buffer_accesses = 2 * weights + (inputs + macs) + (2 * macs - outputs)
    picojoules = (
        macs + 200 * (weights + inputs + outputs) + buffer_accesses * 128**0.338 + (weights + macs) * 0.25**0.338
    )
    assert measured["cycles"] == pytest.approx(macs)
    assert measured["energy_uj"] == pytest.approx(picojoules / 1e6, rel=1e-3)


@pytest.mark.parametrize(
    ("challenge", "changes", "cause"),
    [
        (MAPPING, {"registers.C": 8, "registers.K": 8}, "do not fit in the registers"),
        (MAPPING, {"buffer.C": 32, "buffer.K": 32}, "do not fit in the buffer"),
        (CODESIGN, {"hardware.rows": 24}, "area_mm2"),
    ],
)
def test_tiles_that_overflow_and_arrays_that_are_too_large_are_rejected(measure, challenge, changes, cause):
    measured = measure(challenge, files(challenge, "baseline", changes))
    assert measured.outcome == "VALIDATION_REJECT"
    assert cause in measured.detail


def test_at_l2_the_simulator_runs_and_the_published_dataflows_are_hidden(workspace_of):
    setup = load(MAPPING).card.parameters | design(MAPPING, "starter")
    model = {"architecture": architecture(setup), "problem": problem(SMALL), "mapping": directives(setup, SMALL)}
    done = workspace_of(MAPPING, Setting.L2).run(
        f"""set -e; test -z "$(find simulator/configs -name 'eyeriss*')"; echo '{json.dumps(model)}' > model.yaml
        LD_LIBRARY_PATH=simulator/lib:/usr/local/lib simulator/bin/timeloop-model model.yaml
        grep '^Cycles' timeloop-model.stats.txt""",
        120,
    )
    assert done.exit_code == 0, done.output
