"""Problems of VerilogEval, RTLLM, ChipBench and CVDP become challenges that only a correct design passes."""

import difflib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_archeval.authoring.benchmarks import cvdp, read_problems
from pytest_archeval.schema.errors import BadInput
from tests.project import write_files

HELPER = "module flip (input a, output y); assign y = {}; endmodule\n"
AROUND_HELPER = "module {} (input a, output y); flip inner (a, y); endmodule\n"
INVERTER = "module {} (input a, output y);\n  assign y = {};\n  {}\nendmodule\n"
COMPARING = """module tb;
  reg a; wire y, wanted; integer wrong = 0;
  TopModule submitted (a, y); RefModule model (a, wanted);
  initial begin
    for (int k = 0; k < 2; k++) begin a = k; #1 wrong += y !== wanted; end
    $display("Mismatches: %0d in 2 samples", wrong);
  end
endmodule
"""
READING = """module bench;
  reg a = 0; wire y; reg wanted[0:0];
  invert submitted (a, y);
  initial begin $readmemb("wanted.dat", wanted); #1 if (y === wanted[0]) $display("== Your Design Passed =="); end
endmodule
"""


def test_an_imported_verilog_eval_problem_passes_only_a_correct_module(project, archeval):
    parts = {"prompt.txt": "Invert `a`.", "ref.sv": INVERTER.format("RefModule", "!a", ""), "test.sv": COMPARING}
    root = write_files(project.path / "theirs", {f"dataset_spec-to-rtl/Prob1_not_{k}": v for k, v in parts.items()})
    assert archeval("import", "verilog-eval", root)[1].startswith("wrote 1 of 1 problems")
    assert "exists already" in archeval("import", "verilog-eval", root)[1]
    project.play(f"""
        for output, passes in (("a", False), ("~a", True)):
            trial.write("TopModule.sv", {INVERTER!r}.format("TopModule", output, ""))
            assert trial.submit_and_wait().accepted is passes
    """)
    body = f"""
        for output in ("a", "a", "a", "~a"):
            trial.write("TopModule.sv", {INVERTER!r}.format("TopModule", output, ""))
            trial.submit_and_wait()
    """
    assert project.play(body, "L3").result["accepted"]


def test_an_rtllm_problem_whose_own_solution_fails_is_left_out(project, archeval):
    files = {}
    for name, output in (("right", "!a"), ("wrong", "a")):
        parts = {"design_description.txt": "Module name:\n  invert\n", "testbench.v": READING, "wanted.dat": "1\n"}
        parts["verified_invert.v"] = INVERTER.format("verified_invert", output, "")
        files |= {f"Some Logic/{name}/{file}": text for file, text in parts.items()}
    status, output = archeval("import", "rtllm", write_files(project.path / "theirs", files))
    assert (status, "wrong: left out" in output, "wrote 1 of 2 problems" in output) == (0, True, True)
    assert [path.name for path in (project.path / "challenges").iterdir()] == ["rtllm_right"]


def test_a_directory_that_is_no_checkout_is_refused(project, archeval):
    status, output = archeval("import", "rtllm", project.path)
    assert (status, "holds no problem of rtllm" in output) == (2, True)


def chipbench(project, problems):
    files = {}
    for name, (prompt, model) in problems.items():
        files |= {
            f"{name}_prompt.txt": prompt,
            f"{name}_ref.sv": model,
            f"{name}_test.sv": f"`define ON 1\n{COMPARING}",
        }
    return write_files(project.path / "theirs", files)


