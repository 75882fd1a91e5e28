"""Compiles the programs, and joins each with its sample input for the agent to run at L2."""

from pathlib import Path

from adapters.riscv.images import SAMPLE_SEED, compile_program, image
from adapters.riscv.inputs import GENERATORS


def prepare(out: Path) -> None:
    compiled, samples = out / "workloads", out / "tools"
    for directory in compiled, samples:
        directory.mkdir(exist_ok=True)
    for name in GENERATORS:
        compile_program(name, compiled)
        (samples / f"{name}.elf").write_bytes(image(name, SAMPLE_SEED, compiled))
