"""Measure AI agents as computer architects.

The package loads in every pytest run of an environment, so its names are imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .agents.info import AgentInfo as AgentInfo
    from .agents.program import Program as Program
    from .engine.library import Engine as Engine
    from .engine.loading import load_run as load_run
    from .schema.errors import Fault as Fault
    from .schema.errors import ProviderError as ProviderError
    from .schema.errors import Refused as Refused
    from .schema.errors import RunStopped as RunStopped
    from .schema.errors import TrialOver as TrialOver
    from .schema.events import Message as Message
    from .schema.events import Usage as Usage
    from .schema.setting import Setting as Setting
    from .schema.verdict import Outcome as Outcome
    from .schema.verdict import Verdict as Verdict
    from .trial.trial import Trial as Trial

_MODULES = {
    "AgentInfo": "agents.info",
    "Engine": "engine.library",
    "Fault": "schema.errors",
    "Message": "schema.events",
    "Outcome": "schema.verdict",
    "Program": "agents.program",
    "ProviderError": "schema.errors",
    "Refused": "schema.errors",
    "RunStopped": "schema.errors",
    "Setting": "schema.setting",
    "Trial": "trial.trial",
    "TrialOver": "schema.errors",
    "Usage": "schema.events",
    "Verdict": "schema.verdict",
    "load_run": "engine.loading",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