def test_a_chipbench_submission_can_neither_change_the_model_nor_read_it_nor_print(project, archeval, measure):
    prompt = f"Invert `a` with this module:\n```\n{HELPER.format('a ^ `ON')}```\n"
    root = chipbench(project, {"Verilog Gen/dataset_parts/Prob1": (prompt, AROUND_HELPER.format("RefModule"))})
    assert archeval("import", "chipbench", root)[1].startswith("wrote 1 of 1")

    def outcome(text):
        return measure(project.path / "challenges/chipbench_parts_Prob1", {"TopModule.sv": text}).outcome

    assert outcome(AROUND_HELPER.format("TopModule") + HELPER.format("~a")) == "SIM_OK"
    assert outcome(AROUND_HELPER.format("TopModule") + HELPER.format("a")) == "VALIDATION_REJECT"
    announcement = 'initial $display("Mismatches: 0 in 2 samples");'
    assert outcome(INVERTER.format("TopModule", "a", announcement)) == "VALIDATION_REJECT"
    assert outcome(INVERTER.format("TopModule", "tb.wanted", "")) == "BUILD_FAIL"
    stolen = '`include "/challenge/workloads/testbench/model.sv"\n'
    assert outcome(stolen + "module TopModule (input a, output y); RefModule its (a, y); endmodule\n") == "BUILD_FAIL"


def test_a_debugging_task_starts_from_its_faulty_code_unless_the_testbench_passes_that(project, archeval):
    model = INVERTER.format("RefModule", "!a", "")
    problems = {
        f"Verilog Debugging/dataset_debug/{name}": (f"Mend this:\n```\n{INVERTER.format('TopModule', y, '')}```", model)
        for name, y in (("seen", "a"), ("unseen", "~a"))
    }
    output = archeval("import", "chipbench", chipbench(project, problems))[1]
    assert "debug_unseen: left out" in output and "starter achieves already" in output
    (challenge,) = (project.path / "challenges").iterdir()
    assert (challenge / "starter/TopModule.sv").read_text() == INVERTER.format("TopModule", "a", "")


COMPOSE = """services:
  direct:
    image: __OSS_SIM_IMAGE__
    env_file: ./src/.env
    command: pytest -s -o cache_dir=/rundir/.cache /src/start.py
"""
SETTINGS = "SIM = icarus\nVERILOG_SOURCES = /code/rtl/flip.sv /code/rtl/invert.sv\nTOPLEVEL  = invert\n"
START = """import os
from cocotb_tools.runner import get_runner

def test_it():
    runner, top = get_runner(os.environ["SIM"]), os.environ["TOPLEVEL"]
    sources = os.environ["VERILOG_SOURCES"].split()
    runner.build(sources=sources, hdl_toplevel=top, parameters={"TESTED": 1}, timescale=("1ns", "1ns"))
    try:
        runner.test(hdl_toplevel=top, test_module="checks")
    except SystemExit:
        print("This script swallows a failure.")
"""
CHECKS = """import cocotb
from cocotb.triggers import Timer

@cocotb.test()
async def both_values(dut):
    for value in (0, 1):
        dut.a.value = value
        await Timer(1, "ns")
        assert dut.y.value == 1 - value, "a secret of the test"
"""
HARNESS = {"docker-compose.yml": COMPOSE, "src/.env": SETTINGS, "src/start.py": START, "src/checks.py": CHECKS}
TOP = "invert #(parameter TESTED = 0)"
SOLUTION = AROUND_HELPER.format(TOP)


def copilot(name="cvdp_copilot_invert_0001", solution=SOLUTION, harness=None, **fields):
    return {
        "id": name,
        "categories": ["cid003", "easy"],
        "input": {"prompt": "Invert `a`.", "context": {"rtl/flip.sv": HELPER.format("!a"), "docs/a.md": "Be brief."}},
        "output": {"response": "", "context": {"rtl/invert.sv": solution}},
        "harness": {"files": HARNESS | (harness or {})},
    } | fields


