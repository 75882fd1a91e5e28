"""Measure AI agents as computer architects.

The package loads in every pytest run of an environment, so its names are imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .agents.info import AgentInfo
    from .agents.program import Program
    from .schema.errors import ProviderError, Refused, TrialOver
    from .schema.events import Message, Usage
    from .schema.setting import Setting
    from .schema.verdict import Outcome, Verdict
    from .trial.trial import Trial

__all__ = [
    "AgentInfo",
    "Message",
    "Outcome",
    "Program",
    "ProviderError",
    "Refused",
    "Setting",
    "Trial",
    "TrialOver",
    "Usage",
    "Verdict",
]
_HOMES = (
    *("schema.errors", "schema.setting", "schema.verdict", "schema.events"),
    *("trial.trial", "agents.info", "agents.program"),
)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    modules = (import_module(f".{home}", __name__) for home in _HOMES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))
