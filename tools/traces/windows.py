"""Which part of which program each shipped trace holds.

A trace's name is its role, its program and its kind. A `sample` goes into the evidence, a `scored` trace is a workload,
and a `holdout` trace is held out. No program has two roles among the traces of one kind. The replay's kinds are
`branches` and `accesses`, and ChampSim's are `frontend`, `memory` and `prefetch`.

A scored or held-out window of `accesses` or `memory` touches more than twice the lines that the last-level cache holds,
and fewer than one in five of its counted accesses is the first to its line. In a window of `prefetch`, loads miss
often, and many of them near an earlier miss.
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
# ChampSim has time for a tenth of a trace of branches. It gets the tenth in which the baselines miss most nearly as
# often as in the whole, which begins this many millions of instructions later.
TYPICAL_PARTS = {
    "sample-gcc": 4.2,
    "scored-llc": 0.0,
    "scored-assembler": 3.0,
    "holdout-ocaml": 3.6,
    "holdout-yosys": 4.8,
    "sample-tcl": 4.8,
    "scored-perl": 4.2,
    "scored-ruby": 1.2,
    "holdout-python": 4.2,
    "holdout-prolog": 3.0,
    "sample-sqlite": 2.4,
    "scored-vim": 5.4,
    "scored-ctags": 5.4,
    "holdout-xsltproc": 3.6,
    "holdout-ghostscript": 0.6,
    "sample-gnugo": 5.4,
    "scored-cvc5": 0.6,
    "scored-dot": 5.4,
    "holdout-z3": 3.0,
    "holdout-pari": 5.4,
}
FRONTEND_PROGRAMS = {name: (program, skip + TYPICAL_PARTS[name]) for name, (program, skip) in BRANCH_PROGRAMS.items()}
# Windows that overflow the last-level cache of ChampSim's small machine, and come back to most of their lines.
MEMORY_PROGRAMS: dict[str, tuple[Program, float]] = {
    # Compressors
    "sample-x264": (programs.x264, 31.83),
    "scored-bzip2": (programs.bzip2, 20),
    "scored-zstd": (programs.zstd, 3.22),
    "holdout-brotli": (programs.brotli, 2),
    "holdout-xz": (programs.xz, 5.61),
    # Search and solvers
    "sample-minisat": (partial(programs.minisat, variables=1000), 20),
    "scored-cadical": (partial(programs.cadical, variables=900), 31.22),
    "scored-cvc5": (programs.cvc5, 311.22),
    "holdout-picosat": (partial(programs.picosat, variables=900), 20),
    "holdout-gnugo": (programs.gnugo, 300),
    # Numerical work
    "sample-gmres": (partial(programs.numeric, "gmres", 1400), 4.61),
    "scored-fft": (partial(programs.numeric, "fft", 104), 12),
    "scored-glpk": (partial(programs.glpk, rows=1800), 102),
    "holdout-power": (partial(programs.numeric, "power", 150), 3),
    "holdout-ngspice": (partial(programs.ngspice, stages=41), 150),
    # Programs with much code
    "sample-sqlite": (programs.sqlite, 60),
    "scored-perl": (programs.perl, 90),
    "scored-assembler": (programs.assembler, 12),
    "holdout-python": (programs.python, 145),
    "holdout-tcl": (programs.tcl, 100),
}
# Windows in which loads miss often, many of them near an earlier miss.
PREFETCH_PROGRAMS: dict[str, tuple[Program, float]] = {
    # Numerical work
    "sample-gmres": (partial(programs.numeric, "gmres", 11000), 30),
    "scored-fft": (partial(programs.numeric, "fft", 300), 62.44),
    "scored-ngspice": (partial(programs.ngspice, stages=301), 300.61),
    "holdout-power": (partial(programs.numeric, "power", 420), 40),
    "holdout-pari": (partial(programs.pari, digits=1_000_000), 104.27),
    # Programs with a large heap
    "sample-lua": (partial(programs.lua, objects=12000), 47.93),
    "scored-php": (partial(programs.php, nodes=8000), 60),
    "scored-ocaml": (programs.ocaml, 103.05),
    "holdout-awk": (partial(programs.awk, users=14000), 20),
    "holdout-python": (programs.python, 63.66),
    # Tables and compressors
    "sample-brotli": (programs.brotli, 40),
    "scored-sqlite": (partial(programs.sqlite_scan, rows=11000), 20),
    "scored-bzip2": (programs.bzip2, 23.83),
    "holdout-sort": (partial(programs.sort, lines=40000), 5.27),
    "holdout-x264": (programs.x264, 44.27),
    # Solvers and optimisers
    "sample-minisat": (partial(programs.minisat, variables=8000), 30),
    "scored-cadical": (partial(programs.cadical, variables=7000), 34.88),
    "scored-llc": (programs.llc, 151.22),
    "holdout-glpk": (partial(programs.glpk, rows=1800), 60),
    "holdout-dot": (programs.dot, 61.83),
}
CHAMPSIM_KINDS = (".frontend", ".memory", ".prefetch")
CHAMPSIM_WARMUP = 300_000
ACCESSES = 300_000
"""A trace of accesses ends after this many loads and stores have got past the L2 cache."""
L2_SETS = 256
WARMUP_INSTRUCTIONS = 2_000_000
WARMUP_ACCESSES = 100_000


def first_counted(name: str, trace: Sequence[events.Event]) -> int:
    """The index of the first event after the warm-up."""
    if name.endswith(".accesses"):
        demands = accumulate(event.what in (events.LOAD, events.STORE) for event in trace)
        return bisect_left(list(demands), WARMUP_ACCESSES) + 1
    warmup = CHAMPSIM_WARMUP if name.endswith(CHAMPSIM_KINDS) else WARMUP_INSTRUCTIONS
    return bisect_left(list(accumulate(event.instructions for event in trace)), warmup) + 1


def traces_of_kind(kind: str, windows: dict[str, tuple[Program, float]], length: float) -> dict[str, Trace]:
    traces = {}
    for name, (program, skip) in windows.items():
        pages = zlib.crc32(f"{name.partition('-')[2]}.{kind}".encode()) % 0x30000
        traces[f"{name}.{kind}"] = Trace(program, skip, length, 4096 * pages)
    return traces


TRACES = {
    **traces_of_kind("branches", BRANCH_PROGRAMS, 6),
    **traces_of_kind("accesses", CACHE_PROGRAMS, 250),
    # ChampSim reads a little beyond the last instruction that it retires.
    **traces_of_kind("frontend", FRONTEND_PROGRAMS, 0.605),
    **traces_of_kind("memory", MEMORY_PROGRAMS, 0.605),
    **traces_of_kind("prefetch", PREFETCH_PROGRAMS, 0.605),
}