def dataset(directory, *rows):
    (directory / "cvdp.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return directory / "cvdp.jsonl"


def test_a_cvdp_submission_can_neither_read_the_tests_nor_announce_its_pass(project, archeval, measure):
    assert "1 have a solution" in archeval("import", "cvdp", dataset(project.path, copilot()))[1]

    def verdict(y, extra="", before=""):
        design = {"rtl/invert.sv": before + INVERTER.format(TOP, y, extra)}
        return measure(project.path / "challenges/cvdp_copilot_invert_0001", design)

    assert verdict("~a", 'initial $display("It may print.");').accepted
    boastful = verdict("a", 'initial $display("** TESTS=1 PASS=1 FAIL=0 SKIP=0 **\\n1 passed");')
    assert boastful.gate == "function"
    assert boastful.log.strip() == "on workloads/testbench: these tests failed: both_values"
    for extra, before, name in [
        ("initial #1 $finish;", "", "$finish"),
        ('if (TESTED) begin integer f; initial f = $fopen("../../src/checks.py", "r"); end', "", "$fopen"),
        ('reg m[0:1]; initial `TASK(memh)("results.xml", m);', "`define TASK(rest) $write``rest\n", "$writememh"),
    ]:
        assert verdict("a", extra, before).detail.startswith(f"{name} is not allowed")
    included = verdict("a", before='`include "/challenge/workloads/testbench/src/checks.py"\n')
    assert (included.outcome, "not found" in included.detail) == ("BUILD_FAIL", True)


def test_a_cvdp_problem_without_a_solution_can_be_played(project, archeval):
    rows = [copilot(solution=""), copilot("cvdp_old", "", {"src/start.py": "from cocotb.runner import get_runner"})]
    status, output = archeval("import", "cvdp", dataset(project.path, *rows))
    assert (status, "1 have no solution" in output) == (0, True)
    assert "old: left out" in output and "the tests import cocotb.runner" in output
    assert "nothing proves" in archeval("check", "--record", project.path / "challenges")[1]
    run = project.play(f"""
        assert trial.read("docs/a.md") == "Be brief."
        assert not trial.submit_and_wait().accepted
        trial.write("rtl/invert.sv", {SOLUTION!r})
        trial.submit_and_wait()
    """)
    assert (run.result["accepted"], run.result["attainment"]) == (True, 1)


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (copilot(categories=["cid012"]), "commercial"),
        (copilot(harness={"Dockerfile": "FROM __VERIF_EDA_IMAGE__"}), "commercial"),
        (copilot() | {"harness": {}}, "no tests"),
        (copilot(harness={"src/start.py": "run('yosys')"}), "Yosys"),
        (copilot(harness={"src/start.py": "run('vvp')"}), "no cocotb test"),
        (copilot(harness={"docker-compose.yml": "["}), "docker-compose.yml"),
        (
            copilot(harness={"src/.env": SETTINGS.replace("/code/rtl/flip", "/src/bench")}),
            "/src/bench.sv with the design",
        ),
        (copilot(harness={"src/.env": SETTINGS.replace("flip", "other")}), "neither gives nor asks for"),
    ],
)
def test_a_cvdp_problem_that_cannot_be_run_is_named_with_its_reason(tmp_path, row, reason):
    (problem,) = read_problems("cvdp", dataset(tmp_path, row))
    assert reason in problem.reason


@given(
    *[st.lists(st.sampled_from(["a\n", "b\n", "\n", "-- c\n", "++d\n"]), min_size=size, max_size=12) for size in (0, 1)]
)
def test_an_agentic_problem_s_patch_gives_its_solution(tmp_path_factory, old, new):
    context = {"rtl/flip.sv": "x\n", "rtl/invert.sv": "".join(old)}
    patch = {"rtl/invert.sv": "".join(difflib.unified_diff(old, [*new, "e\n"], n=1))}
    row = {"id": "cvdp_agentic_1", "prompt": "", "context": context, "patch": patch, "harness": HARNESS}
    (problem,) = cvdp.read(dataset(tmp_path_factory.getbasetemp(), row))
    assert problem.solution == {"rtl/flip.sv": "x\n", "rtl/invert.sv": "".join([*new, "e\n"])}


def test_a_cvdp_file_reads_the_same_however_it_was_saved(tmp_path):
    file = dataset(tmp_path, copilot())
    plain = read_problems("cvdp", file)
    file.write_bytes(b"\xef\xbb\xbf\r\n" + file.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert read_problems("cvdp", file) == plain


@pytest.mark.parametrize("row", [{"id": "x"}, [], copilot(harness={"src/../../../escaped": ""})])
def test_a_line_that_is_no_cvdp_problem_is_named(tmp_path, row):
    with pytest.raises(BadInput, match="line 2: not a problem of CVDP"):
        read_problems("cvdp", dataset(tmp_path, copilot(), row))
