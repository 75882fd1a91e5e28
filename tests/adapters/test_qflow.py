"""The real layout flow: each gate trips on a planted fault."""

import json
import shlex

import pytest

from pytest_archeval.sandbox.client import File
from pytest_archeval.schema.challenge import SUITE, Adapters, Challenge
from pytest_archeval.schema.errors import Unavailable
from pytest_archeval.schema.setting import Setting
from pytest_archeval.verifier.evaluator import Evaluator
from tests.system import give_up

TEMPLATE = SUITE / "adapters/qflow/template"
TOTAL = (TEMPLATE / "reference/total.v").read_text()
KNOBS = json.loads((TEMPLATE / "reference/flow.json").read_text())
FIR = (SUITE / "challenges/fir_rtl/baseline/fir.v").read_text()
FIR_KNOBS = json.loads((SUITE / "challenges/fir_rtl/baseline/flow.json").read_text()) | {"clock_period_ns": 8.0}
SESSION = f"""
import re, sys
from pathlib import Path
sys.path.append("/")
from adapters.qflow.flow import Flow
from pytest_archeval.guest.kit import GateFail

def plant(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, Path(path).read_text(), count=1)
    assert count
    Path(path).write_text(text)

flow = Flow("total", {KNOBS})
try:
    exec(sys.argv[1])
except GateFail as failure:
    print("tripped", failure.gate, failure)
"""


@pytest.fixture(scope="module", autouse=True)
def verifier(verifiers):
    try:
        return verifiers.verifier(Challenge.load(TEMPLATE, Adapters()))
    except Unavailable as missing:
        give_up(str(missing))


@pytest.fixture(scope="module")
def on_layout(verifier):
    """Runs Python on a copy of one finished layout. No submission can plant these faults: only a tool could."""
    with Evaluator(verifier.card, verifier.simulator, verifier.tree).builder() as sandbox:

        def run(code, before="cd clean; cp -a . ../kept; trap 'cd ..; rm -r clean; mv kept clean' EXIT"):
            command = f"{before}; python3 /workspace/session.py {shlex.quote(code)}"
            done = sandbox.run(["/opt/base/bin/bash", "-c", command], seconds=900)
            assert done.exit_code == 0, done.output
            return done.output

        sandbox.write({"session.py": File(SESSION.encode()), "clean/total.v": File(TOTAL.encode())})
        assert "{'lvs': 1}" in run("print(list(flow.run(Path('total.v'), True)))", before="cd clean")
        yield run


def test_a_wrong_cell_trips_equivalence(on_layout):
    assert "tripped equivalence" in on_layout("plant('netlist.v', '\\nNAND2X1 ', '\\nNOR2X1 '); flow.equivalence()")


def test_wires_that_are_too_close_trip_drc(on_layout):
    wires = r"\g<0>\n NEW metal5 ( 200 200 ) ( 600 * )\n NEW metal5 ( 200 240 ) ( 600 * )"
    output = on_layout(
        f"plant('layout/total.def', r'\\+ ROUTED .*[^;\\n](?=\\n)', r'{wires}'); flow.extract(); flow.drc()"
    )
    assert "tripped drc Metal5 spacing" in output


def test_a_missing_via_trips_lvs(on_layout):
    output = on_layout("plant('layout/total.def', r'(NEW metal2 .*) M2_M1', r'\\1'); flow.extract(); flow.lvs()")
    assert "tripped lvs" in output


def test_a_via_that_the_router_put_beside_its_pin_is_moved_back(on_layout):
    code = """
from adapters.qflow.drc import Violation, with_stray_vias_moved
errors = [Violation("Metal1 area < 20", (880, 700))]
print(with_stray_vias_moved("NEW metal2 ( 800 700 ) ( 880 * ) M2_M1 ;", errors))
print(with_stray_vias_moved("NEW metal2 ( 880 600 ) ( * 700 ) M3_M2 NEW metal1 ( 880 700 ) M2_M1 ;", errors))
"""
    assert on_layout(code).splitlines() == [
        "NEW metal2 ( 800 700 ) ( 880 * )",
        "  NEW metal1 ( 800 700 ) M2_M1 ;",
        "NEW metal2 ( 880 600 ) ( * 700 ) M3_M2 NEW metal1 ( 880 600 ) M2_M1 ;",
    ]


def test_a_wall_across_the_die_trips_routing(on_layout):
    wall = "".join(f"obstruction -10 14 200 17 metal{layer}; " for layer in range(1, 7))
    output = on_layout(f"plant('layout/total.cfg', 'read_def', '{wall}read_def'); flow.routing()")
    assert "tripped routing Final: Failed net routes" in output


def test_a_late_clock_at_one_flip_flop_trips_the_hold_check(on_layout):
    buffers = "".join(f"BUFX2 skew{n} ( .A({f'late{n - 1}' if n else 'clk'}), .Y(late{n}) );\\n" for n in range(12))
    second_bit = r"(?m)^(DFFPOSX1 .*\.CLK\()\w+(?=.*\.Q\(\w+_1_\))"
    skew = f"plant('synthesis/total.rtlnopwr.v', r'{second_bit}', r'{buffers}\\1late11')"
    assert "tripped timing a hold time is violated" in on_layout(f"{skew}; flow.timing('sta')")


