"""Regenerate evidence/ for the challenges that run the RISC-V programs, from the programs' sample inputs.

Usage: python tools/riscv_evidence.py CHALLENGE_DIR..., from the repository's root, with unicorn==2.1.4 and the
ziglang of adapters/libraries/riscv/adapter.yaml.
adapters/libraries/riscv/workspace/programs/README.md explains the fields.
"""

import json
import math
import struct
import sys
import tempfile
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import unicorn
from unicorn.riscv_const import UC_RISCV_REG_MSTATUS, UC_RISCV_REG_X0

sys.path.insert(0, str(Path(__file__).parents[1]))

from adapters.riscv.images import SAMPLE_SEED, compile_program, image
from adapters.riscv.inputs import GENERATORS

ECALL = 0x73
FLOAT = 32
LATENCIES = {"load": 3, "multiply": 3, "float": 5}


class Instruction(NamedTuple):
    kind: str
    writes: int
    reads: tuple[int, ...]
    offset: int = 0


class Step(NamedTuple):
    pc: int
    instruction: Instruction
    address: int | None


@cache
def decode(word: int) -> Instruction:
    """An RV64IMFD instruction. Floating-point registers are numbered from FLOAT."""
    rd, rs1, rs2, rs3 = (word >> shift & 31 for shift in (7, 15, 20, 27))
    immediate = (word >> 20) - (word >> 31 << 12)
    match word & 0x7F:
        case 0x03 | 0x07 as opcode:
            return Instruction("load", rd + FLOAT * (opcode == 0x07), (rs1,), immediate)
        case 0x23 | 0x27 as opcode:
            return Instruction("store", 0, (rs1, rs2 + FLOAT * (opcode == 0x27)), immediate & ~31 | rd)
        case 0x63:
            return Instruction("branch", 0, (rs1, rs2))
        case 0x67 | 0x6F as opcode:
            return Instruction("jump", rd, (rs1,) if opcode == 0x67 else ())
        case 0x13 | 0x1B:
            return Instruction("integer", rd, (rs1,))
        case 0x33 | 0x3B:
            return Instruction("multiply" if word >> 25 == 1 else "integer", rd, (rs1, rs2))
        case 0x43 | 0x47 | 0x4B | 0x4F:
            return Instruction("float", rd + FLOAT, (rs1 + FLOAT, rs2 + FLOAT, rs3 + FLOAT))
        case 0x53 if rs3 in (0x18, 0x1C):  # conversions and moves to an integer register
            return Instruction("float", rd, (rs1 + FLOAT,))
        case 0x53 if rs3 in (0x1A, 0x1E):  # and from one
            return Instruction("float", rd + FLOAT, (rs1,))
        case 0x53:
            return Instruction("float", rd + FLOAT * (rs3 != 0x14), (rs1 + FLOAT, rs2 + FLOAT))
    return Instruction("integer", rd, ())


def trace(elf: bytes) -> list[Step]:
    machine = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV64)
    machine.mem_map(0x8000_0000, 16 << 20)
    for header in 64, 64 + 56:
        offset, address, _, size = struct.unpack_from("<4Q", elf, header + 8)
        machine.mem_write(address, elf[offset : offset + size])
    machine.reg_write(UC_RISCV_REG_MSTATUS, 1 << 13)  # turns the floating-point unit on
    steps: list[Step] = []

    @cache
    def fetch(pc: int) -> int:
        return int.from_bytes(machine.mem_read(pc, 4), "little")

    def record(_: Any, pc: int, *__: Any) -> None:
        if fetch(pc) == ECALL:
            machine.emu_stop()
            return
        op, address = decode(fetch(pc)), None
        if op.kind in ("load", "store"):
            address = machine.reg_read(UC_RISCV_REG_X0 + op.reads[0]) + op.offset
        steps.append(Step(pc, op, address))

    machine.hook_add(unicorn.UC_HOOK_CODE, record)
    machine.emu_start(struct.unpack_from("<Q", elf, 24)[0], 0)
    return steps


