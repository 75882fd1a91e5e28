"""Agents as fixtures: the built-in ones, and finding the user's."""

from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

import pytest

from ..agents.builtin import BUILT_IN, AgentRequest, BuiltIn
from ..engine.planning import agent_name, agent_request
from ..schema.documents import suggest
from ..schema.errors import BadInput
from ..trial.trial import Agent
from ..verifier.verifier import Verifier
from .context import CONTEXT, Context
from .internals import fixtures_of, sees_fixture

BUILT_IN_PLUGIN = "archeval-agents"


def fixture_name(agent: str) -> str:
    return "agent_" + agent_name(agent).replace("-", "_")


def built_in() -> ModuleType:
    """A plugin with a fixture for each built-in agent."""
    return _plugin({fixture_name(name): _fixture(agent) for name, agent in BUILT_IN.items()})


def users_fixtures(config: pytest.Config) -> dict[str, object]:
    """Those of `conftest.py` files and of other plugins."""
    named = config.pluginmanager.list_name_plugin()
    return fixtures_of(plugin for name, plugin in named if plugin and not name.startswith("archeval"))


def conftests_are_loaded(config: pytest.Config) -> bool:
    """Whether collection will find no further `conftest.py`."""
    paths = [Path(argument.partition("::")[0]) for argument in config.args]
    found = {conftest.absolute() for path in paths for conftest in path.rglob("conftest.py")}
    return found <= {Path(name) for name, _ in config.pluginmanager.list_name_plugin()}


def require_runnable(config: pytest.Config, context: Context) -> None:
    """Refuse an agent that has no fixture, or fails its check. A built-in check does not hold for an override."""
    users = [name for name in users_fixtures(config) if name.startswith("agent_") and name != "agent_arg"]
    for agent, info in context.agents:
        name, fixture = agent_name(agent), fixture_name(agent)
        if fixture not in users and name not in BUILT_IN:
            fix = suggest(name, sorted({*BUILT_IN, *(agent_name(each.removeprefix("agent_")) for each in users)}))
            raise pytest.UsageError(
                f"there is no agent `{name}`: {fix} (or define the fixture `{fixture}` in conftest.py)"
            )
        if config.option.collectonly:
            continue
        request = agent_request(agent, context.options)
        try:
            if info.check:
                info.check(request.argument)
            if fixture not in users:
                BUILT_IN[name].check(request)
        except BadInput as error:
            raise pytest.UsageError(f"--agent={agent}: {error}") from None


def make_visible(config: pytest.Config, agents: Iterable[str], items: Iterable[pytest.Item]) -> None:
    """An agent may live in a `conftest.py` that is not above the challenges, such as the one in `tests/`."""
    samples = {item.parent: item for item in items}.values()
    for name in set(map(fixture_name, agents)):
        if not all(sees_fixture(item, name) for item in samples):
            config.pluginmanager.register(_plugin({name: users_fixtures(config)[name]}), f"archeval-{name}")


def _fixture(agent: BuiltIn) -> object:
    def make(pytestconfig: pytest.Config, agent_arg: str | None, verifier: Verifier) -> Agent:
        options = pytestconfig.stash[CONTEXT].options
        return agent.make(AgentRequest(agent_arg, options.agent_files, options.agent_model), verifier)

    make.__doc__ = agent.description
    return pytest.fixture(make, name=fixture_name(agent.info.name))


def _plugin(fixtures: dict[str, object]) -> ModuleType:
    module = ModuleType("archeval_agents")
    vars(module).update(fixtures)
    return module
