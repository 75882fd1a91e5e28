"""What a verdict on each challenge costs through each front end, beside the CPU time of its stages alone.

Run `python benchmarks/verdicts.py [MARKERS]`; the default is `core`. It uses one core, so wall time is work done.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Sequence

if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import pytest
from interfaces import MCP_CLIENT
from tabulate import tabulate

from pytest_archeval.schema.result import Result
from pytest_archeval.schema.verdict import Evaluation
from pytest_archeval.trial.trial import Agent, Trial
from pytest_archeval.verifier.design import Design
from pytest_archeval.verifier.verifier import Verifier

ROWS: list[list[object]] = []


def timed(action: Callable[..., object], *arguments: str) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


@pytest.fixture
def agent_timer(verifier: Verifier, monkeypatch: pytest.MonkeyPatch) -> Agent:
    """Submits the reference design four times, and none of them is answered from the cache."""
    verify, stages = verifier.verify, []
    verify(verifier.reference)
    limits = verifier.card.limits.model_copy(update={"submissions": 4})
    monkeypatch.setattr(verifier, "card", verifier.card.model_copy(update={"limits": limits}))

    def afresh(design: Design) -> Evaluation:
        evaluation = verify(design, cached=False)
        assert evaluation.outcome.valid
        stages.append(evaluation.cpu_seconds)
        return evaluation

    def solve(trial: Trial) -> None:
        for name, data in {**verifier.reference.files, "client.py": MCP_CLIENT}.items():
            trial.write(name, data)
        verifier.evaluator.release_idle()
        with monkeypatch.context() as patch:
            patch.setattr(verifier, "verify", afresh)
            first, python = timed(trial.submit_and_wait), timed(trial.submit_and_wait)
            shell = timed(trial.run, "connector submit_and_wait")
            mcp = float(trial.run("python3 client.py 1").output.split()[1])
        worst = max(took / (1.2 * cpu + 0.1) for took, cpu in zip((python, shell, mcp), stages[1:], strict=True))
        ROWS.append([f"`{trial.challenge}`", stages[1], first, python, shell, mcp, worst])

    return solve


def pytest_archeval_report(results: Sequence[Result]) -> None:
    assert len(ROWS) == sum(result.outcome.scored for result in results), [result.agent_error for result in results]


def main() -> None:
    with tempfile.TemporaryDirectory() as run:
        options = ["--agent=timer", "--setting=L1", f"--archeval-dir={run}", "-m", (sys.argv[1:] or ["core"])[0]]
        status = pytest.main(["shipped", "-q", "--no-summary", *options], plugins=[sys.modules[__name__]])
    headers = ["Challenge", "Stages", "First", "Python", "Shell", "MCP", "Slowest warm ÷ goal"]
    print(tabulate(sorted(ROWS), headers, "github", floatfmt=".2f"))
    sys.exit(status)


if __name__ == "__main__":
    main()
