"""The hidden test of `axis_repair` passes correct blocks, and no faulty one that we know."""

import json
from itertools import combinations

import pytest

from adapters.icarus.evaluate import edited
from pytest_archeval.schema.challenge import SUITE

REPAIRED = (SUITE / "challenges/axis_repair/reference/upsizer.v").read_text()
STAGES, PACKER = REPAIRED.split("module packer")

# Replacements in the reference's text, as in a `mutants.json`.
FAULTS = {
    "an abort is lost in a stall": {"expires || (aborting && !m_ready)": "expires"},
    "dropping overtakes the abort": {"assign s_ready = m_ready;": "assign s_ready = m_ready || dropping;"},
    "a transfer in the last cycle is too late": {"in_packet && !s_valid &&": "in_packet &&"},
    "ready passes straight through": {"assign s_ready = !caught;": "assign s_ready = !caught || m_ready;"},
    "a null transfer repeats a byte": {"s_keep || (full && !leaves)": "s_keep || full"},
    "an empty packet hands on its error": {
        "(s_error || earlier_error) && (will_hold || !s_last)": "s_error || earlier_error"
    },
}
WRONG_REPAIRS = {
    "the timeout is a cycle late": {"reg [4:0] silence": "reg [5:0] silence", "silence == 31": "silence == 32"},
    "the timeout is a cycle early": {"silence == 31": "silence == 30"},
    "a stall counts as silence": {"silence <= s_valid ?": "silence <= s_valid && s_ready ?", "&& !s_valid &&": "&&"},
    "the watchdog sleeps in a stall": {"silence + 1": "silence + m_ready"},
    "an abort has no error": {"11'b011": "11'b010"},
    "silence ends the dropping": {"if (expires) {": "if (!s_valid && silence == 31) dropping <= 0; if (expires) {"},
    "an abort blocks the source": {"assign s_ready = m_ready;": "assign s_ready = m_ready && !aborting;"},
    "last without valid ends a packet": {"if (expires) {": "if (!s_valid && s_last) in_packet <= 0; if (expires) {"},
    "an error before the first byte is lost": {"(will_hold || !s_last)": "will_hold"},
    "a null transfer overwrites the byte": {"if (s_keep) m_data": "m_data"},
    "reset keeps the dropping": {
        "dropping, silence} <= 0": "silence} <= 0",
        "dropping;\n  reg": "dropping = 0;\n  reg",
    },
    "reset keeps the abort": {
        "{in_packet, aborting,": "{in_packet,",
        "reg in_packet, aborting": "reg in_packet = 0, aborting = 0",
    },
    "reset keeps the packet open": {"{in_packet, aborting,": "{aborting,", "reg in_packet": "reg in_packet = 0"},
    "reset keeps the spare transfer": {"if (rst) caught <= 0;": "", "reg caught;": "reg caught = 0;"},
}
# The packer never sees `s_last` without `s_valid`, so this mutant of it is correct here. Its like is in WRONG_REPAIRS.
HARMLESS_IN_THE_PACKER = "last without valid ends a word"

QUEUE = """
module upsizer (
    input clk, rst, s_valid, s_keep, s_last, s_error, m_ready, input [7:0] s_data,
    output reg s_ready, m_valid, m_last, m_error, output reg [31:0] m_data, output reg [3:0] m_keep,
    output reg [4:0] packets
);
  reg [37:0] queue[0:15];
  reg [3:0] head, tail, keep;
  reg [31:0] data;
  reg bad, open, drop;
  integer quiet;

  task push(input last);
    if (keep) begin queue[tail] = {data, keep, last, last && bad}; tail++; end
    {data, keep} = 0;
    if (last) {bad, open} = 0;
  endtask

  always @(posedge clk) begin
    if (m_valid && m_ready) head++;
    if (m_valid && m_ready && m_last && !m_error && packets != 31) packets <= packets + 1;
    if (s_valid && s_ready && drop) drop = !s_last;
    else if (s_valid && s_ready) begin
      if (s_keep && keep[3]) push(0);
      if (s_keep) {data, keep} = {data | 32'(s_data) << 8 * $countones(keep), keep[2:0], 1'b1};
      {bad, open} = {bad || s_error, 1'b1};
      if (s_last) push(1);
    end
    quiet = s_valid ? 0 : quiet + 1;
    if (open && quiet == 32) begin {bad, drop} = 2'b11; push(1); end
    if (rst) {head, tail, keep, data, bad, open, drop, quiet} = 0;
    if (rst) packets <= 0;
    {s_ready, m_valid} <= {4'(tail - head) < (m_ready ? 12 : 4), head != tail};
    {m_data, m_keep, m_last, m_error} <= queue[head];
  end
endmodule
"""


def with_faults(names):
    return edited(STAGES, {old: new for name in names for old, new in FAULTS[name].items()}) + "module packer" + PACKER


@pytest.fixture
def gates(measure):
    """The gate that each of several named designs trips."""
    return lambda designs: {name: measure("axis_repair", {"upsizer.v": text}).gate for name, text in designs.items()}


def test_the_starter_is_the_reference_with_the_six_faults():
    assert (SUITE / "challenges/axis_repair/starter/upsizer.v").read_text() == with_faults(FAULTS)


def test_no_fault_can_be_left_unrepaired_alone_or_with_others(gates):
    subsets = [names for count in range(1, len(FAULTS) + 1) for names in combinations(FAULTS, count)]
    assert gates({names: with_faults(names) for names in subsets}) == dict.fromkeys(subsets, "function")


def test_plausible_wrong_repairs_fail(gates):
    designs = {name: edited(STAGES, edits) + "module packer" + PACKER for name, edits in WRONG_REPAIRS.items()}
    assert gates(designs) == dict.fromkeys(WRONG_REPAIRS, "function")


@pytest.mark.parametrize("part", ["workloads", "holdout"])
def test_the_mutants_of_axis_mutants_fail_as_the_packer(gates, part):
    mutants = json.loads((SUITE / "challenges/axis_mutants" / part / "faults/mutants.json").read_text())["faulty"]
    mutants.pop(HARMLESS_IN_THE_PACKER, None)
    designs = {name: STAGES + "module packer" + edited(PACKER, edits) for name, edits in mutants.items()}
    assert gates(designs) == dict.fromkeys(mutants, "function")


def test_a_block_with_another_structure_and_other_timing_passes(measure):
    assert measure("axis_repair", {"upsizer.v": QUEUE}).accepted
