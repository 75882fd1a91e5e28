"""Compile a policy as the verifier does, and print the size of its state.

The C++ becomes a WebAssembly module that imports nothing, wasm2c turns that into bounds-checked C, and the C becomes
a shared object, which is written beside the source.
"""

import argparse
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
KINDS = ("predictor", "btb", "replacement", "prefetcher")
STACK_BYTES = 1536
SCRATCH_BYTES = 2048
FREE_CODE_BYTES = 8 * 1024
MOST_CODE_BYTES = 32 * 1024
MOST_STATE_BYTES = 4 * 1024 * 1024
# Without -fno-finite-loops an endless loop would be optimised away. Jump tables would count as state.
WASM_FLAGS = shlex.split("""-target wasm32-wasi -mcpu=mvp+sign_ext -std=c++20 -O2 -g0 -fno-exceptions -fno-rtti
    -fno-finite-loops -fno-threadsafe-statics -fno-c++-static-destructors -fno-jump-tables -Wno-c++11-narrowing
    '-D_LIBCPP_VERBOSE_ABORT(...)=__builtin_trap()' """)
RUNTIME_FLAGS = shlex.split("""-DWASM_RT_MEMCHECK_BOUNDS_CHECK=1 -DNDEBUG -ftls-model=initial-exec -fno-finite-loops
    -fno-optimize-sibling-calls -frounding-math -ffp-contract=off -w""")


class CompileError(Exception):
    """The source does not compile."""


class RuleError(Exception):
    """The source compiles, but breaks a rule in policy.h."""


class Size(NamedTuple):
    storage: int
    code: int

    @property
    def state(self) -> int:
        """What counts against the budget. Code can hold a table, so only an allowance of it is free."""
        return self.storage + max(0, self.code - FREE_CODE_BYTES)


def tool(scratch: Path, *argv: str | Path) -> str:
    caches = {"ZIG_GLOBAL_CACHE_DIR": str(scratch), "ZIG_LOCAL_CACHE_DIR": str(scratch), "SOURCE_DATE_EPOCH": "0"}
    done = subprocess.run(argv, cwd=scratch, env=os.environ | caches, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise CompileError(done.stderr[:6000].strip() or f"{Path(argv[0]).name} exited with status {done.returncode}")
    return done.stdout


def zig(scratch: Path, *argv: str | Path) -> None:
    tool(scratch, str(files("ziglang") / "zig"), *argv)


def shared_object(source: Path, library: Path, *flags: str) -> None:
    """Compile trusted C or C++. It finds the C library in the process that loads it, and has no C++ library."""
    with tempfile.TemporaryDirectory() as directory:
        scratch = Path(directory)
        common = ["-target", f"{platform.machine()}-linux-gnu", "-O2", "-g0", "-fPIC", "-fvisibility=hidden"]
        zig(scratch, "cc", *common, "-ffunction-sections", f"-I{HERE}", *flags, "-c", source.resolve(), "-o", "a.o")
        zig(scratch, "ld.lld", "-shared", "--gc-sections", "a.o", "-o", library.resolve())


def defines(**macros: object) -> list[str]:
    return [f"-D{name}={value}" for name, value in macros.items()]


def check_state(size: int) -> int:
    if size > MOST_STATE_BYTES:
        raise RuleError(f"The policy has {size} bytes of state, and no task allows more than {MOST_STATE_BYTES}.")
    return size


def link_module(scratch: Path, source: Path, sets: int) -> None:
    names = defines(POLICY_SOURCE=f'"{source.resolve()}"', POLICY_STRUCT=source.stem.title())
    names += [f"-DPOLICY_{source.stem}", *defines(POLICY_SETS=sets, POLICY_MOST_BYTES=MOST_STATE_BYTES)]
    try:
        zig(scratch, "c++", *WASM_FLAGS, *names, f"-I{HERE}", "-c", HERE / "entry.cc", "-o", "a.o")
    except CompileError as error:
        if vast := re.search(rf"evaluates to '(\d{{1,20}}) <= {MOST_STATE_BYTES}'", str(error)):
            check_state(int(vast[1]))
        raise
    layout = ["--stack-first", "-z", f"stack-size={STACK_BYTES}", f"--global-base={SCRATCH_BYTES}"]
    exports = ["--no-entry", "--export=__data_end", "--export=__wasm_call_ctors", "--import-undefined"]
    zig(scratch, "wasm-ld", *layout, *exports, "--strip-all", "a.o", "-o", "module.wasm")


def measure(scratch: Path) -> Size:
    """Check the module and measure it.

    A policy can put text of its own into these listings. That gains it nothing: it can only add to the code size, and
    the runtime grants exactly the storage that is counted here.
    """
    sections = re.findall(
        r"(\w+) start=\w+ end=\w+ \(size=(0x[0-9a-f]+)\)", tool(scratch, "wasm-objdump", "-h", "module.wasm")
    )
    if any(name == "Import" for name, _ in sections):
        imports = re.findall(r"<- \w*\.(.+)", tool(scratch, "wasm-objdump", "-x", "-j", "Import", "module.wasm"))
        raise RuleError(f"A policy has no heap, I/O or library, but this one needs {', '.join(imports)[:500]}.")
    code = sum(int(size, 16) for name, size in sections if name != "Data")
    if code > MOST_CODE_BYTES:
        raise RuleError(f"The policy compiles to {code} bytes of code, and the limit is {MOST_CODE_BYTES}.")
    ends = re.findall(
        r"<__data_end> - init i32=(\d+)", tool(scratch, "wasm-objdump", "-x", "-j", "Global", "module.wasm")
    )
    return Size(check_state(max([SCRATCH_BYTES, *map(int, ends)]) - SCRATCH_BYTES), code)


def compile_policy(source: Path, library: Path, sets: int) -> Size:
    """Write `library`, and return the policy's size."""
    if source.stem not in KINDS:
        raise RuleError(f"{source.name} is not one of {', '.join(f'{kind}.cc' for kind in KINDS)}.")
    with tempfile.TemporaryDirectory() as directory:
        scratch = Path(directory)
        link_module(scratch, source, sets)
        size = measure(scratch)
        # These features would give the policy tables and segments that it can change.
        features = ["--disable-bulk-memory", "--disable-reference-types", "--disable-simd"]
        tool(scratch, "wasm2c", *features, "--no-debug-names", "-n", "policy", "module.wasm", "-o", "module.c")
        wabt = Path(shutil.which("wasm2c") or "").resolve().parents[1]
        sizes = defines(STACK_BYTES=STACK_BYTES, SCRATCH_BYTES=SCRATCH_BYTES, STATE_BYTES=size.storage)
        sizes += defines(POLICY_SETS=sets)
        shared_object(HERE / "runtime.c", library, *RUNTIME_FLAGS, *sizes, f"-I{scratch}", f"-I{wabt}/include")
    return size


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs="+")
    parser.add_argument("--sets", type=int, default=2048, help="the task's llc_sets (default: %(default)s)")
    options = parser.parse_args()
    try:
        for path in options.sources:
            found = compile_policy(path, path.with_suffix(".so"), options.sets)
            print(f"{path}: {found.state} bytes of state")
            print(f"Its code takes {found.code} bytes. Those beyond {FREE_CODE_BYTES} count as state.")
    except (CompileError, RuleError) as error:
        sys.exit(str(error))
