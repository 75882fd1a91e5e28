import pytest

from adapters.dramsys.evaluate import bandwidth, controller
from pytest_archeval.guest.kit import Crash
from pytest_archeval.schema.setting import Setting
from tests.adapters.designs import OUTPUTS, admit, design, files, variant

OUTPUT = (OUTPUTS / "dramsys.txt").read_text()
CHALLENGE = "ddr4_bandwidth"


def test_the_bandwidth_is_the_printed_one_without_its_rounding():
    assert "AverageBandwidth:  " in OUTPUT and " 3.18 GB/s" in OUTPUT
    assert bandwidth(OUTPUT, 2000) == {"bandwidth": pytest.approx(3.182187)}


@pytest.mark.parametrize(
    ("output", "requests"),
    [
        (OUTPUT, 2001),
        ("Warning: Simulator: Simulation stopped without explicit sc_stop()\n" + OUTPUT, 2000),
        (OUTPUT.partition("== Simulator.DRAMSys.controller0")[0], 2000),
        ("", 2000),
    ],
    ids=["a request is lost", "stalled", "cut short", "silent"],
)
def test_an_incomplete_run_gives_no_result(output, requests):
    with pytest.raises(Crash, match="did not report all"):
        bandwidth(output, requests)


@pytest.mark.parametrize(
    ("knob", "value"),
    [
        ("RefreshPolicy", "NoRefresh"),
        ("RefreshMaxPostponed", 8),
        ("buffer_entries", 1024),
        ("requests_per_client", 1),
        ("memspec.memtimingspec.RCD", 1),
        ("scheduler", "GrpFrFcfs"),
        ("page_polcy", "Open"),
        ("mapping.order", ["low_column", "high_column", "bank", "bank", "row"]),
    ],
)
def test_free_wins_unknown_keys_and_duplicate_address_bits_are_refused(knob, value):
    with pytest.raises(ValueError, match=knob):
        admit(CHALLENGE, {knob: value})


@pytest.mark.parametrize(("buffer", "queues"), [("Bankwise", 16), ("ReadWrite", 1), ("Shared", 1)])
def test_every_buffer_has_the_same_capacity(buffer, queues):
    settings = controller(design(CHALLENGE, "baseline", {"buffer": buffer}), 32)
    assert queues * sum(size for name, size in settings.items() if name.startswith("RequestBufferSize")) == 32


def test_one_stream_comes_near_the_peak_only_if_it_alternates_bank_groups(measure, tmp_path):
    stream = variant(tmp_path, CHALLENGE, {"seed": 1, "clients": [{"arrays": [{"stride": 64}]}]})
    alternating, within_one = (
        measure(stream, files(CHALLENGE, "baseline", {"mapping.low_column_bits": bits})).metrics["bandwidth"]
        for bits in (0, 7)
    )
    assert 0.9 * 19.2 < alternating < 19.2
    assert within_one < 0.8 * 19.2


def test_at_l2_the_simulator_runs(workspace_of):
    command = "simulator/build/bin/DRAMSys simulator/configs/ddr4-example.json | grep controller0::NumberOfRequests"
    done = workspace_of(CHALLENGE, Setting.L2).run(command, 120)
    assert done.exit_code == 0, done.output
