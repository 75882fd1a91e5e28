"""Which agents run in which settings: the parameters of every challenge's items."""

from collections.abc import Iterable
from dataclasses import dataclass
from inspect import getattr_static
from types import ModuleType

import pytest

from ..agents.info import AgentInfo
from ..schema.documents import suggest
from ..schema.errors import BadInput
from ..schema.result import TrialKey
from ..schema.setting import Setting
from . import agents as built_in
from .choices import Choices

_FIXTURE = type(pytest.fixture(lambda: None))


@dataclass(frozen=True)
class Entry:
    """One agent in one setting, once."""

    agent: str
    setting: Setting
    repeat: int
    contestant: bool
    id: str
    """The text between an item's brackets."""

    @property
    def fixture(self) -> str:
        return fixture_name(self.agent)

    @property
    def argument(self) -> str | None:
        return self.agent.partition(":")[2] or None

    def key(self, challenge: str) -> TrialKey:
        return TrialKey(
            challenge=challenge, agent=self.agent, setting=self.setting, repeat=self.repeat, contestant=self.contestant
        )


def fixture_name(agent: str) -> str:
    return "agent_" + agent.partition(":")[0].replace("-", "_")


def line_up(config: pytest.Config, choices: Choices) -> dict[str, Entry]:
    """The entries by id. Raises BadInput for an agent that cannot run."""
    entries = {}
    for agent in choices.agent:
        info = _info(config, agent)
        if not (settings := [setting for setting in choices.setting or Setting if setting in info.settings]):
            raise BadInput(f"--agent={agent} runs only at {', '.join(info.settings)}: change --setting")
        # pytest would escape anything else, and the controller could not find the entry by the item's id.
        label = "".join(c if " " <= c <= "~" and c not in "\\[]@" else f"%{ord(c):02x}" for c in agent)
        for setting in settings:
            for repeat in range(1, choices.repeats + 1):
                name = f"{label}-{setting}" + (f"-r{repeat}" if repeat > 1 else "")
                entries[name] = Entry(agent, setting, repeat, info.contestant, name)
    return entries


def agent_fixtures(plugins: Iterable[object]) -> dict[str, object]:
    """The agent fixtures that some plugins define, by name."""
    values = (getattr_static(plugin, name, None) for plugin in plugins for name in dir(plugin))
    fixtures = {value.name: value for value in values if isinstance(value, _FIXTURE)}
    return {name: value for name, value in fixtures.items() if name.startswith("agent_") and name != "agent_arg"}


def make_visible(config: pytest.Config, agents: Iterable[str], items: Iterable[pytest.Item]) -> None:
    """An agent may live in a `conftest.py` that is not above the challenges, such as the one in `tests/`."""
    samples = {item.parent: item for item in items}.values()
    for name in set(map(fixture_name, agents)):
        if not all(item.session._fixturemanager.getfixturedefs(name, item) for item in samples):
            holder = ModuleType(f"archeval-{name}")
            setattr(holder, name, agent_fixtures(config.pluginmanager.get_plugins())[name])
            config.pluginmanager.register(holder)


def require_known(config: pytest.Config, agents: Iterable[str]) -> None:
    """Refuse an agent that has no fixture, or fails its check. A built-in check does not hold for an override."""
    plugins = config.pluginmanager.get_plugins()
    known, foreign = agent_fixtures(plugins), agent_fixtures(plugins - {built_in})
    for agent in agents:
        if (fixture := fixture_name(agent)) not in known:
            names = sorted(name.removeprefix("agent_").replace("_", "-") for name in known)
            fix = suggest(name := agent.partition(":")[0], names)
            raise pytest.UsageError(
                f"there is no agent `{name}`: {fix} (or define the fixture `{fixture}` in conftest.py)"
            )
        info = _info(config, agent)
        if info.check and not config.option.collectonly and not (info in built_in.BUILT_IN and fixture in foreign):
            try:
                info.check(agent.partition(":")[2] or None)
            except BadInput as error:
                raise pytest.UsageError(f"--agent={agent}: {error}") from None


def _info(config: pytest.Config, agent: str) -> AgentInfo:
    infos = (info for infos in config.hook.pytest_archeval_agents() for info in infos)
    return next((info for info in infos if fixture_name(info.name) == fixture_name(agent)), AgentInfo(agent))
