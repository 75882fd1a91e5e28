"""What the plugin's parts share within one process."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pytest

from ..agents.info import AgentInfo
from ..engine.options import Options
from ..engine.project import Project
from ..engine.runner import Runner
from ..schema.challenge import Challenge
from ..schema.result import Result, TrialKey


@dataclass(frozen=True)
class Context:
    project: Project
    options: Options
    runner: Runner
    agents: Sequence[tuple[str, AgentInfo]]
    keys: dict[str, TrialKey] = field(default_factory=dict)
    """The trial of each selected item, by the item's id. An xdist controller is told them by its workers."""


CONTEXT = pytest.StashKey[Context]()
CHALLENGE = pytest.StashKey[Challenge]()
KEY = pytest.StashKey[TrialKey]()
RESULT = pytest.StashKey[Result]()
"""Of an item whose trial has been scored."""
