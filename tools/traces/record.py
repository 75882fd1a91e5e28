"""Record the shipped traces: `python -m tools.traces.record [TRACE...]`, from the repository's root.

Each trace is recorded on three inputs: one is scored, one is held out, and one is a sample for the evidence.
"""

import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from adapters.policy.workspace.policy.compile import shared_object

from adapters.champsim.workspace import packed
from adapters.replay.workspace import events
from tools.traces import programs

ROOT = Path(__file__).resolve().parents[2]
# A fixed path and environment, because their lengths move a program's stack.
SCRATCH = Path("/tmp/archeval-traces")
ENVIRONMENT = {
    "VALGRIND_LIB": str(SCRATCH),
    # Keeps the loader from searching its cache, which changes with every package that is installed.
    "LD_LIBRARY_PATH": "/usr/lib/x86_64-linux-gnu",
    "PYTHONHASHSEED": "0",
    "PERL_HASH_SEED": "0",
    # Valgrind would show `rep movsb` as one instruction a byte.
    "GLIBC_TUNABLES": "glibc.cpu.x86_rep_movsb_threshold=0x7fffffff:glibc.cpu.x86_rep_stosb_threshold=0x7fffffff",
}
ROLES = ("scored", "holdout", "sample")
# Each input runs at other addresses, as under ASLR, so those in a sample are no use on the others.
SLIDES = (0x1D3A7000, 0x0B6C2000, 0x2E159000)
MILLION = 1_000_000


@dataclass(frozen=True)
class Trace:
    program: Callable[[int], programs.Command]
    skip: tuple[float, float, float]
    """Millions of instructions before the window, for each input."""
    length: float


TRACES = {
    "gcc.branches": Trace(programs.gcc, (325, 480, 695), 20),
    "perl.branches": Trace(programs.perl, (200, 120, 200), 20),
    "python.branches": Trace(programs.python, (145, 145, 145), 20),
    "sqlite.branches": Trace(programs.sqlite, (60, 60, 60), 20),
    "fft.accesses": Trace(partial(programs.numeric, solver="fft", size=448, step=16), (80, 80, 80), 15),
    "gmres.accesses": Trace(partial(programs.numeric, solver="gmres", size=38000, step=2000), (40, 40, 40), 11),
    "minisat.accesses": Trace(partial(programs.minisat, variables=20000), (250, 250, 250), 6),
    "scan.accesses": Trace(partial(programs.sqlite_scan, rows=34000), (20, 20, 20), 120),
    "xz.accesses": Trace(programs.xz, (100, 100, 100), 40),
    "gcc.instructions": Trace(programs.gcc, (330, 485, 700), 1.01),
    "python.instructions": Trace(programs.python, (150, 150, 150), 1.01),
    "sqlite.instructions": Trace(programs.sqlite, (60, 60, 60), 1.01),
    "fft.instructions": Trace(partial(programs.numeric, solver="fft", size=288, step=16), (60, 60, 60), 1.01),
    "gmres.instructions": Trace(partial(programs.numeric, solver="gmres", size=11000, step=500), (20, 20, 20), 1.01),
    "minisat.instructions": Trace(partial(programs.minisat, variables=8000), (110, 110, 110), 1.01),
    "power.instructions": Trace(partial(programs.numeric, solver="power", size=420, step=30), (40, 40, 40), 1.01),
}


def stored(name: str, role: str) -> Path:
    """Samples ship only in the evidence, to which tools.traces.evidence copies them."""
    adapter, suffix = ("champsim", "packed.xz") if name.endswith(".instructions") else ("replay", "events.xz")
    directory = SCRATCH if role == "sample" else ROOT / "adapters" / adapter / "workloads"
    return directory / f"{role}-{name}.{suffix}"


def build_tools() -> None:
    SCRATCH.mkdir(exist_ok=True)
    shutil.copy("/usr/libexec/valgrind/vgpreload_core-amd64-linux.so", SCRATCH)
    flags = shlex.split(
        "-O2 -fno-stack-protector -fno-builtin -fno-pie -no-pie -static -nodefaultlibs -nostartfiles -u _start"
        " -DVGA_amd64 -DVGO_linux -DVGP_amd64_linux -DVGPV_amd64_linux_vanilla -Wl,-Ttext-segment=0x58000000 "
        + subprocess.check_output(["pkg-config", "--cflags", "--libs", "valgrind"], text=True)
    )
    source = Path(__file__).with_name("tracer.c")
    subprocess.run(["gcc", source, *flags, "-lgcc-sup-amd64-linux", "-o", SCRATCH / "tracer-amd64-linux"], check=True)
    shared_object(ROOT / "adapters/replay/simulator/engine.cc", SCRATCH / "engine.so")


def pipe(trace: Trace, n: int, consumer: str) -> None:
    """Send the window, in ChampSim's format, to a shell command."""
    window = f"--skip={trace.skip[n] * MILLION:.0f} --count={trace.length * MILLION:.0f} --slide={SLIDES[n]}"
    with chdir(SCRATCH):
        tracer = f"/usr/bin/valgrind.bin -q --tool=tracer {window} --fd=3 {shlex.join(trace.program(n))}"
        # Some programs act on inherited signal handling, and a shell cannot undo that of a background job.
        script = f"trap '' INT QUIT; {tracer} 3>&1 >/dev/null </dev/null | {consumer}"
        subprocess.run(["/bin/bash", "-o", "pipefail", "-c", script], env=ENVIRONMENT, check=True)


def logger() -> str:
    """The command that turns instructions on its standard input into the events that `logged` reads."""
    replay = ROOT / "adapters/replay/simulator/replay.py"
    options = [f"--engine={SCRATCH}/engine.so", f"--log={SCRATCH}/log", "/dev/stdin"]
    return shlex.join([sys.executable, str(replay), *options]) + " >/dev/null"


def logged(accesses: bool) -> list[events.Event]:
    """The branches, or else the accesses with a count of the instructions after every thousand."""
    log = np.fromfile(
        SCRATCH / "log", dtype=list(zip(events.Event._fields, ("u8", "u8", "u4", "u2", "u2"), strict=True))
    )
    if not accesses:
        return list(map(events.Event._make, log[log["what"] <= events.NOTHING].tolist()))
    found: list[events.Event] = []
    for part in np.split(log, np.flatnonzero(log["what"] > events.NOTHING)[1000::1000]):
        found += map(events.Event._make, part[part["what"] > events.NOTHING].tolist())
        found.append(events.Event(0, 0, int(part["instructions"].sum()), events.NOTHING, 0))
    return found


def record(name: str, role: str) -> None:
    trace, n, path = TRACES[name], ROLES.index(role), stored(name, role)
    if name.endswith(".instructions"):
        pipe(trace, n, "cat >instructions")
        packed.pack(path, (SCRATCH / "instructions").read_bytes())
    else:
        pipe(trace, n, logger())
        events.write(path, logged(accesses=name.endswith(".accesses")))
    print(f"{path.name}: {path.stat().st_size:,} bytes", flush=True)


if __name__ == "__main__":
    build_tools()
    for trace_name in sys.argv[1:] or TRACES:
        for trace_role in ROLES:
            record(trace_name, trace_role)
