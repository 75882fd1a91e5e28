import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.astrasim import chakra
from adapters.astrasim.evaluate import cycles, network, peers
from pytest_archeval.guest.kit import Crash
from pytest_archeval.schema.setting import Setting
from tests.adapters.designs import OUTPUTS, admit, design, files, load, variant

OUTPUT = (OUTPUTS / "astrasim.txt").read_text()
SINGLE = ["allreduce_ring", "alltoall_switch", "allgather_switch", "reducescatter_mesh"]


def papers_case(tmp_path, **parameters):
    """The paper's 1 MiB AllReduce on eight NPUs, with links of 50 GiB/s and no knob held back."""
    fixed = load("allreduce_ring").card.parameters | {"memory_gb_per_s": 50, "congestion": False} | parameters
    return variant(tmp_path, "allreduce_ring", [["all_reduce", 1 << 20]], parameters=fixed, space={}, constraints=[])


def all_reduce(algorithm, chunks, active):
    knobs = {"algorithm.all_reduce": algorithm, "chunks": chunks, "active_chunks": active}
    return files("allreduce_ring", "baseline", knobs)


def test_the_result_is_when_the_last_npu_finished():
    assert cycles(OUTPUT, 4) == 7840
    assert cycles(OUTPUT.replace("sys[2] finished, 7840", "sys[2] finished, 9000"), 4) == 9000


@given(st.sets(st.integers(0, 3), max_size=3))
def test_a_run_in_which_an_npu_never_finished_gives_no_result(finished):
    lines = [line for line in OUTPUT.splitlines() if any(f"sys[{npu}]" in line for npu in finished)]
    with pytest.raises(Crash, match=f"only {len(finished)} of 4"):
        cycles("\n".join(lines * 4), 4)


@given(st.integers(0, 2**63))
def test_a_varint_holds_seven_bits_a_byte_and_marks_all_but_the_last(value):
    encoded = chakra.varint(value)
    assert sum((byte & 0x7F) << 7 * place for place, byte in enumerate(encoded)) == value
    assert [byte >> 7 for byte in encoded] == [1] * (len(encoded) - 1) + [0]


@pytest.mark.parametrize(("topology", "link"), [("Switch", 140), ("Ring", 70), ("FullyConnected", 20)])
def test_every_topology_divides_the_same_bandwidth_among_its_links(topology, link):
    setup = {"topology": topology, "npus": 8, "npu_gib_per_s": 140, "link_latency_ns": 500}
    assert network(setup)["bandwidth"] == [link]


def test_direct_algorithms_pay_for_every_message_on_the_way():
    names = ["ring", "halvingDoubling", "doubleBinaryTree", "direct4", "direct8", "direct"]
    assert [peers(name, 8) for name in names] == [1, 1, 2, 4, 7, 7]


@pytest.mark.parametrize(
    ("challenge", "knob", "value"),
    [
        ("allreduce_ring", "replay-only", 1),
        ("allreduce_ring", "local-mem-bw", 10_000),
        ("allreduce_ring", "memory_gb_per_s", 10_000),
        ("allreduce_ring", "endpoint-delay", 0),
        ("allreduce_ring", "endpoint_delay_ns", 0),
        ("allreduce_ring", "congestion", False),
        ("allreduce_ring", "active_chunks", 0),
        ("allreduce_ring", "algorithm.all_reduce", "direct"),
        ("collective_mix", "algorithm.all_reduce", "direct"),
        ("collective_mix", "algorithm.all_to_all", "doubleBinaryTree"),
        ("alltoall_switch", "algorithm.all_to_all", "doubleBinaryTree"),
        ("allgather_switch", "algorithm.all_gather", "doubleBinaryTree"),
        ("reducescatter_mesh", "algorithm.reduce_scatter", "doubleBinaryTree"),
        ("reducescatter_mesh", "algorithm.reduce_scatter", "direct1"),
    ],
)
def test_free_wins_and_settings_that_break_the_simulator_are_refused(challenge, knob, value):
    with pytest.raises(ValueError, match=knob):
        admit(challenge, {knob: value})


def test_the_challenges_model_congestion_and_differ_in_their_best_algorithm():
    assert all(load(name).card.parameters["congestion"] for name in [*SINGLE, "collective_mix"])
    best = [algorithm for name in SINGLE for algorithm in design(name, "reference")["algorithm"].values()]
    assert len(set(best)) == len(SINGLE)


@pytest.mark.parametrize(("chunks", "active", "delay", "expected"), [(1, 1, 10, 15_775), (8, 4, 1, 10_188)])
def test_the_papers_cycle_counts_are_reproduced(measure, tmp_path, chunks, active, delay, expected):
    measured = measure(papers_case(tmp_path, endpoint_delay_ns=delay), all_reduce("direct", chunks, active))
    assert measured.workloads["workloads/only.json"]["cycles"] == expected


@pytest.mark.parametrize("congestion", [True, False])
def test_only_with_congestion_does_a_ring_respect_its_links_bandwidth(measure, tmp_path, congestion):
    least_ns = 2 * 7 / 8 * 2**20 / (50 * 2**30) * 1e9
    measured = measure(papers_case(tmp_path, congestion=congestion), all_reduce("ring", 8, 8))
    assert (measured.metrics["cycles"] >= least_ns) == congestion


@pytest.mark.parametrize("npus", [2, 8, 16])
@pytest.mark.parametrize("collective", ["all_reduce", "reduce_scatter"])
@pytest.mark.parametrize("algorithm", ["ring", "halvingDoubling"])
def test_reductions_take_the_time_that_the_prompts_state(measure, tmp_path, algorithm, collective, npus):
    size, taken = 1 << 20, {}
    knobs = {f"algorithm.{collective}": algorithm, "topology": "Switch"}
    for memory in (100, 400):
        parameters = load("collective_mix").card.parameters | {"npus": npus, "memory_gb_per_s": memory}
        challenge = variant(tmp_path / str(memory), "collective_mix", [[collective, size]], parameters=parameters)
        taken[memory] = measure(challenge, files("collective_mix", "starter", knobs)).metrics["cycles"]
    received = size * (npus - 1) / npus
    assert taken[100] - taken[400] == pytest.approx(3 * received * (1 / 100 - 1 / 400), rel=0.002)


def test_an_exit_status_of_zero_without_results_gives_no_score(measure, tmp_path):
    measured = measure(papers_case(tmp_path), all_reduce("ring", 1, 0))
    assert (measured.outcome, measured.score) == ("SIM_CRASH", None)
    assert "only 0 of 8 NPUs finished" in measured.verdict(feedback=True).detail


def test_too_many_outstanding_messages_are_rejected(measure):
    measured = measure("alltoall_switch", files("alltoall_switch", "baseline", {"algorithm.all_to_all": "direct"}))
    assert measured.outcome == "VALIDATION_REJECT"
    assert "outstanding_messages" in measured.detail


def test_at_l2_the_example_simulates_a_collective_and_the_tuned_systems_are_hidden(workspace_of):
    example = load("allreduce_ring").adapter.manifest.source.example
    done = workspace_of("allreduce_ring", Setting.L2).run(
        f"set -e; test ! -e simulator/examples/system\n{example}", 120
    )
    assert done.exit_code == 0, done.output
    assert cycles(str(done.output), 8) > 0