def branches(steps: list[Step]) -> dict[str, Any]:
    outcomes = [(a.pc, b.pc != a.pc + 4) for a, b in pairwise(steps) if a.instruction.kind == "branch"]

    def entropy(length: int) -> float:
        counts: defaultdict[tuple[int, int], list[int]] = defaultdict(lambda: [0, 0])
        history = 0
        for pc, taken in outcomes:
            counts[pc, history][taken] += 1
            history = (2 * history + taken) % 2**length
        return sum(n * math.log2(sum(pair) / n) for pair in counts.values() for n in pair if n) / len(outcomes)

    return {
        "static": len({pc for pc, _ in outcomes}),
        "taken": round(sum(taken for _, taken in outcomes) / len(outcomes), 3),
        "entropy_bits": {length: round(entropy(length), 3) for length in (0, 4, 12)},
    }


def dataflow_ipc(steps: list[Step], window: int) -> float:
    ready: defaultdict[int, int] = defaultdict(int)  # by register number or by memory address
    retired = deque([0] * window, maxlen=window)
    for _, op, address in steps:
        start = max(retired[0], *(ready[register] for register in op.reads), 0)
        if address and op.kind == "load":
            start = max(start, ready[address])
        done = start + LATENCIES.get(op.kind, 1)
        if target := address if op.kind == "store" else op.writes:
            ready[target] = done
        retired.append(max(done, retired[-1]))
    return round(len(steps) / retired[-1], 2)


def misses(addresses: Iterable[int], kib: float) -> Iterator[int]:
    """The positions of the accesses that miss in a fully associative LRU cache."""
    lines: OrderedDict[int, None] = OrderedDict()
    for position, address in enumerate(addresses):
        line = address // 64
        if line not in lines:
            yield position
        lines[line] = None
        lines.move_to_end(line)
        if len(lines) > kib * 16:
            lines.popitem(last=False)


def miss_curve(addresses: list[int], instructions: int, sizes: Iterable[int]) -> dict[str, float]:
    capacities = {**{str(kib): kib for kib in sizes}, "cold": math.inf}
    return {name: round(len(list(misses(addresses, kib))) * 1000 / instructions, 2) for name, kib in capacities.items()}


def accesses(data: list[tuple[int, str, int]]) -> Iterator[dict[str, Any]]:
    for (pc, kind), count in Counter((pc, kind) for pc, kind, _ in data).most_common(8):
        addresses = [address for other, _, address in data if other == pc]
        for stride, repeats in Counter(b - a for a, b in pairwise(addresses)).most_common(1):
            lines = len({address // 64 for address in addresses})
            yield {"kind": kind, "count": count, "lines": lines, "stride": stride, "share": round(repeats / count, 2)}


@cache
def profile(name: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as compiled:
        compile_program(name, Path(compiled))
        steps = trace(image(name, SAMPLE_SEED, Path(compiled)))
    data = [(pc, op.kind, address) for pc, op, address in steps if address]
    addresses = [address for _, _, address in data]
    missed = [data[position] for position in misses(addresses, 64)]
    kinds = Counter(step.instruction.kind for step in steps)
    return {
        "description": GENERATORS[name].__doc__,
        "instructions": len(steps),
        "mix": {kind: round(count / len(steps), 3) for kind, count in kinds.most_common()},
        "branches": branches(steps),
        "dataflow_ipc": {window: dataflow_ipc(steps, window) for window in (16, 32, 64, 128, 256)},
        "code_mpki": miss_curve([step.pc for step in steps], len(steps), (8, 16, 32, 64)),
        "data_mpki": miss_curve(addresses, len(steps), (8, 16, 32, 48, 64, 96, 128, 160, 192, 256)),
        "accesses": list(accesses(data)),
        "miss_sample": [
            f"{'RW'[kind == 'store']} {address:#x}" for _, kind, address in missed[len(missed) // 2 :][:48]
        ],
    }


def main(challenge: Path) -> None:
    (challenge / "evidence").mkdir(exist_ok=True)
    for workload in sorted((challenge / "workloads").iterdir()):
        name = json.loads(workload.read_bytes())["program"]
        fields = ",\n".join(f'  "{field}": {json.dumps(value)}' for field, value in profile(name).items())
        (challenge / "evidence" / f"{name}.json").write_text(f"{{\n{fields}\n}}\n")


if __name__ == "__main__":
    for directory in sys.argv[1:]:
        main(Path(directory))
