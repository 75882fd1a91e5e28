"""Call an adapter's stage in a sandbox, and turn the way it ended into metrics or a typed outcome."""

import json
from collections.abc import Mapping
from typing import Any

from ..guest.kit import BadChallenge
from ..sandbox.client import Done, Sandbox
from ..schema.errors import BadInput
from ..schema.verdict import Metrics, Outcome
from .cores import core
from .design import GateFailed, Invalid

_STATED_CAUSE = (Outcome.VALIDATION_REJECT, Outcome.BUILD_FAIL, Outcome.SIM_TIMEOUT)


def call_stage(
    sandbox: Sandbox, adapter: str, stage: str, job: Mapping[str, Any] | None, *paths: str, cpu_seconds: float
) -> tuple[Metrics, float]:
    """The stage's metrics and CPU time. Raises Invalid."""
    request = {"adapter": adapter, "stage": stage, "job": job, "paths": paths}
    done = run_queued(sandbox, cpu_seconds, stage=request)
    return _interpret(done, stage, cpu_seconds, sandbox.spec.memory_mb), done.cpu_seconds


def run_queued(sandbox: Sandbox, cpu_seconds: float, **what: Any) -> Done:
    """Wait for a core, and run within a limit on CPU time and a generous one on wall-clock time."""
    with core(sandbox.require_alive):
        return sandbox.run(**what, cpu_seconds=cpu_seconds, seconds=10 * cpu_seconds + 30)


def _interpret(done: Done, stage: str, cpu_seconds: float, memory_mb: int) -> Metrics:
    activity = "simulation" if stage == "simulate" else stage
    broken = Outcome.BUILD_FAIL if stage == "build" else Outcome.SIM_CRASH
    if done.exceeded == "memory":
        raise Invalid(f"the {activity} used more than {memory_mb} MB of memory", done.output, broken)
    if done.exceeded:
        cause = f"used more than {cpu_seconds:g} CPU seconds" if done.exceeded == "cpu" else "hung"
        raise Invalid(f"the {activity} {cause}", done.output, Outcome.SIM_TIMEOUT)
    if done.exit_code or not done.reply:
        raise Invalid(f"the {activity} ended with status {done.exit_code} and no result", done.output, broken)
    answer = json.loads(done.reply)
    if "metrics" in answer:
        return dict(answer["metrics"])
    message = answer["message"].encode(errors="replace").decode()
    if answer["outcome"] == BadChallenge.outcome:
        raise BadInput(message)
    if answer.get("gate"):
        raise GateFailed(answer["gate"], f"{message}\n{done.output}".strip())
    if answer["outcome"] in _STATED_CAUSE:
        raise Invalid(message, done.output, Outcome(answer["outcome"]))
    raise Invalid(f"the {activity} crashed", f"{message}\n{done.output}".strip(), broken)
