"""The controller's part in a run with xdist workers: who runs what, and what happens when a worker is lost."""

from collections.abc import Callable, Mapping
from typing import Any

import pytest

from ...sandbox.cache import log
from ...schema.errors import BadInput
from ...schema.result import TrialKey
from ..context import Context
from . import internals
from .machines import UNREACHABLE, Machines
from .scheduler import LongestFirst

_DURATIONS = "archeval/durations"
_RESTARTS_FOR_EACH_WORKER = 4


class Distribution:
    def __init__(self, config: pytest.Config, context: Context) -> None:
        if config.option.dist == "each":
            raise BadInput("--dist=each would make every trial on every worker: use --archeval-repeats")
        if config.option.dist == "no":
            # Without this, xdist ignores --tx.
            config.option.dist = "load"
        self._config, self._keys = config, context.keys
        self._scheduling = config.option.dist == "load"
        self._longest_allowed: dict[str, float] = {}
        self._took: dict[str, float] = {}
        self._unreachable: set[str] = set()
        if config.option.maxworkerrestart is None and not config.option.numprocesses:
            config.option.maxworkerrestart = _RESTARTS_FOR_EACH_WORKER * internals.worker_count(config)
        config.pluginmanager.register(Machines(config, context), "archeval-machines")

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        if cache := getattr(self._config, "cache", None):
            self._took = cache.get(_DURATIONS, {})

    def pytest_xdist_setupnodes(self) -> None:
        reason = "the run cannot go on without the lost worker: continue it with --archeval-resume"
        internals.guard_replacement(self._config, self._try_replacing, reason)

    def pytest_configure_node(self, node: Any) -> None:
        channel = node.gateway.newchannel()
        channel.setcallback(self._note_items)
        node.workerinput.update(archeval_items=channel, archeval_scheduled=self._scheduling)

    def pytest_xdist_make_scheduler(self, log: Any) -> internals.OneAtATime | None:
        return internals.OneAtATime(self._config, log, LongestFirst(self._describe)) if self._scheduling else None

    def pytest_handlecrashitem(self, report: pytest.TestReport) -> None:
        """A lost worker is an error, like every fault that is not the agent's."""
        report.when = "setup"

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "setup" and report.passed:
            self._took[report.nodeid] = report.duration

    def pytest_sessionfinish(self) -> None:
        if cache := getattr(self._config, "cache", None):
            cache.set(_DURATIONS, self._took)

    def _note_items(self, items: Mapping[str, tuple[str, float]]) -> None:
        """The controller reads no card, so a worker tells it each item's trial and how long that may take."""
        for nodeid, (key, seconds) in items.items():
            if nodeid not in self._keys:
                self._keys[nodeid], self._longest_allowed[nodeid] = TrialKey.model_validate_json(key), seconds

    def _describe(self, nodeid: str) -> tuple[str, float]:
        """The item's challenge, and what it took last time, else the most that its card allows."""
        return self._keys[nodeid].challenge, self._took.get(nodeid, self._longest_allowed[nodeid])

    def _try_replacing(self, spec: Any, replace: Callable[[], object]) -> bool:
        if str(spec) in self._unreachable:
            return False
        try:
            replace()
        except (*UNREACHABLE, pytest.UsageError):
            self._unreachable.add(str(spec))
            log.warning("%s cannot be reached: its worker is not replaced", spec.ssh or spec.socket)
            return False
        return True
