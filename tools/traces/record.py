"""Record the shipped traces: `python -m tools.traces.record [TRACE...]`, from the repository's root.

A trace is named as in windows.py, such as `scored-perl.branches`.

It needs x86-64 Debian 12 with AVX2, an environment that has `ziglang` and NumPy, and these packages:

    apt-get install valgrind pkg-config gcc g++ zlib1g-dev libgsl-dev libfftw3-dev llvm-14 ocaml-nox yosys python3 \\
      perl ruby tcl8.6 swi-prolog-core php-cli lua5.4 mawk sqlite3 vim universal-ctags xsltproc docbook-xsl \\
      ghostscript groff-base graphviz gnugo z3 cvc5 pari-gp minisat cadical picosat glpk-utils ngspice bwa xz-utils \\
      bzip2 zstd brotli x264

Afterwards run `python -m tools.traces.evidence`. The inputs come from fixed seeds, but some programs seed their hash
tables from the clock, and other package versions run other code. So a new recording can differ from the shipped one,
and then gives other fingerprints.
"""

import shlex
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
from adapters.policy.workspace.policy.compile import shared_object

from adapters.champsim.workspace import packed
from adapters.replay.workspace import events
from tools.traces.windows import ACCESSES, CHAMPSIM_KINDS, L2_SETS, TRACES, Trace

ROOT = Path(__file__).resolve().parents[2]
# A fixed path and environment, because their lengths move a program's stack.
SCRATCH = Path("/tmp/archeval-traces")
ENVIRONMENT = {
    "VALGRIND_LIB": str(SCRATCH),
    # Keeps the loader from searching its cache, which changes with every package that is installed.
    "LD_LIBRARY_PATH": "/usr/lib/x86_64-linux-gnu",
    # ngspice crashes without one.
    "HOME": str(SCRATCH),
    "PYTHONHASHSEED": "0",
    "PERL_HASH_SEED": "0",
    # Valgrind would show `rep movsb` as one instruction a byte.
    "GLIBC_TUNABLES": "glibc.cpu.x86_rep_movsb_threshold=0x7fffffff:glibc.cpu.x86_rep_stosb_threshold=0x7fffffff",
}
MILLION = 1_000_000


def stored(name: str) -> Path:
    """Samples ship only in the evidence, to which tools.traces.evidence copies them."""
    adapter, suffix = ("champsim", "packed.xz") if name.endswith(CHAMPSIM_KINDS) else ("replay", "events.xz")
    directory = SCRATCH if name.startswith("sample-") else ROOT / "adapters" / adapter / "workloads"
    return directory / f"{name}.{suffix}"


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


def pipe(trace: Trace, consumer: str) -> None:
    """Send the window, in ChampSim's format, to a shell command."""
    window = f"--skip={trace.skip * MILLION:.0f} --count={trace.length * MILLION:.0f} --slide={trace.slide}"
    with chdir(SCRATCH):
        tracer = f"/usr/bin/valgrind.bin -q --tool=tracer {window} --fd=3 {shlex.join(trace.program())}"
        # Some programs act on inherited signal handling, and a shell cannot undo that of a background job.
        script = f"trap '' INT QUIT; {tracer} 3>&1 >/dev/null </dev/null | {consumer}"
        subprocess.run(["/bin/bash", "-o", "pipefail", "-c", script], env=ENVIRONMENT, check=True)


def logger(*settings: str) -> str:
    """The command that turns instructions on its standard input into the events that `logged` reads."""
    replay = ROOT / "adapters/replay/simulator/replay.py"
    options = [f"--engine={SCRATCH}/engine.so", f"--log={SCRATCH}/log", *settings, "/dev/stdin"]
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


def record(name: str) -> None:
    trace, path = TRACES[name], stored(name)
    if name.endswith(CHAMPSIM_KINDS):
        pipe(trace, "cat >instructions")
        packed.pack(path, (SCRATCH / "instructions").read_bytes())
    elif name.endswith(".accesses"):
        pipe(trace, logger(f"--l2-sets={L2_SETS}", f"--accesses={ACCESSES}"))
        events.write(path, logged(accesses=True))
    else:
        pipe(trace, logger())
        events.write(path, logged(accesses=False))
    print(f"{path.name}: {path.stat().st_size:,} bytes", flush=True)


if __name__ == "__main__":
    build_tools()
    for trace_name in sys.argv[1:] or TRACES:
        record(trace_name)
