"""Inputs for the traced programs: generated from fixed seeds, or taken from files that Debian 12 ships."""

import gzip
import random
import re
import subprocess
from pathlib import Path

PYTHON = Path("/usr/lib/python3.11")
ZLIB_EXAMPLES = Path("/usr/share/doc/zlib1g-dev/examples")


def saved(content: str | bytes, name: str = "input") -> str:
    """Write a file to the working directory, and return its name."""
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def made_by(*command: str, name: str = "input") -> str:
    return saved(subprocess.check_output(command), name)


def corpus(size: int) -> bytes:
    """The start of Python's standard library."""
    return b"".join(path.read_bytes() for path in sorted(PYTHON.glob("*.py")))[:size]


def manual() -> str:
    return saved(gzip.decompress(Path("/usr/share/man/man1/bash.1.gz").read_bytes()), "bash.1")


def words() -> list[str]:
    return re.findall(r"[a-z]{2,}", Path(manual()).read_text())


def log_lines(count: int, users: int) -> str:
    """Requests of users, some of whom are far busier than others."""
    draw = random.Random(0)
    busy = (int(users * draw.random() ** 2) for _ in range(count))
    return saved("".join(f"user{user * 7919 % users} {draw.randrange(9999)}\n" for user in busy))


def three_sat(variables: int, seed: int = 0) -> str:
    draw = random.Random(seed)
    clauses = [
        [draw.choice((1, -1)) * draw.randint(1, variables) for _ in range(3)] for _ in range(variables * 42 // 10)
    ]
    return saved("\n".join([f"p cnf {variables} {len(clauses)}", *(f"{a} {b} {c} 0" for a, b, c in clauses)]))


def job_shop(jobs: int, machines: int) -> str:
    """A tight schedule to find, in SMT-LIB."""
    draw = random.Random(jobs)
    lines, tasks = ["(set-logic QF_LIA)"], []
    for job in range(jobs):
        end = "0"
        for machine in draw.sample(range(machines), machines):
            start = f"s{job}_{machine}"
            lines.append(f"(declare-const {start} Int) (assert (>= {start} {end}))")
            end = f"(+ {start} {draw.randint(1, 19)})"
            tasks.append((machine, start, end))
        lines.append(f"(assert (<= {end} {8 * (jobs + machines)}))")
    for index, (machine, start, end) in enumerate(tasks):
        rivals = [task for task in tasks[:index] if task[0] == machine]
        lines += [f"(assert (or (<= {end} {begins}) (<= {ends} {start})))" for _, begins, ends in rivals]
    return saved("\n".join([*lines, "(check-sat)"]), "input.smt2")


def bit_vector_queries(count: int) -> str:
    draw = random.Random(0)

    def term(depth: int) -> str:
        if not depth:
            return draw.choice(["a", "b", "c", f"#x{draw.randrange(256):02x}"])
        operator = draw.choice(["bvadd", "bvsub", "bvand", "bvor", "bvxor", "bvshl", "bvlshr"])
        return f"({operator} {term(depth - 1)} {term(depth - 1)})"

    names = [f"(declare-const {name} (_ BitVec 8))" for name in "abc"]
    queries = [f"(push) (assert (bvult {term(2)} {term(2)})) (check-sat) (pop)" for _ in range(count)]
    return saved("\n".join([*names, *queries]), "input.smt2")


def packing_problem(rows: int) -> str:
    """A sparse linear program, in CPLEX's format."""
    draw = random.Random(0)

    def total(columns: range | list[int]) -> str:
        return "\n".join(f" + {draw.randint(1, 99)} x{column}" for column in columns)

    limits = [f"{total(draw.sample(range(2 * rows), 9))} <= 1000" for _ in range(rows)]
    bounds = [f"x{column} <= 9" for column in range(2 * rows)]
    return saved("\n".join(["Maximize", total(range(2 * rows)), "Subject To", *limits, "Bounds", *bounds, "End\n"]))


def genome(bases: int, reads: int) -> tuple[str, str]:
    """A random genome, and short reads of it with errors."""
    draw = random.Random(0)
    sequence = "".join(draw.choices("ACGT", k=bases))
    lines = []
    for number in range(reads):
        start = draw.randrange(bases - 70)
        read = (draw.choice("ACGT") if draw.random() < 0.03 else base for base in sequence[start : start + 70])
        lines.append(f">{number}\n{''.join(read)}\n")
    return saved(f">genome\n{sequence}\n", "genome.fa"), saved("".join(lines), "reads.fa")


def video(width: int, height: int, frames: int) -> str:
    """A blotchy picture that drifts, in YUV 4:2:0."""
    draw = random.Random(0)
    blotches = draw.randbytes(width * height)
    picture = bytes(
        blotches[y // 12 * width + x // 12] // 2 + draw.randrange(6) for y in range(2 * height) for x in range(width)
    )
    starts = (frame * (width + 2) for frame in range(frames))
    return saved(b"".join(picture[start : start + width * height * 3 // 2] for start in starts), "input.yuv")
