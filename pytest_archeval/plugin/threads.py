"""`-n N` for agents that wait for a model: N threads of this process, where N workers would each cost a process."""

import os
from contextlib import closing
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from ..agents.builtin import BUILT_IN
from ..engine.planning import agent_name, agent_request
from ..schema.result import TrialKey
from ..trial.trial import Agent
from ..verifier.verifier import Verifier
from . import fixtures
from .agent_fixtures import conftests_are_loaded, fixture_name, users_fixtures
from .context import CHALLENGE, KEY, Context
from .execution import MADE_AHEAD
from .internals import fixtures_of, is_autouse

_ITEM_HOOKS = ("pytest_runtest_protocol", "pytest_runtest_setup", "pytest_runtest_call", "pytest_runtest_teardown")


def suits_threads(config: pytest.Config, context: Context) -> bool:
    """Only if no code of the user's has a part in a trial, since pytest runs fixtures for one item at a time."""
    agents = [BUILT_IN.get(agent_name(agent)) for agent in context.options.agent]
    if not (all(agents) and any(agent.calls_model for agent in agents if agent)):
        return False
    if not config.option.numprocesses or config.option.dist != "load" or _has_timeout(config):
        return False
    replaced = users_fixtures(config).keys() & {*fixtures.NAMES, *map(fixture_name, context.options.agent)}
    return not replaced and conftests_are_loaded(config) and not any(map(_acts_on_items, _conftests_above(config)))


class Threads:
    """Threads make the trials. As each ends, its item runs in the main thread, and only reports it."""

    def __init__(self, config: pytest.Config, context: Context) -> None:
        self._context, self._count = context, len(config.option.tx)
        config.option.dist, config.option.tx = "no", []

    def pytest_report_header(self) -> str:
        return f"archeval: {self._count} trials at once, in threads of this process"

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        option = session.config.option
        if option.collectonly or (session.testsfailed and not option.continue_on_collection_errors):
            return None
        if reporter := session.config.pluginmanager.get_plugin("terminalreporter"):
            reporter.showfspath = False
        items = {item.stash[KEY]: item for item in session.items}
        trials = [(key, item.stash[CHALLENGE]) for key, item in items.items()]
        controller: Any = session.config.pluginmanager.get_plugin("archeval-controller")
        ended = self._context.runner.take_all(trials, self._make_agent, self._count, controller.note_start)
        with closing(ended):
            for key, future in ended:
                items[key].stash[MADE_AHEAD] = future
                # With the session as the next item, just its fixtures are kept.
                session.ihook.pytest_runtest_protocol(item=items[key], nextitem=session)
                # A stopped run begins no further trial, and those under way end by themselves with what they have.
                if session.shouldstop or (session.shouldfail and not self._context.runner.control.stopped):
                    break
        if session.shouldfail:
            raise session.Failed(session.shouldfail)
        if session.shouldstop:
            raise session.Interrupted(session.shouldstop)
        return True

    def _make_agent(self, key: TrialKey, verifier: Verifier) -> Agent:
        return BUILT_IN[agent_name(key.agent)].make(agent_request(key.agent, self._context.options), verifier)


def _has_timeout(config: pytest.Config) -> bool:
    """pytest-timeout can time only what happens within an item."""
    if not config.pluginmanager.has_plugin("timeout"):
        return False
    return bool(config.getoption("timeout") or config.getini("timeout") or os.environ.get("PYTEST_TIMEOUT"))


def _conftests_above(config: pytest.Config) -> list[ModuleType]:
    """Those that apply to the challenges, and so not the one in `tests/`."""
    paths = [config.rootpath, *(Path(argument.partition("::")[0]).absolute() for argument in config.args)]
    conftests = {Path(name): plugin for name, plugin in config.pluginmanager.list_name_plugin()}
    return [
        plugin
        for file, plugin in conftests.items()
        if file.name == "conftest.py" and isinstance(plugin, ModuleType)
        if any(path.is_relative_to(file.parent) for path in paths)
    ]


def _acts_on_items(conftest: ModuleType) -> bool:
    hooks = (*_ITEM_HOOKS, "pytest_collection_modifyitems")
    return any(hasattr(conftest, hook) for hook in hooks) or any(map(is_autouse, fixtures_of([conftest]).values()))
