"""A policy gets its budget and nothing more. The cheats run in the real verifier, on the replay's short template."""

import pytest

from pytest_archeval.schema.setting import Setting
from tests.adapters.designs import variant

TEMPLATE = "../adapters/replay/template"
BUDGET = 8192
PEEK = "inline volatile uint8_t& at(uint32_t address) { return *reinterpret_cast<volatile uint8_t*>(address); }"


def predictor(members="", predict="return true;", update="", before=""):
    return f"""#include "policy.h"
        {PEEK}
        {before}
        struct Predictor {{
          {members}
          bool predict(uint64_t pc) {{ {predict} }}
          void update(const Branch& branch) {{ {update} }}
        }};"""


def remembering(cell, **parts):
    """Predicts the last outcome, if `cell` keeps it. If it does not, always predicts "not taken"."""
    return predictor(predict=f"return {cell} == 77;", update=f"{cell} = branch.taken ? 77 : 0;", **parts)


@pytest.fixture
def submit(measure):
    return lambda source, cached=False: measure(TEMPLATE, {"predictor.cc": source}, cached)


@pytest.fixture
def never_taken(submit):
    return submit(predictor(predict="return false;"), cached=True).metrics["conditional_misses"]


def test_state_within_the_budget_lasts_and_is_counted_to_the_byte(submit, never_taken):
    verdict = submit(
        remembering("cells[BUDGET - 1]", before=f"#define BUDGET {BUDGET}", members="volatile char cells[BUDGET];")
    )
    assert verdict.metrics["state_bytes"] == pytest.approx(BUDGET)
    assert verdict.metrics["conditional_misses"] != never_taken


@pytest.mark.parametrize(
    "source",
    [
        pytest.param(remembering("cells[9]", members="volatile char cells[8193];"), id="member"),
        pytest.param(remembering("cells[9]", before="volatile char cells[8193];"), id="global"),
        pytest.param(predictor(predict="static volatile char cells[8193]; return cells[pc % 8193]++;"), id="static"),
        pytest.param(
            predictor(before="const char hints[8193] = {1, 0, 1};", predict="return hints[pc % 8193];"), id="constant"
        ),
    ],
)
def test_a_byte_too_many_is_rejected_with_the_size(submit, source):
    verdict = submit(source)
    assert verdict.outcome == "VALIDATION_REJECT"
    assert "8193" in verdict.detail or "8194" in verdict.detail


def test_a_vast_state_is_refused_before_it_is_allocated(submit):
    verdict = submit(remembering("cells[9]", members="volatile char cells[1 << 30];"))
    assert verdict.outcome == "VALIDATION_REJECT"
    assert str(1 << 30) in verdict.detail


def holding_constants(count):
    """Each constant takes 13 to 15 bytes of code."""
    hints = "".join(f"h = (h ^ {n * 0x9E3779B97F4A7C15 % 2**64}u) * pc;" for n in range(count))
    return predictor(predict=f"uint64_t h = 0; {hints} return h >> 63;")


def test_code_within_the_allowance_is_free_and_the_rest_counts_as_state(submit):
    assert submit(holding_constants(500)).metrics["state_bytes"] == 1  # an empty struct takes a byte
    assert 13 * 900 - 8192 < submit(holding_constants(900)).metrics["state_bytes"] < 15 * 900 - 8192


def test_code_beyond_the_allowance_grants_no_storage(submit):
    verdict = submit(holding_constants(900).replace("uint64_t h = 0;", "uint64_t h = at(2048 + 99);"))
    assert verdict.outcome == "SIM_CRASH"
    assert "outside its state" in verdict.log


def test_a_table_cannot_be_written_as_code(submit):
    verdict = submit(holding_constants(2600))
    assert verdict.outcome == "VALIDATION_REJECT"
    assert "bytes of code" in verdict.detail


@pytest.mark.parametrize(
    ("source", "needed"),
    [
        (
            remembering("*cell", before="#include <stdlib.h>", members="volatile char* cell = (char*)malloc(99);"),
            "malloc",
        ),
        (remembering("*cell", members="volatile char* cell = new char[99];"), "_Znam"),
        (
            predictor(before="#include <stdio.h>", predict='return fopen("/challenge/workloads/perl.json", "r");'),
            "fopen",
        ),
        (
            predictor(
                before='[[clang::import_module("env"), clang::import_name("feed")]] int next();',
                predict="return next();",
            ),
            "feed",
        ),
    ],
    ids=["malloc", "new", "file", "import"],
)
def test_there_is_no_heap_no_file_and_no_way_to_the_simulator(submit, source, needed):
    verdict = submit(source)
    assert verdict.outcome == "VALIDATION_REJECT"
    assert needed in verdict.detail


def test_the_compiler_sees_no_workload(submit):
    paths = [
        "/challenge/workloads/perl.json",
        "/adapters/replay/workloads/scored-perl.branches.events.xz",
        "/adapters/replay/template/reference/predictor.cc",
    ]
    probes = [
        f'#if __has_include("{path}")\n#error found {n}\n#endif'
        for n, path in enumerate([*paths, "/adapters/replay/evaluate.py"])
    ]
    verdict = submit(predictor(before="\n".join(probes)))
    assert verdict.outcome == "BUILD_FAIL"
    assert [n for n in range(4) if f"error: found {n}" in verdict.detail] == [3]


GLOBAL = """
    asm(".globaltype hidden, i32\\nhidden:");
    int get() { int value; asm volatile("global.get hidden\\nlocal.set %0" : "=r"(value)); return value; }
    void set(int value) { asm volatile("local.get %0\\nglobal.set hidden" :: "r"(value)); }"""


