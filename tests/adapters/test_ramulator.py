import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.ramulator.disturbance import disturbance
from adapters.ramulator.evaluate import interpreter, performance
from pytest_archeval.guest.kit import Crash
from pytest_archeval.schema.setting import Setting
from tests.adapters.designs import OUTPUTS, admit, files, load, variant

MAPPING, HAMMER = "ddr4_address_mapping", "rowhammer_mitigation"


@pytest.fixture
def stats():
    return json.loads((OUTPUTS / "ramulator.json").read_text())


def worst(*commands):
    """Each command is a name, a bank and a row."""
    lines = [f"0,{name},0,0,0,{bank},{row},0,0,0" for name, bank, row in commands]
    return disturbance(["clock,command,Channel,Rank,BankGroup,Bank,Row,Column,type,source", *lines])["disturbance"]


def test_ipc_is_the_harmonic_mean_of_the_scored_cores(stats):
    assert performance(stats, [0, 1])["ipc"] == pytest.approx(2 / (73_036 / 20_000 + 103_518 / 20_000))
    assert performance(stats, [0])["ipc"] == pytest.approx(20_000 / 73_036)


def test_a_core_that_did_not_finish_gives_no_result(stats):
    stats["frontend"]["cycles_recorded_core_1"] = 0
    with pytest.raises(Crash, match="before every core"):
        performance(stats, [0, 1])


def test_a_victim_suffers_from_both_neighbours_in_its_own_bank():
    assert worst(*[("ACT", 0, 4), ("ACT", 0, 6)] * 5) == 10
    assert worst(*[("ACT", 0, 4), ("ACT", 1, 6), ("RD", 0, 4)] * 5) == 5


def test_a_refresh_restores_only_the_neighbours_of_the_row_that_it_names():
    hammer = [("ACT", 0, 4)] * 5
    assert worst(*hammer, ("VRR", 0, 4), *hammer) == 5
    assert worst(*hammer, ("VRR", 0, 6), *hammer) == 10
    assert worst(*hammer, ("VRR", 1, 4), *hammer) == 10


@given(st.lists(st.tuples(st.sampled_from(["ACT", "ACT", "VRR"]), st.just(0), st.integers(1, 4)), max_size=40))
def test_the_disturbance_is_the_longest_stretch_that_any_row_endures(commands):
    def history(victim):
        events = {("ACT", 1): "x", ("ACT", 0): " ", ("VRR", 1): " "}
        return "".join(events.get((name, abs(row - victim)), "") for name, _, row in commands)

    assert worst(*commands) == max(len(stretch) for victim in range(6) for stretch in history(victim).split(" "))


def test_the_interpreter_is_the_one_that_the_extension_was_built_for(tmp_path, monkeypatch):
    package = tmp_path / "python/ramulator"
    package.mkdir(parents=True)
    (package / "_ramulator.cpython-399-x86_64-linux-gnu.so").touch()
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Crash, match=r"built for .*python3\.99"):
        interpreter(tmp_path)
    (tmp_path / "python3.99").symlink_to(sys.executable)
    assert interpreter(tmp_path) == str(tmp_path / "python3.99")


@pytest.mark.parametrize(
    ("challenge", "knob", "value"),
    [
        (MAPPING, "refresh_manager", "NoRefresh"),
        (MAPPING, "dram.nRCD", 1),
        (MAPPING, "read_buffer_size", 4096),
        (MAPPING, "instructions", 1),
        (MAPPING, "write_drain.start", 1.0),
        (MAPPING, "controller_plugins", [{"impl": "CmdTraceRecorder", "path": "stats.json"}]),
        (HAMMER, "controller_plugins", [{"impl": "OracleRH"}]),
        (HAMMER, "para.seed", 7),
        (HAMMER, "para.probability", 0.04),
        (HAMMER, "attack_requests", 1),
        (HAMMER, "mapping.low_column_bits", 0),
    ],
)
def test_free_wins_and_plugins_are_refused(challenge, knob, value):
    with pytest.raises(ValueError, match=knob):
        admit(challenge, {knob: value})


def test_every_attack_breaks_the_bound_without_a_mitigation(measure, tmp_path):
    unbounded = variant(tmp_path, HAMMER, constraints=[])
    measured = measure(unbounded, files(HAMMER, "baseline", {"para.probability": 0})).workloads
    bound = load(HAMMER).card.constraints[0].max
    assert [name for name, metrics in measured.items() if metrics["disturbance"] <= 2 * bound] == [
        "workloads/benign.json"
    ]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"graphene.entries": 0}, "disturbance"),
        ({"graphene.entries": 16}, "disturbance"),
        ({"graphene.threshold": 60}, "disturbance"),
        ({"graphene.entries": 48}, "tracker_bytes"),
    ],
    ids=["none", "a table that overflows", "a threshold that ignores the resets", "a table too large"],
)
def test_an_unsafe_or_oversized_mitigation_is_rejected(measure, changes, cause):
    measured = measure(HAMMER, files(HAMMER, "reference", {"para.probability": 0} | changes))
    assert measured.outcome == "VALIDATION_REJECT"
    assert cause in measured.detail


def attacked_for(requests, tmp_path):
    """The challenge with its two-row attack alone, which runs for this long by itself."""
    challenge = load(HAMMER)
    attack = json.loads((challenge.directory / "workloads/double_sided.json").read_text())
    parameters = challenge.card.parameters | {"attack_requests": requests}
    return variant(tmp_path / str(requests), HAMMER, attack, parameters=parameters)


def test_a_design_that_survives_only_a_short_attack_is_rejected(measure, tmp_path):
    design = files(HAMMER, "reference", {"graphene.threshold": 36, "graphene.reset_us": 160})
    assert measure(attacked_for(100, tmp_path), design).outcome.valid
    shipped = load(HAMMER).card.parameters["attack_requests"]
    assert measure(attacked_for(shipped, tmp_path), design).outcome == "VALIDATION_REJECT"


def test_the_reference_keeps_the_bound_in_an_attack_four_times_as_long(measure, tmp_path):
    longer = attacked_for(4 * load(HAMMER).card.parameters["attack_requests"], tmp_path)
    assert measure(longer, files(HAMMER, "reference")).outcome.valid


def test_at_l2_the_simulator_runs(workspace_of):
    done = workspace_of(MAPPING, Setting.L2).run(
        r"""cd simulator; python=python3.$(ls python/ramulator | sed -n 's/_ramulator.cpython-3\([0-9]*\).*/\1/p')
        PYTHONPATH=python LD_LIBRARY_PATH=. $python examples/example_config.py | grep 'Row hits'""",
        120,
    )
    assert done.exit_code == 0, done.output
