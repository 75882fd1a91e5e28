"""What a program does, apart from any machine. workspace/programs/README.md explains the fields of a profile."""

import json
import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import unicorn
from unicorn.riscv_const import UC_RISCV_REG_X0

from adapters.rvsim.emulator import advance, loaded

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


def trace(elf: bytes, instructions: int) -> list[Step]:
    """So many steps, or those before the program ends."""
    emulator = loaded(elf)
    steps: list[Step] = []

    @cache
    def fetch(pc: int) -> int:
        return int.from_bytes(emulator.mem_read(pc, 4), "little")

    def record(_: Any, pc: int, *__: Any) -> None:
        if fetch(pc) == ECALL:
            emulator.emu_stop()
            return
        op, address = decode(fetch(pc)), None
        if op.kind in ("load", "store"):
            address = emulator.reg_read(UC_RISCV_REG_X0 + op.reads[0]) + op.offset
        steps.append(Step(pc, op, address))

    emulator.hook_add(unicorn.UC_HOOK_CODE, record)
    advance(emulator, instructions)
    return steps[:instructions]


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


def reuse_distances(addresses: Iterable[int]) -> Iterator[float]:
    """For each access, the KiB that a fully associative LRU cache needs in order to hit."""
    recent: deque[int] = deque()
    seen = set()
    for address in addresses:
        line = address // 64
        if line in seen:
            depth = recent.index(line)
            del recent[depth]
            yield (depth + 1) / 16
        else:
            seen.add(line)
            yield math.inf
        recent.appendleft(line)


def miss_curve(distances: Sequence[float], instructions: int, sizes: Iterable[int]) -> dict[str, float]:
    misses = {str(kib): sum(distance > kib for distance in distances) for kib in sizes}
    misses["cold"] = distances.count(math.inf)
    return {name: round(count * 1000 / instructions, 2) for name, count in misses.items()}


def accesses(data: list[tuple[int, str, int]]) -> Iterator[dict[str, Any]]:
    for (pc, kind), count in Counter((pc, kind) for pc, kind, _ in data).most_common(8):
        addresses = [address for other, _, address in data if other == pc]
        for stride, repeats in Counter(b - a for a, b in pairwise(addresses)).most_common(1):
            lines = len({address // 64 for address in addresses})
            yield {"kind": kind, "count": count, "lines": lines, "stride": stride, "share": round(repeats / count, 2)}


def profile(whole: list[Step], warmup: int = 0) -> dict[str, Any]:
    steps = whole[warmup:]
    data = [(pc, op.kind, address) for pc, op, address in steps if address]
    code_distances = list(reuse_distances(step.pc for step in whole))[warmup:]
    data_distances = list(reuse_distances(step.address for step in whole if step.address))[-len(data) :]
    missed = [access for access, distance in zip(data, data_distances, strict=False) if distance > 64]
    kinds = Counter(step.instruction.kind for step in steps)
    return {
        "instructions": len(steps),
        "mix": {kind: round(count / len(steps), 3) for kind, count in kinds.most_common()},
        "branches": branches(steps),
        "dataflow_ipc": {window: dataflow_ipc(steps, window) for window in (16, 32, 64, 128, 256)},
        "code_mpki": miss_curve(code_distances, len(steps), (8, 16, 32, 64)),
        "data_mpki": miss_curve(data_distances, len(steps), (8, 16, 32, 48, 64, 96, 128, 160, 192, 256)),
        "accesses": list(accesses(data)),
        "miss_sample": [
            f"{'RW'[kind == 'store']} {address:#x}" for _, kind, address in missed[len(missed) // 2 :][:48]
        ],
    }


def one_field_a_line(fields: Mapping[str, Any]) -> str:
    lines = ",\n".join(f'  "{field}": {json.dumps(value)}' for field, value in fields.items())
    return f"{{\n{lines}\n}}\n"