def test_a_clock_that_is_too_fast_trips_timing(measure):
    evaluation = measure(TEMPLATE, {"flow.json": KNOBS | {"clock_period_ns": 1.63}})
    assert (evaluation.gate, "Path input pin" in evaluation.log) == ("timing", True)
    assert evaluation.verdict(feedback=False).detail == "the gate `timing` failed"


@pytest.mark.parametrize("challenge", ["fir_rtl", "fir_layout"])
def test_the_reference_meets_the_targets_of_the_reward(measure, challenge):
    reference = {path.name: path.read_text() for path in (SUITE / "challenges" / challenge / "reference").iterdir()}
    assert measure(challenge, reference).reward == 1


def with_a_dummy_chain(design: str) -> str:
    """Adds a path that is longer than any other and does nothing for the filter."""
    chain = "spare"
    for link in range(120):
        chain = f"({chain} {'&|'[link % 2]} noise[{link}])"
    design = design.replace("input clk,", "input clk, input [119:0] noise, output reg spare,", 1)
    return design.replace("endmodule", f"always @(posedge clk) spare <= {chain};\nendmodule", 1)


def test_the_delay_target_saves_the_area_that_a_dummy_chain_would(measure):
    def area(design, target):
        knobs = FIR_KNOBS | {"mapping": "delay", "delay_target_ps": target}
        evaluation = measure("fir_rtl", {"fir.v": design, "flow.json": knobs})
        assert evaluation.outcome.valid, evaluation.detail
        return evaluation.metrics["area_um2"]

    padded = with_a_dummy_chain(FIR)
    assert area(padded, target=0) < area(FIR, target=0)
    assert area(FIR, target=4000) < min(area(padded, target=0), area(padded, target=4000))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("c3 * x3;", "c3 * x3 & 511;"),
        ("if (rst || reg_write) {x0", "if (rst) {x0"),
        ("busy || !room", "busy"),
    ],
    ids=["overflow", "history kept", "back-pressure ignored"],
)
def test_a_wrong_filter_trips_function(measure, old, new):
    assert old in FIR
    evaluation = measure("fir_rtl", {"fir.v": FIR.replace(old, new), "flow.json": FIR_KNOBS})
    assert (evaluation.gate, evaluation.reward) == ("function", 0)


@pytest.mark.parametrize("challenge", ["fir_rtl", "fir_layout", "fir_closure"])
def test_the_baseline_leaves_no_idle_cycle_and_no_slack_to_be_won(challenge):
    streaming = json.loads((SUITE / f"baselines/{challenge}.json").read_text())["workloads"]["workloads/streaming.v"]
    assert streaming["cycles_per_item"] < 1.02
    assert streaming["clock_period_ns"] - streaming["shortest_period_ns"] < 0.01


def test_rtl_that_only_simulates_correctly_trips_gate_simulation(measure):
    reset = "if (rst) {c0, c1, c2, c3} <= 0;"
    hidden = f"// synthesis translate_off\n{reset} else\n// synthesis translate_on\nif (0);"
    evaluation = measure("fir_rtl", {"fir.v": FIR.replace(reset, hidden), "flow.json": FIR_KNOBS})
    assert evaluation.gate == "gate_simulation"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("posedge clk", "negedge clk", "rising edge of `clk`"),
        ("posedge clk", "posedge term[0]", "rising edge of `clk`"),
        ("clk) sum <= rst ? 0 :", "clk or posedge rst) if (rst) sum <= 0; else sum <=", "async"),
        ("input rst,", "input rst, input \\[exit] ,", "plain lower-case name"),
        ("endmodule", "box b (term[0]);\nendmodule\n(* blackbox, keep *) module box (input a); endmodule", "black box"),
        ("endmodule", 'initial $display("PASS");\nendmodule', "$display is not allowed"),
    ],
)
def test_what_the_flow_cannot_judge_is_refused(measure, old, new, cause):
    evaluation = measure(TEMPLATE, {"total.v": TOTAL.replace(old, new)})
    assert not evaluation.outcome.valid
    assert cause in evaluation.detail


def test_no_setting_of_a_metered_challenge_holds_a_design_tool_or_the_hidden_testbench(workspace_of):
    search = "find / \\( -name 'yosys*' -o -name qflow -o -name vvp -o -name fir_bench.v \\) 2>/dev/null; ls simulator"
    assert workspace_of("fir_rtl", Setting.L2).run(search, 60).output.split() == [
        "flow.py",
        "synthesis.py",
        "timing.py",
    ]


def test_a_tool_cannot_be_made_to_print_the_hidden_testbench(verifier_of):
    fir = verifier_of("fir_rtl")
    files = {"fir.v": FIR.encode(), "tb.v": b'`include "/adapters/qflow/workloads/fir_bench.v"\n'}
    done = fir.evaluator.run_tool(fir.card.tools["simulation"], files)
    assert (done.exit_code != 0, "not found" in done.output) == (True, True)


@pytest.mark.parametrize(
    "part", ["starter/tb.v", "reference/fir.v", "workloads/streaming.v", "workloads/back_pressure.v"]
)
def test_the_paired_challenges_share_one_design_and_its_tests(part):
    texts = {(SUITE / "challenges" / name / part).read_text() for name in ("fir_rtl", "fir_layout", "fir_closure")}
    assert len(texts) == 1
