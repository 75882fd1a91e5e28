"""The controller's part in a run with xdist workers: who runs what, and what happens when a worker is lost."""

from typing import Any

import pytest
from xdist.workermanage import parse_tx_spec_config

from ...sandbox.cache import log
from ...schema.errors import BadInput
from ..state import State
from .machines import UNREACHABLE, Machines
from .scheduler import LongestFirst

_DURATIONS = "archeval/durations"
_RESTARTS_FOR_EACH_WORKER = 4


class Distribution:
    def __init__(self, config: pytest.Config, state: State) -> None:
        if config.option.dist == "each":
            raise BadInput("--dist=each would make every trial on every worker: use --archeval-repeats")
        if config.option.dist == "no":
            # Without this, xdist ignores --tx.
            config.option.dist = "load"
        self._config, self._resumed = config, state.choices.resume
        self._scheduling = config.option.dist == "load"
        self._allowed: dict[str, float] = {}
        self._took: dict[str, float] = {}
        self._unreachable: set[str] = set()
        if config.option.maxworkerrestart is None and not config.option.numprocesses:
            config.option.maxworkerrestart = _RESTARTS_FOR_EACH_WORKER * len(parse_tx_spec_config(config))
        config.pluginmanager.register(Machines(config, state), "archeval-machines")

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        if cache := getattr(self._config, "cache", None):
            self._took = cache.get(_DURATIONS, {})

    def pytest_xdist_setupnodes(self) -> None:
        """xdist ends the whole run if it cannot replace a worker, and has no hook with which to prevent that."""
        session: Any = self._config.pluginmanager.get_plugin("dsession")
        replace = session._clone_node

        def replace_if_possible(node: Any) -> None:
            spec = node.gateway.spec
            if (machine := str(spec)) not in self._unreachable:
                try:
                    replace(node)
                except (*UNREACHABLE, pytest.UsageError):
                    self._unreachable.add(machine)
                    log.warning("%s cannot be reached: its worker is not replaced", spec.ssh or spec.socket)
                else:
                    return
            if not session.sched.collection_is_completed or (
                session._active_nodes == {node} and not session.sched.tests_finished
            ):
                session.shouldstop = "the run cannot go on without the lost worker: continue it with --archeval-resume"

        session._clone_node = replace_if_possible

    def pytest_configure_node(self, node: Any) -> None:
        if self._scheduling:
            node.workerinput["archeval_allowances"] = channel = node.gateway.newchannel()
            channel.setcallback(self._allowed.update)

    def pytest_xdist_make_scheduler(self, log: Any) -> LongestFirst | None:
        return LongestFirst(self._config, log, self._expected_seconds) if self._scheduling else None

    def pytest_handlecrashitem(self, report: pytest.TestReport) -> None:
        """A lost worker is an error, like every fault that is not the agent's."""
        report.when = "setup"

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "setup" and report.passed and not self._resumed:
            self._took[report.nodeid] = report.duration

    def pytest_sessionfinish(self) -> None:
        if cache := getattr(self._config, "cache", None):
            cache.set(_DURATIONS, self._took)

    def _expected_seconds(self, nodeid: str) -> float:
        """What the item took last time, else the most that its card allows."""
        return self._took.get(nodeid, self._allowed.get(nodeid, 0))
