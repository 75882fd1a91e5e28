"""What the plugin must know about an agent before it runs."""

from collections.abc import Callable
from dataclasses import dataclass

from ..schema.setting import Setting


@dataclass(frozen=True)
class AgentInfo:
    """Describes the fixture `agent_<name>`. An agent without one is a contestant in all settings."""

    name: str
    settings: tuple[Setting, ...] = tuple(Setting)
    contestant: bool = True
    """False for an agent that is handed the answer."""
    check: Callable[[str | None], object] | None = None
    """Called with the text after the colon, before any trial. Raises BadInput or pytest.UsageError with the remedy."""
