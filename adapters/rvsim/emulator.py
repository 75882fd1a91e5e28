"""Runs an executable on Unicorn, which has no timing model and shares no code with rvsim."""

import struct
from typing import Any

import unicorn
from unicorn.riscv_const import UC_RISCV_REG_MSTATUS, UC_RISCV_REG_PC, UC_RISCV_REG_X0

RAM_ADDRESS = 0x8000_0000
RAM_BYTES = 32 << 20
FLOATING_POINT_ON = 1 << 13


def loaded(elf: bytes) -> Any:
    emulator = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV64)
    emulator.ctl_set_tcg_buffer_size(16 << 20)  # The default, 1 GiB, is more than a sandbox may map.
    emulator.mem_map(RAM_ADDRESS, RAM_BYTES)
    for header in 64, 64 + 56:
        offset, address, _, size = struct.unpack_from("<4Q", elf, header + 8)
        emulator.mem_write(address, elf[offset : offset + size])
    emulator.reg_write(UC_RISCV_REG_MSTATUS, FLOATING_POINT_ON)
    emulator.reg_write(UC_RISCV_REG_PC, struct.unpack_from("<Q", elf, 24)[0])
    return emulator


def advance(emulator: Any, instructions: int) -> None:
    emulator.emu_start(emulator.reg_read(UC_RISCV_REG_PC), 0, count=instructions)


def registers_after(elf: bytes, instructions: int) -> list[int]:
    emulator = loaded(elf)
    advance(emulator, instructions)
    return [emulator.reg_read(UC_RISCV_REG_X0 + number) for number in range(32)]
