"""Small ChampSim-format traces, and challenges that run on them."""

import struct

from pytest_archeval.schema.challenge import SUITE
from tests.adapters.designs import variant

SP, FLAGS, IP, OTHER = 6, 25, 26, 33
REGISTERS = {
    "plain": ((OTHER,), (OTHER,)),
    "jump": ((IP,), ()),
    "indirect_jump": ((IP,), (OTHER,)),
    "conditional": ((IP,), (IP, FLAGS)),
    "call": ((IP, SP), (IP, SP)),
    "indirect_call": ((IP, SP), (IP, SP, OTHER)),
    "return": ((IP, SP), (SP,)),
}
ALWAYS_BYPASS = """#include "policy.h"
    struct Replacement {
      uint32_t victim(const Access& miss, const Line (&)[WAYS]) { return miss.type == Type::writeback ? 0 : BYPASS; }
      void fill(const Access&, uint32_t) {}
      void hit(const Access&, uint32_t) {}
    };"""


def instruction(pc, kind="plain", taken=False, load=0, store=0):
    writes, reads = map(bytes, REGISTERS[kind])
    return struct.pack("<Q??2s4s6Q", pc, kind != "plain", taken, writes, reads, store, 0, load, 0, 0, 0)


def shared(*designs):
    """The files of designs in baselines/designs."""
    return {path.name: path.read_text() for name in designs for path in (SUITE / "baselines/designs" / name).iterdir()}


def challenge_on(tmp_path, challenge, traces, **fields):
    """A copy of the challenge with these workloads, by file name, and these fields in its card."""
    copy = variant(tmp_path, challenge, **fields)
    for entry in [*copy.glob("workloads/*"), *copy.glob("holdout/*")]:
        entry.unlink()
    for name, data in traces.items():
        (copy / "workloads" / name).write_bytes(data)
    return copy
