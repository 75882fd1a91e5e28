"""Which part of which program each shipped trace holds.

A trace's name is its role, its program and its kind. A `sample` goes into the evidence, a `scored` trace is a workload,
and a `holdout` trace is held out. No program has two roles among the replay's traces of one kind.
"""

import zlib
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

from adapters.replay.workspace import events
from tools.traces import programs

Program = Callable[[], programs.Command]


@dataclass(frozen=True)
class Trace:
    program: Program
    skip: float
    """Millions of instructions before the window."""
    length: float
    """Millions of instructions in the window, at most."""
    slide: int
    """Added to every address, as under ASLR, so that shared libraries lie elsewhere in each trace."""


# Each program with its `skip`. A group has a sample, two scored programs and two that are held out.
BRANCH_PROGRAMS: dict[str, tuple[Program, float]] = {
    # Compilers
    "sample-gcc": (programs.gcc, 325),
    "scored-llc": (programs.llc, 150),
    "scored-assembler": (programs.assembler, 12),
    "holdout-ocaml": (programs.ocaml, 300),
    "holdout-yosys": (programs.yosys, 600),
    # Interpreters
    "sample-tcl": (programs.tcl, 100),
    "scored-perl": (programs.perl, 90),
    "scored-ruby": (programs.ruby, 300),
    "holdout-python": (programs.python, 145),
    "holdout-prolog": (programs.prolog, 250),
    # Databases and documents
    "sample-sqlite": (programs.sqlite, 60),
    "scored-vim": (programs.vim, 100),
    "scored-ctags": (programs.ctags, 60),
    "holdout-xsltproc": (programs.xsltproc, 300),
    "holdout-ghostscript": (programs.ghostscript, 500),
    # Search and solvers
    "sample-gnugo": (programs.gnugo, 300),
    "scored-cvc5": (programs.cvc5, 300),
    "scored-dot": (programs.dot, 200),
    "holdout-z3": (programs.z3_bits, 150),
    "holdout-pari": (programs.number_fields, 100),
}
CACHE_PROGRAMS: dict[str, tuple[Program, float]] = {
    # Compressors
    "sample-xz": (programs.xz, 100),
    "scored-bzip2": (programs.bzip2, 20),
    "scored-x264": (programs.x264, 80),
    "holdout-brotli": (programs.brotli, 40),
    "holdout-zstd": (programs.zstd, 30),
    # Solvers
    "sample-minisat": (partial(programs.minisat, variables=8000), 110),
    "scored-cadical": (partial(programs.cadical, variables=7000), 150),
    "scored-glpk": (partial(programs.glpk, rows=14000), 900),
    "holdout-picosat": (partial(programs.picosat, variables=7000), 150),
    "holdout-z3": (partial(programs.z3, jobs=25), 400),
    # Numerical work
    "sample-gmres": (partial(programs.numeric, "gmres", 11000), 30),
    "scored-php": (partial(programs.php, nodes=8000), 60),
    "scored-pari": (partial(programs.pari, digits=1_000_000), 300),
    "holdout-fft": (partial(programs.numeric, "fft", 300), 60),
    "holdout-ngspice": (partial(programs.ngspice, stages=301), 300),
    # Tables and indexes
    "sample-sqlite": (partial(programs.sqlite_scan, rows=11000), 20),
    "scored-awk": (partial(programs.awk, users=14000), 60),
    "scored-lua": (partial(programs.lua, objects=12000), 40),
    "holdout-sort": (partial(programs.sort, lines=40000), 10),
    "holdout-bwa": (partial(programs.bwa, bases=1_200_000), 20),
}
ACCESSES = 300_000
"""A trace of accesses ends after this many loads and stores have got past the L2 cache."""
L2_SETS = 256
WARMUP_INSTRUCTIONS = 2_000_000
WARMUP_ACCESSES = 100_000


def first_counted(name: str, trace: Sequence[events.Event]) -> int:
    """The index of the first event after the warm-up. ChampSim's samples are described whole."""
    if name.endswith(".branches"):
        return bisect_left(list(accumulate(event.instructions for event in trace)), WARMUP_INSTRUCTIONS) + 1
    if name.endswith(".accesses"):
        demands = accumulate(event.what in (events.LOAD, events.STORE) for event in trace)
        return bisect_left(list(demands), WARMUP_ACCESSES) + 1
    return 0


def replay_traces(kind: str, windows: dict[str, tuple[Program, float]], length: float) -> dict[str, Trace]:
    traces = {}
    for name, (program, skip) in windows.items():
        pages = zlib.crc32(f"{name.partition('-')[2]}.{kind}".encode()) % 0x30000
        traces[f"{name}.{kind}"] = Trace(program, skip, length, 4096 * pages)
    return traces


def champsim_traces(role: str, n: int, slide: int) -> dict[str, Trace]:
    """ChampSim's roles share their programs, each of which has three inputs."""
    windows: dict[str, tuple[Program, float]] = {
        "gcc": (partial(programs.gcc, n), (330, 485, 700)[n]),
        "python": (partial(programs.python, n), 150),
        "sqlite": (partial(programs.sqlite, n), 60),
        "fft": (partial(programs.numeric, "fft", 288 + 16 * n, n), 60),
        "gmres": (partial(programs.numeric, "gmres", 11000 + 500 * n, n), 20),
        "minisat": (partial(programs.minisat, 8000, n), 110),
        "power": (partial(programs.numeric, "power", 420 + 30 * n, n), 40),
    }
    return {f"{role}-{name}.instructions": Trace(*window, 1.01, slide) for name, window in windows.items()}


TRACES = {
    **replay_traces("branches", BRANCH_PROGRAMS, 6),
    **replay_traces("accesses", CACHE_PROGRAMS, 250),
    **champsim_traces("scored", 0, 0x1D3A7000),
    **champsim_traces("holdout", 1, 0x0B6C2000),
    **champsim_traces("sample", 2, 0x2E159000),
}
