"""Other benchmarks' problems as drafts of pass/fail challenges, with a module for each benchmark."""

from collections.abc import Callable, Iterator
from pathlib import Path

from ...schema.errors import BadInput
from . import chipbench, cvdp, rtllm, verilog_eval
from .problems import Problem, Unsupported

READERS: dict[str, Callable[[Path], Iterator[Problem | Unsupported]]] = {
    "verilog-eval": verilog_eval.read,
    "rtllm": rtllm.read,
    "chipbench": chipbench.read,
    "cvdp": cvdp.read,
}


def read_problems(benchmark: str, path: Path) -> list[Problem | Unsupported]:
    try:
        problems = list(READERS[benchmark](path))
    except OSError as error:
        raise BadInput(f"{error.filename}: {error.strerror}: the checkout of {benchmark} is incomplete") from None
    if not problems:
        raise BadInput(f"{path} holds no problem of {benchmark}: name the root of its repository")
    return problems
