"""What the plugin's parts share within one process."""

from collections.abc import Mapping
from dataclasses import dataclass

import pytest

from ..schema.challenge import Adapters, Challenge
from ..schema.result import Result, TrialKey
from ..store.directories import RunDirectory
from ..verifier.pool import VerifierPool
from .choices import Choices
from .lineup import Entry


@dataclass(frozen=True)
class State:
    choices: Choices
    entries: Mapping[str, Entry]
    adapters: Adapters
    verifiers: VerifierPool
    run: RunDirectory

    def key(self, nodeid: str) -> TrialKey:
        """The trial behind an item's id, which is all that an xdist controller knows of it."""
        head, _, entry = nodeid.rpartition("[")
        return self.entries[entry.partition("]")[0]].key(head.rpartition("::")[2])


STATE = pytest.StashKey[State]()
CHALLENGE = pytest.StashKey[Challenge]()
RESULT = pytest.StashKey[Result]()
