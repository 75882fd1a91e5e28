"""RTLLM, which has a directory for each problem."""

import re
from collections.abc import Iterator
from pathlib import Path

from .problems import Problem, icarus_problem, text_of


def read(checkout: Path) -> Iterator[Problem]:
    for description in sorted(checkout.rglob("design_description.txt")):
        directory, task = description.parent, text_of(description)
        top = _first(r"Module name:\s*(\w+)", task, directory.name)
        solution = "\n".join(map(text_of, sorted(directory.glob("verified_*.v"))))
        # The solution's top module may bear the prefix of its file's name.
        solution = re.sub(r"\bmodule\s+verified_\w+", f"module {top}", solution)
        test, data = directory / "testbench.v", {*directory.glob("*.txt"), *directory.glob("*.dat")} - {description}
        hidden = {path.name: path.read_bytes() for path in (test, *sorted(data))}
        testbench = _first(r"(?m)^\s*module\s+(\w+)", text_of(test), "tb")
        parameters = {"top": top, "testbench": testbench, "passes": "Your Design Passed"}
        yield icarus_problem(directory.name, task, solution, hidden, parameters)


def _first(pattern: str, text: str, default: str) -> str:
    found = re.search(pattern, text)
    return found[1] if found else default
