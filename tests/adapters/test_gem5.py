import json
import shlex

import pytest

from adapters.gem5.evaluate import DEFAULTS, HERE, parse
from pytest_archeval.guest.kit import Crash
from pytest_archeval.schema.setting import Setting
from tests.adapters.designs import OUTPUTS, admit, files, load
from tests.adapters.knobs import idle_knobs, one_program

CHALLENGE = "core_cache_codesign"
STATS = (OUTPUTS / "gem5.txt").read_text()


def test_the_metrics_agree_with_the_statistics():
    printed = {line.split()[0]: line.split()[1] for line in STATS.splitlines()}
    metrics, thousands = parse(STATS), int(printed["simInsts"]) / 1000
    assert metrics["ipc"] == pytest.approx(float(printed["system.cpu.ipc"]), abs=1e-6)
    assert metrics["l1d_mpki"] * thousands == pytest.approx(int(printed["system.l1d.demandMshrMisses::total"]))
    assert metrics["branch_mpki"] * thousands == pytest.approx(int(printed["system.cpu.commit.branchMispredicts"]))


@pytest.mark.parametrize(
    "stats",
    ["", STATS.partition("system.l2.")[0], STATS.replace("numCycles", "cycles")],
    ids=["empty", "cut short", "renamed"],
)
def test_incomplete_statistics_give_no_result(stats):
    with pytest.raises(Crash, match="no complete statistics"):
        parse(stats)


@pytest.mark.parametrize("knob", ["l2.latency", "l1d.mshrs", "ghz"])
def test_what_has_no_price_is_no_knob(knob):
    with pytest.raises(ValueError, match=knob):
        admit(CHALLENGE, {knob: 1})


def test_a_design_over_the_area_budget_is_rejected(measure):
    verdict = measure(CHALLENGE, files(CHALLENGE, "baseline", {"l2.kib": 256}))
    assert verdict.outcome == "VALIDATION_REJECT"
    assert "area_mm2" in verdict.detail


def test_a_narrow_core_with_a_long_load_queue_does_not_hang(measure, tmp_path):
    narrow = files(CHALLENGE, "reference", {"core.width": 1})
    assert measure(one_program(tmp_path, CHALLENGE, "cipher"), narrow).outcome == "SIM_OK"


@pytest.mark.parametrize(
    ("program", "start", "changes"),
    [
        (
            "gemm",
            "l2: {kib: 32}",
            "core: {width: 4, rob: 32, issue_queue: 16, load_queue: 16, int_registers: 64, fp_registers: 64,"
            " int_alus: 1}, l1d: {kib: 32, ways: 1}, l2: {kib: 256}",
        ),
        (
            "forest",
            "l2: {kib: 32}",
            "core: {store_queue: 16}, predictor: {kind: tournament, entries: 256, btb: 256},"
            " l1i: {kib: 16, ways: 1}, l2: {ways: 2}",
        ),
    ],
)
def test_each_knob_moves_the_simulator(measure, tmp_path, program, start, changes):
    assert idle_knobs(measure, one_program(tmp_path, CHALLENGE, program), start, changes) == []


def test_gem5_runs_a_sample_at_l2_and_a_wrong_result_fails_the_run(workspace_of):
    workspace = workspace_of(CHALLENGE, Setting.L2)
    machine = {name: {**section, "latency": 2} for name, section in json.loads(DEFAULTS.read_text()).items()}
    script, design = shlex.quote((HERE / "system.py").read_text()), shlex.quote(json.dumps(machine | {"ghz": 4}))
    workspace.run(f"echo {script} > mine.py; echo {design} > mine.json; cp /prepared/riscv/tools/sort.elf .", 60)
    command = "simulator/build/RISCV/gem5.[fo]* mine.py mine.json sort.elf && cat m5out/stats.txt"

    metrics = parse(workspace.run(command, 600).output)
    evidence = json.loads((load(CHALLENGE).directory / "evidence/sort.json").read_text())
    assert metrics["ipc"] * metrics["cycles"] == pytest.approx(evidence["instructions"])

    first_key = "$(( $(od -An -tu8 -j128 -N8 sort.elf) + 4096 ))"
    workspace.run(f"chmod +w sort.elf; printf keys | dd of=sort.elf bs=1 seek={first_key} conv=notrunc", 60)
    done = workspace.run(command, 600)
    assert done.exit_code
    assert "did not end with its checksum" in done.output
