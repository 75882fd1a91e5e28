"""The hooks through which plugins and `conftest.py` files add adapters, agents and reporters."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..agents.info import AgentInfo
    from ..analysis.summary import Summary
    from ..schema.result import Result


def pytest_archeval_adapters() -> Iterable[Path]:
    """Return directories that hold adapters."""
    return ()


def pytest_archeval_agents() -> "Iterable[AgentInfo]":
    """Describe agent fixtures that support only some settings, or need a check before the run."""
    return ()


def pytest_archeval_report(directory: Path, results: "Sequence[Result]", summary: "Summary") -> None:
    """Write a report into the run's directory. Called once, on the controller, when the run ends."""