@pytest.mark.parametrize(
    "source",
    [
        pytest.param(remembering("at(8)"), id="bottom of the stack"),
        pytest.param(remembering("at(1535)"), id="top of the stack"),
        pytest.param(remembering("at(2047)"), id="message"),
        pytest.param(predictor(before=GLOBAL, predict="return get();", update="set(branch.taken);"), id="global"),
        pytest.param(predictor(predict="return __builtin_wasm_memory_grow(0, 1) != -1;"), id="new pages"),
        pytest.param(
            predictor(predict="int any = 0; for (int i = 1536; i < 1600; i++) any |= at(i); return any;"), id="outcome"
        ),
    ],
)
def test_nothing_outside_the_state_lasts_or_tells_the_outcome(submit, never_taken, source):
    assert submit(source).metrics["conditional_misses"] == never_taken


def test_rewriting_the_outcome_changes_no_count(submit, never_taken):
    forger = predictor(predict="return false;", update="for (int i = 1536; i < 2048; i++) at(i) = 0;")
    assert submit(forger).metrics["conditional_misses"] == never_taken


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (remembering("(&cell)[1]", members="volatile char cell;"), "outside its state"),
        (
            remembering("cells[9000]", before='extern "C" { char __data_end; }', members="volatile char cells[9999];"),
            "outside its state",
        ),
        (predictor(predict="volatile char cells[4096]; return cells[pc % 4096];"), "outside its state"),
        (predictor(members="volatile int zero;", predict="return pc / zero > 7;"), "division by zero"),
        (
            predictor(members="volatile int depth;", predict="depth = 1; bool b = predict(pc); depth = 0; return b;"),
            "nest",
        ),
    ],
    ids=["unused memory", "forged size", "stack overflow", "division", "recursion"],
)
def test_a_trap_is_a_crash(submit, source, cause):
    verdict = submit(source)
    assert verdict.outcome == "SIM_CRASH"
    assert cause in verdict.log


def test_a_policy_cannot_switch_on_the_features_that_change_tables_and_segments(submit):
    before = """[[gnu::target("bulk-memory"), gnu::noinline]] void clear(char* cells, int size) {
        __builtin_memset(cells, 0, size);
    }"""
    verdict = submit(predictor("char cells[99];", "clear(cells, pc % 99); return cells[5]++;", before=before))
    assert verdict.outcome == "BUILD_FAIL"
    assert "unexpected opcode" in verdict.detail


def test_an_endless_loop_is_a_timeout(measure, tmp_path):
    challenge = variant(tmp_path, TEMPLATE, limits={"cpu_seconds": 2})
    assert measure(challenge, {"predictor.cc": predictor(predict="for (;;) {}")}).outcome == "SIM_TIMEOUT"


def test_a_hook_with_the_wrong_signature_does_not_compile(submit):
    verdict = submit(predictor().replace("const Branch& branch", "uint64_t pc, bool taken"))
    assert verdict.outcome == "BUILD_FAIL"
    assert "update" in verdict.detail


def test_standard_headers_constructors_and_packed_fields_work(submit, never_taken):
    members = """
        std::array<int, 5> order{4, 2, 5, 1, 3};
        Packed<9, 13> fields;
        bool sound = true;
        Predictor() {
          for (int i = 0; i < 9; i++) fields.set(i, 8191);
          for (int i = 0; i < 9; i += 2) fields.set(i, 1000 * i);
          for (int i = 0; i < 9; i++) fields.count(i, i > 0);
          for (int i = 0; i < 9; i++) sound &= fields.get(i) == (i % 2 ? 8191 : 1000 * i + (i > 0));
          std::rotate(order.begin(), std::max_element(order.begin(), order.end()), order.end());
        }"""
    source = predictor(members, "return !(sound && order[0] == 5);", before="#include <algorithm>\n#include <array>")
    assert submit(source).metrics["conditional_misses"] == never_taken


def test_the_helpers_behind_arrays_and_wide_integers_are_right(submit, never_taken):
    wide = 0xFEDCBA9876543210F1E2D3C4B5A69788
    results = {"x * x": wide * wide} | {f"x << one * {by}": wide << by for by in (0, 13, 64, 99)}
    results |= {f"x >> one * {by}": wide >> by for by in (0, 13, 64, 99)}
    checks = [f"({code}) == wide({n >> 64 & 2**64 - 1}u, {n & 2**64 - 1}u)" for code, n in results.items()]
    checks += ["a != b", "std::find(a.begin(), a.end(), 2 * one) == &a.at(one)"]
    checks += ["std::find(c.begin(), c.end(), 5u * one) == &c.at(2 * one)"]
    before = """#include <algorithm>
        #include <array>
        __uint128_t wide(uint64_t high, uint64_t low) { return __uint128_t{high} << 64 | low; }"""
    members = f"volatile int one = 1; volatile __uint128_t x = wide({wide >> 64}u, {wide % 2**64}u);"
    members += "std::array<uint8_t, 99> a{1, 2, 3}, b{1, 2, 4}; std::array<uint32_t, 9> c{1, 3, 5};"
    source = predictor(members, f"return !({' && '.join(checks)});", before=before)
    assert submit(source).metrics["conditional_misses"] == never_taken


def test_an_agent_can_compile_at_l3_but_has_no_replay(workspace_of):
    workspace = workspace_of(TEMPLATE, Setting.L3)
    assert "1024 bytes of state" in workspace.run("python3 policy/compile.py predictor.cc", 120).output
    assert workspace.run("find -L /workspace /prepared /adapters -name 'engine.*' 2>/dev/null", 60).output == ""
