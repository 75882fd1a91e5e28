"""What an adapter's stages are given, and how they report a failure."""

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

Metrics = dict[str, float]


class Failure(Exception):
    """A stage's answer that the design is not valid."""

    outcome = "SIM_CRASH"


class Reject(Failure):
    """The design breaks a rule. The agent reads the message in every setting."""

    outcome = "VALIDATION_REJECT"


class GateFail(Reject):
    """The design trips one of the card's gates. The agent reads the gate's name always, and the evidence only at L1."""

    def __init__(self, gate: str, evidence: str) -> None:
        super().__init__(evidence)
        self.gate = gate


class BuildFail(Failure):
    """The design does not compile. The agent reads the message in every setting."""

    outcome = "BUILD_FAIL"


class Crash(Failure):
    """The simulation gave no result. The agent reads the message only at L1."""


class Timeout(Failure):
    """The simulation reached a limit of the adapter's own, such as a number of cycles."""

    outcome = "SIM_TIMEOUT"


class BadChallenge(Failure):
    """The challenge is at fault, and not the design. The run reports an error to its user."""

    outcome = "BAD_CHALLENGE"


class Job:
    """One submission, as a stage sees it."""

    submission = Path("/workspace/submission")
    built = Path("/workspace/built")

    def __init__(
        self, deliverables: list[str], parameters: dict[str, Any], exempt: bool, programs: Sequence[str] = ()
    ) -> None:
        self.deliverables = deliverables
        self.parameters = parameters
        self.exempt = exempt
        """True only for a baseline that its card frees from the constraints."""
        self.programs = programs
        """With `adapter: script`, the deliverables that only `untrusted` may open."""

    @cached_property
    def design(self) -> Any:
        """The first deliverable, parsed as JSON."""
        return json.loads((self.submission / self.deliverables[0]).read_bytes())


def run(
    argv: Sequence[str | Path],
    *,
    fails_with: type[Failure] = Crash,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> str:
    """Run a program and return its standard output. `env` adds to the environment."""
    done = subprocess.run(
        argv, cwd=cwd, env={**os.environ, **(env or {})}, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        output = (done.stdout[-2000:] + done.stderr[:6000]).strip()
        raise fails_with(f"{Path(argv[0]).name} exited with status {done.returncode}\n{output}")
    return done.stdout
