"""Read a checkout of VerilogEval or RTLLM as drafts of pass/fail challenges."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..schema.errors import BadInput
from .drafts import Draft

_RULES = (
    "Write the whole module in `{}`. It may use no system task, no `force` or `defparam`, and no name outside itself."
)


@dataclass(frozen=True)
class Problem:
    name: str
    task: str
    top: str
    solution: str
    hidden: Mapping[str, bytes]
    """The testbench, and the files that it needs."""
    testbench: Mapping[str, str]
    """The parameters that tell the adapter how to run it."""

    def draft(self, suite: str, attempts: int) -> Draft:
        deliverable = f"{self.top}.sv"
        card = {
            "title": self.name,
            "domain": "rtl",
            "adapter": "icarus",
            "suites": [suite],
            "deliverables": [deliverable],
            "metric": {"name": "function", "direction": "higher", "kind": "pass"},
            "gates": {"function": "The module passes the benchmark's own testbench"},
            "parameters": {"top": self.top, **self.testbench},
            # A testbench has no edge to search for, so every attempt may fail its gate.
            "limits": {"submissions": 1, "attempts": attempts, "rejections": attempts, "cpu_seconds": 30},
        }
        texts = {
            "prompt.md": f"{self.task.strip()}\n\n{_RULES.format(deliverable)}\n",
            f"starter/{deliverable}": f"// Write the module {self.top} here.\n",
            f"reference/{deliverable}": self.solution,
        }
        hidden = {f"workloads/testbench/{name}": data for name, data in self.hidden.items()}
        return Draft(card, {name: text.encode() for name, text in texts.items()} | hidden)


def read_problems(benchmark: str, checkout: Path) -> list[Problem]:
    try:
        problems = list(READERS[benchmark](checkout))
    except OSError as error:
        raise BadInput(f"{error.filename}: {error.strerror}: the checkout of {benchmark} is incomplete") from None
    if not problems:
        raise BadInput(f"{checkout} holds no problem of {benchmark}: name the root of its repository")
    return problems


def _verilog_eval(checkout: Path) -> Iterator[Problem]:
    """The specification-to-RTL task of version 2."""
    for prompt in sorted(checkout.glob("dataset_spec-to-rtl/*_prompt.txt")):
        name = prompt.name.removesuffix("_prompt.txt")
        model, test = (prompt.with_name(f"{name}_{part}.sv") for part in ("ref", "test"))
        yield Problem(
            name=name,
            task=_text(prompt),
            top="TopModule",
            solution=re.sub(r"\bRefModule\b", "TopModule", _text(model)),
            hidden={"model.sv": model.read_bytes(), "test.sv": test.read_bytes()},
            testbench={"passes": r"^Mismatches: 0 in [1-9]\d* samples$"},
        )


def _rtllm(checkout: Path) -> Iterator[Problem]:
    for description in sorted(checkout.rglob("design_description.txt")):
        directory, task = description.parent, _text(description)
        top = _first(r"Module name:\s*(\w+)", task, directory.name)
        solution = "\n".join(map(_text, sorted(directory.glob("verified_*.v"))))
        # The solution's top module may bear the prefix of its file's name.
        solution = re.sub(r"\bmodule\s+verified_\w+", f"module {top}", solution)
        test, data = directory / "testbench.v", {*directory.glob("*.txt"), *directory.glob("*.dat")} - {description}
        yield Problem(
            name=directory.name,
            task=task,
            top=top,
            solution=solution,
            hidden={path.name: path.read_bytes() for path in (test, *sorted(data))},
            testbench={
                "testbench": _first(r"(?m)^\s*module\s+(\w+)", _text(test), "tb"),
                "passes": "Your Design Passed",
            },
        )


def _first(pattern: str, text: str, default: str) -> str:
    found = re.search(pattern, text)
    return found[1] if found else default


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


READERS: dict[str, Callable[[Path], Iterator[Problem]]] = {"verilog-eval": _verilog_eval, "rtllm": _rtllm}
