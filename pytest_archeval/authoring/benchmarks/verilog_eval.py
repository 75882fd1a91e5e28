"""The specification-to-RTL task of VerilogEval's version 2."""

import re
from collections.abc import Iterator
from pathlib import Path

from .problems import Problem, icarus_problem, text_of

PARAMETERS = {"top": "TopModule", "passes": r"^Mismatches: 0 in [1-9]\d* samples$"}


def read(checkout: Path) -> Iterator[Problem]:
    for prompt in sorted(checkout.glob("dataset_spec-to-rtl/*_prompt.txt")):
        name, model, test = parts(prompt)
        hidden = {"model.sv": model.read_bytes(), "test.sv": test.read_bytes()}
        yield icarus_problem(name, text_of(prompt), as_solution(text_of(model)), hidden, PARAMETERS)


def parts(prompt: Path) -> tuple[str, Path, Path]:
    """A problem's name, its reference model and its testbench."""
    name = prompt.name.removesuffix("_prompt.txt")
    return name, prompt.with_name(f"{name}_ref.sv"), prompt.with_name(f"{name}_test.sv")


def as_solution(model: str) -> str:
    return re.sub(r"\bRefModule\b", "TopModule", model)
