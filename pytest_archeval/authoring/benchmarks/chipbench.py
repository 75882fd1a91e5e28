"""ChipBench's generation and debugging tasks, which have the layout of VerilogEval."""

import re
from collections.abc import Iterator
from pathlib import Path

from .problems import Problem, icarus_problem, text_of
from .verilog_eval import PARAMETERS, as_solution, parts

_PARTS = ("Verilog Gen", "Verilog Debugging")
_CODE = re.compile(r"^```.*?\n(.*?)```", re.MULTILINE | re.DOTALL)
_MODULE = re.compile(r"^[ \t]*module\s+(\w+).*?\bendmodule\b", re.MULTILINE | re.DOTALL)
_MACRO = re.compile(r"^[ \t]*`define\s+(\w+).*\n", re.MULTILINE)
_HINT = r"^Hint: (Total mismatched samples is 0 out of [1-9]|No mismatched samples)"
"""Two testbenches never print the usual last line."""


def read(checkout: Path) -> Iterator[Problem]:
    for prompt in (path for part in _PARTS for path in sorted((checkout / part).glob("dataset_*/*_prompt.txt"))):
        name, model_file, test_file = parts(prompt)
        task, test = text_of(prompt), text_of(test_file)
        model = _with_macros(_with_given_modules(text_of(model_file), task), test)
        # A debugging task starts from its faulty code, which the check then proves to fail.
        faulty = [code for code in _CODE.findall(task) if "TopModule" in _modules(code)]
        yield icarus_problem(
            name=f"{prompt.parent.name.removeprefix('dataset_')}_{name}",
            task=task,
            solution=as_solution(model),
            hidden={"model.sv": _with_own_submodules(model).encode(), "test.sv": test.encode()},
            parameters=PARAMETERS if "Mismatches:" in test else PARAMETERS | {"passes": _HINT},
            starter=_with_given_modules(faulty[-1], task) if faulty else "",
        )


def _modules(text: str) -> dict[str, str]:
    """By name. Of two with one name the first counts: a prompt states a submodule before its faulty code does."""
    return {found[1]: found[0] for found in reversed(list(_MODULE.finditer(text)))}


def _with_given_modules(code: str, task: str) -> str:
    """Adds the submodules that the code uses, and that only the task defines."""
    own = _modules(code)
    for name, module in _modules(task).items():
        if name not in (*own, "TopModule") and re.search(rf"\b{name}\b", code):
            code += f"\n{module}\n"
    return code


def _with_macros(model: str, test: str) -> str:
    """Adds the macros that the model takes from the testbench."""
    return "".join(macro[0] for macro in _MACRO.finditer(test) if f"`{macro[1]}" in model) + model


def _with_own_submodules(model: str) -> str:
    """In ChipBench's harness the model shares its submodules with the submission, which could then change the model."""
    for name in _modules(model).keys() - {"RefModule"}:
        model = re.sub(rf"\b{name}\b", f"{name}_of_the_model", model)
    return model
