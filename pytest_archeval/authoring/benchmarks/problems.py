"""A problem of another benchmark, and the challenge that it becomes."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..drafts import Draft

_RULES = (
    "Write the whole module in `{}`. It may use no system task, no `force` or `defparam`, and no name outside itself."
)
_CPU = {"icarus": 30, "cocotb": 300}
"""The seconds that a verdict may take, by adapter."""


@dataclass(frozen=True)
class Unsupported:
    name: str
    reason: str


@dataclass(frozen=True)
class Problem:
    name: str
    task: str
    adapter: str
    parameters: Mapping[str, Any]
    deliverables: list[str]
    starter: Mapping[str, str]
    solution: Mapping[str, str]
    """Empty if the benchmark keeps it secret."""
    hidden: Mapping[str, bytes]
    """The testbench, and the files that it needs."""

    def draft(self, suite: str, attempts: int) -> Draft:
        card = {
            "title": self.name,
            "domain": "rtl",
            "adapter": self.adapter,
            "suites": [suite],
            "deliverables": self.deliverables,
            "metric": {"name": "function", "direction": "higher", "kind": "pass"},
            **({} if self.solution else {"unsolved": True}),
            "gates": {"function": "The module passes the benchmark's own testbench"},
            "parameters": dict(self.parameters),
            # A testbench has no edge to search for, so every attempt may fail its gate.
            "limits": {
                "submissions": 1,
                "attempts": attempts,
                "rejections": attempts,
                "cpu_seconds": _CPU[self.adapter],
            },
        }
        texts = {"prompt.md": self.task}
        texts |= {f"starter/{name}": text for name, text in self.starter.items()}
        texts |= {f"reference/{name}": text for name, text in self.solution.items()}
        hidden = {f"workloads/testbench/{name}": data for name, data in self.hidden.items()}
        return Draft(card, {name: text.encode(errors="replace") for name, text in texts.items()} | hidden)


def icarus_problem(
    name: str, task: str, solution: str, hidden: Mapping[str, bytes], parameters: Mapping[str, str], starter: str = ""
) -> Problem:
    """One file of Verilog, under a testbench in Verilog."""
    deliverable = f"{parameters['top']}.sv"
    return Problem(
        name=name,
        task=f"{task.strip()}\n\n{_RULES.format(deliverable)}\n",
        adapter="icarus",
        parameters=parameters,
        deliverables=[deliverable],
        starter={deliverable: starter or f"// Write the module {parameters['top']} here.\n"},
        solution={deliverable: solution},
        hidden=hidden,
    )


def text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")
