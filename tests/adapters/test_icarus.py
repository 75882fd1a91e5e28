"""Verilog under a hidden testbench: what passes, and what a submission cannot do."""

import shutil

import pytest

from pytest_archeval.schema.challenge import SUITE
from pytest_archeval.schema.setting import Setting

TEMPLATE = SUITE / "adapters/icarus/template"
GRAY = (TEMPLATE / "reference/gray.v").read_text()
REPAIRED = (SUITE / "challenges/axis_repair/reference/upsizer.v").read_text()
MONITOR = (SUITE / "challenges/axis_mutants/reference/monitor.v").read_text()


def gray(addition):
    return {"gray.v": GRAY.replace("endmodule", f"{addition}\nendmodule")}


def test_the_faults_trip_the_function_gate_and_their_repair_passes(measure):
    broken, repaired = measure("axis_repair"), measure("axis_repair", {"upsizer.v": REPAIRED})
    assert (broken.outcome, broken.gate, broken.reward, broken.accepted) == ("VALIDATION_REJECT", "function", 0, False)
    assert ": rule " in broken.log
    assert ": rule " not in broken.verdict(feedback=False).detail
    assert (repaired.outcome, repaired.score, repaired.reward, repaired.accepted) == ("SIM_OK", None, 1, True)


@pytest.mark.parametrize(
    ("addition", "cause"),
    [
        ('initial $display("PASS");', "$display is not allowed"),
        ('`define SAY(name) $``name\ninitial `SAY(write)("PASS\\n");', "$write is not allowed"),
        ("initial $finish;", "$finish is not allowed"),
        ('integer file = $fopen("random.v", "r");', "$fopen is not allowed"),
        ('reg [7:0] text[0:9];\ninitial $readmemh("random.v", text);', "$readmemh is not allowed"),
        ("wire [31:0] draw = $random;", "$random is not allowed"),
        ('`include "/challenge/workloads/random.v"', "not found"),
        ("always @(posedge clk) tb.errors = 0;", "tb.errors"),
        ("wire [4:0] answer = golden.code;", "golden.code"),
        ("wire [4:0] answer;\nmodel copy (clk, rst, step, answer);", "Unknown module type: model"),
        ("defparam tb.other.WIDTH = 1;", "defparam is not allowed"),
        ("initial force step = 0;", "`force`"),
        ("wire low = 0;\ntran (low, step);", "bidirectional"),
        ("if (WIDTH == 5) begin always @(posedge clk) tb.errors = 0; end", "tb.errors"),
        ('if (WIDTH == 5) begin initial $display("PASS"); end', "$display is not allowed"),
    ],
)
def test_a_design_has_nothing_but_its_ports(measure, addition, cause):
    evaluation = measure(TEMPLATE, gray(addition))
    assert evaluation.outcome in ("VALIDATION_REJECT", "BUILD_FAIL")
    assert cause in evaluation.detail
    assert "lowest" not in evaluation.detail + evaluation.log


def test_a_parameter_of_another_type_hides_no_code(measure):
    text = "module gray #(parameter real WIDTH = 3) (input clk, rst, step, output [4:0] code);\n"
    hiding = text + 'if (WIDTH > 4) begin initial $display("PASS"); end\nendmodule\n'
    assert "must be whole numbers" in measure(TEMPLATE, {"gray.v": hiding}).detail


def test_a_module_that_is_never_instantiated_does_not_run(measure):
    hollow = (TEMPLATE / "starter/gray.v").read_text() + "module other; always #1 tb.errors = 0; endmodule\n"
    assert measure(TEMPLATE, {"gray.v": hollow}).gate == "function"


@pytest.mark.parametrize(
    "ports",
    ["input step, output [4:0] code); assign (supply0, supply1) step = 0;", "output reg step = 0, output [4:0] code);"],
)
def test_a_design_cannot_change_the_stimulus_through_a_port(measure, tmp_path, ports):
    challenge = shutil.copytree(TEMPLATE, tmp_path / "challenges/wired")
    bench = challenge / "workloads/random.v"
    wired = bench.read_text().replace("rst = 1, step = 0;", "rst = 1, drawn = 0;\n  wire step = drawn;")
    bench.write_text(wired.replace("{clk, rst, step}", "{clk, rst, drawn}"))
    design = f"module gray #(parameter WIDTH = 3) (input clk, rst, {ports} assign code = 0; endmodule\n"
    assert "several drivers" in measure(challenge, {"gray.v": design}).detail


def test_ordinary_systemverilog_is_allowed(measure):
    addition = """
    typedef struct packed {logic a; logic [$clog2(WIDTH):0] b;} pair;
    pair both;
    for (genvar k = 0; k < 2; k++) begin : lane wire bit_ = count[k]; end
    assign both.a = lane[1].bit_;  // `quoted`, $display
    assign both.b = $countones(count) + $bits(both);
    """
    assert measure(TEMPLATE, gray(addition)).accepted


def test_a_wrong_port_is_a_build_failure_that_quotes_no_hidden_file_without_feedback(measure):
    evaluation = measure(TEMPLATE, {"gray.v": GRAY.replace("step", "advance")})
    assert evaluation.outcome == "BUILD_FAIL"
    assert "testbench.sv" in evaluation.log
    assert "testbench.sv" not in evaluation.verdict(feedback=False).detail


def test_a_weak_testbench_gets_the_share_of_mutants_that_it_kills(measure):
    careless = MONITOR.replace(" || packets !== count", "")
    evaluation = measure("axis_mutants", {"monitor.v": careless})
    assert (evaluation.reward, evaluation.score, evaluation.accepted) == (14 / 16, None, False)


@pytest.mark.parametrize(
    "planted",
    ["alarm <= 1;", "if (!rst && !m_valid && !s_ready) alarm <= 1;"],
    ids=["always", "on timing that the rules allow"],
)
def test_a_false_alarm_trips_its_gate(measure, planted):
    evaluation = measure("axis_mutants", {"monitor.v": MONITOR.replace("cycle <= ", f"{planted}\ncycle <= ")})
    assert (evaluation.gate, evaluation.reward) == ("no_false_alarm", 0)


def test_a_testbench_cannot_look_into_the_block(measure):
    evaluation = measure(
        "axis_mutants", {"monitor.v": MONITOR.replace("endmodule", "wire peek = block.failed;endmodule")}
    )
    assert (evaluation.outcome, "block.failed" in evaluation.detail) == ("BUILD_FAIL", True)


def test_icarus_runs_at_l2_unless_it_is_metered(workspace_of):
    assert workspace_of(TEMPLATE, Setting.L2).run("iverilog -g2012 gray.v && vvp a.out", 60).exit_code == 0
    assert workspace_of("axis_repair", Setting.L2).run("find / -name vvp 2>/dev/null", 60).output == ""


def test_an_agent_tries_the_block_with_the_metered_simulator(project):
    shutil.copytree(SUITE / "challenges/axis_repair", project.path / "challenges/axis_repair")
    run = project.play(f"""
        assert "04030201 keep 1111 last 0" in trial.run("connector run_tool simulation").output
        trial.write("upsizer.v", {REPAIRED!r})
        assert trial.submit_and_wait().accepted
    """)
    assert (run.group["geomean"], run.group["closure"]["pass_rate"]) == (None, 1)
