"""Executables for RISC-V: a compiled program joined with one seeded input."""

import json
import struct
import sys
from pathlib import Path
from random import Random

from adapters.riscv.inputs import GENERATORS

from pytest_archeval.guest.kit import run

HERE = Path(__file__).parent
COMPILED = Path("/prepared/riscv/workloads")
SAMPLE_SEED = 0
INPUT_ADDRESS = 0x8010_0000
PAGE = 4096
TARGET = "-target", "riscv64-freestanding", "-mcpu=generic_rv64+m+a+f+d", "-mabi=lp64d", "-mcmodel=medany"
FLAGS = *TARGET, "-O2", "-g0", "-ffreestanding", "-nostdlib"


def compile_program(name: str, out: Path) -> None:
    source = HERE / "workspace/programs/programs.c"
    selection = [f"-DPROGRAM={name}", f"-DPROGRAM_{name}"]
    run([sys.executable, "-m", "ziglang", "cc", *FLAGS, *selection, "-T", HERE / "link.ld", source, "-o", out / name])


def paged(data: bytes) -> bytes:
    return data + bytes(-len(data) % PAGE)


def input_segment(name: str, seed: int) -> bytes:
    """A page with the checksum and the arguments, then the arrays to which those point."""
    arguments, checksum = GENERATORS[name](Random(seed))
    header, arrays = [checksum], b""
    for argument in arguments:
        if isinstance(argument, int):
            header.append(argument)
        else:
            header.append(INPUT_ADDRESS + PAGE + len(arrays))
            arrays += paged(argument.tobytes())
    return paged(struct.pack(f"<{len(header)}Q", *header)) + arrays


def image(name: str, seed: int, compiled: Path = COMPILED) -> bytes:
    """An ELF file that runs the program on the seed's input."""
    elf, segment = bytearray(paged((compiled / name).read_bytes())), input_segment(name, seed)
    # The second program header, from its p_offset to its p_memsz.
    struct.pack_into("<5Q", elf, 64 + 56 + 8, len(elf), INPUT_ADDRESS, INPUT_ADDRESS, len(segment), len(segment))
    return bytes(elf) + segment


def workload_image(workload: Path) -> bytes:
    """The executable for a workload file, such as {"program": "sort", "seed": 7}."""
    spec = json.loads(workload.read_bytes())
    if spec["program"] not in GENERATORS:
        raise ValueError(f"{workload.name}: the program must be one of {', '.join(GENERATORS)}")
    if spec["seed"] == SAMPLE_SEED:
        raise ValueError(f"{workload.name}: seed {SAMPLE_SEED} is the sample input, which the agent sees")
    return image(spec["program"], spec["seed"])
