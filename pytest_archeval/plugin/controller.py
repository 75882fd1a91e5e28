"""The run as a whole: its plan, its progress, its reports and its gate. With xdist this is on the controller only."""

import os
import sys
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from typing import Any

import pytest

from ..engine.ending import Ending, load_own
from ..engine.forecast import forecast_cost
from ..engine.loading import Run
from ..engine.planning import Planner, agent_settings
from ..engine.progress import Progress
from ..reporters import junit, terminal
from ..reporters.publish import publish
from ..reporters.text import one_line
from ..schema.documents import abridge
from ..schema.errors import Fault
from ..schema.result import Plan, Shard, TrialKey
from .agent_fixtures import conftests_are_loaded, require_runnable
from .context import Context
from .internals import add_junit_property

_COMPLETE = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)


class Controller:
    def __init__(self, config: pytest.Config, context: Context) -> None:
        self._config, self._context = config, context
        self._run, self._options = context.runner.run, context.options
        self._planner = Planner(self._run, self._options)
        config.add_cleanup(self._planner.close)
        collecting = self._options.model_copy(update={"judge": None, "gate": [], "against": None})
        self._ending = Ending(collecting if config.option.collectonly else self._options, self._run.path)
        self._while_running = ExitStack()
        self._progress: Progress | None = None
        # With -v, -s or a person as the agent, the terminal is in use.
        busy = config.get_verbosity() > 0 or config.option.capture == "no" or "human" in self._options.agent
        self._terminal = os.fdopen(os.dup(1), "w") if sys.stdout.isatty() and not busy else None
        if self._terminal:
            config.add_cleanup(self._terminal.close)
        self._failed_phases: dict[str, str] = {}
        """By pytest's id: `collect`, `setup` or `teardown`, where that did not pass."""
        self._lines: list[str] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        """Refuse an unknown agent before workers start, unless a `conftest.py` that loads later may define it."""
        if conftests_are_loaded(self._config):
            require_runnable(self._config, self._context)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._failed_phases[report.nodeid] = "collect"

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self) -> None:
        if not (self._config.option.collectonly or self._stops):
            self._begin()

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["archeval_run"] = str(self._run.path)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self) -> None:
        if self._stops:
            pytest.exit("errors during collection", pytest.ExitCode.INTERRUPTED)
        self._begin()

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if not self._config.pluginmanager.has_plugin("archeval-threads"):
            self.note_start(self._context.keys[nodeid])

    def note_start(self, key: TrialKey) -> None:
        if self._progress:
            self._progress.start(key)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "setup":
            # An earlier attempt at an item that is run again no longer counts.
            self._failed_phases.pop(report.nodeid, None)
            if self._progress:
                self._progress.end(self._context.keys[report.nodeid])
        if report.when != "call" and not report.passed:
            self._failed_phases[report.nodeid] = report.when

    @pytest.hookimpl(wrapper=True)
    def pytest_report_teststatus(self) -> Generator[None, tuple[str, str, Any], tuple[str, str, Any]]:
        """The live table takes the place of pytest's dots."""
        category, letter, word = yield
        return (category, "", "") if self._terminal and self._progress else (category, letter, word)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        """A complete run is concluded before the JUnit file is written, and another once its workers have stopped."""
        self._while_running.close()
        self._progress = None
        complete = session.exitstatus in _COMPLETE
        if complete:
            self._conclude(session, complete)
        yield
        if not complete and self._planner.begun:
            self._conclude(session, complete)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._lines:
            terminalreporter.section("archeval")
            for line in "\n\n".join(self._lines).splitlines():
                terminalreporter.line(line)

    @property
    def _uncollected(self) -> list[str]:
        return [name for name, when in self._failed_phases.items() if when == "collect"]

    @property
    def _stops(self) -> bool:
        return bool(self._uncollected) and not self._config.option.continue_on_collection_errors

    def _begin(self) -> None:
        """An empty shard is stored too, so that a merge knows that it ran."""
        keys = list(self._context.keys.values())
        if self._planner.begun or not (keys or self._options.shard):
            return
        try:
            # Workers on other machines choose their own sandboxes.
            if self._config.option.numprocesses or not self._config.getoption("tx", None):
                self._say(f"sandbox: {self._context.runner.verifiers.sandboxes.description}")
            self._planner.add(keys, self._uncollected, self._shard())
        except Fault as fault:
            pytest.exit(str(fault), pytest.ExitCode.USAGE_ERROR)
        if forecast := forecast_cost(keys, self._options, self._run):
            self._say(forecast)
        self._while_running.enter_context(self._run.running())
        if "human" not in self._options.agent:
            self._progress = self._while_running.enter_context(Progress(self._run, len(keys), self._terminal))

    def _say(self, text: str) -> None:
        if reporter := self._config.pluginmanager.get_plugin("terminalreporter"):
            reporter.write_line(f"archeval: {text}")
            reporter.flush()
            reporter.showfspath = reporter.showfspath and not self._terminal

    def _shard(self) -> Shard | None:
        """With what decides the items that are dealt out, in words that do not depend on the machine."""
        options, option = self._options, self._config.option
        if not options.shard:
            return None
        agents = self._context.agents
        pairs = (f"{agent} {each}" for agent, info in agents for each in agent_settings(agent, info, options.setting))
        paths = sorted(argument.rstrip("/").rpartition("/")[2] for argument in self._config.args)
        filters = {
            "-k": option.keyword,
            "-m": option.markexpr,
            "--deselect": option.deselect,
            "--ignore": option.ignore,
        }
        words = [*paths, *(f"{flag} {value!r}" for flag, value in filters.items() if value), f"× {options.repeats}"]
        return options.shard.model_copy(update={"lineup": ", ".join(sorted(pairs)), "selection": " ".join(words)})

    def _conclude(self, session: pytest.Session, complete: bool) -> None:
        planned = self._planner.begun
        if not (planned or self._ending.gated):
            return
        try:
            run = load_own(self._run.path, self._planner) if planned else Run([], Plan())
            report = self._ending.report(run, list(self._faults(run)), complete)
            self._lines = [terminal.render(report)]
            if failure := self._ending.judge_failure:
                self._lines.append(f"warning: {one_line(failure, 500)}")
            for name, value in junit.properties(report):
                add_junit_property(self._config, f"archeval.{name}", value)
            if report.decision and complete:
                session.exitstatus = pytest.ExitCode.OK if report.decision.passed else pytest.ExitCode.TESTS_FAILED
            if planned:
                publish(report, self._run.path)
                self._lines.append(f"stored in {self._run.path}")
        except OSError as error:
            self._lines.append(f"cannot write the reports: {error}. Once it is mended, run `archeval report`")
            session.exitstatus = pytest.ExitCode.INTERNAL_ERROR
            return
        hook = self._config.hook.pytest_archeval_report
        if planned and hook.get_hookimpls():
            hook(directory=self._run.path, results=run.results, summary=report.summary)

    def _faults(self, run: Run) -> Iterator[str]:
        """What went wrong although no stored trial says so."""
        unscored = {result.id for result in run.brief_results if not result.outcome.scored}
        failed = [name for name, when in self._failed_phases.items() if when != "collect"]
        if names := [name for name in failed if self._context.keys[name].id not in unscored]:
            yield f"pytest reports an error or a skip for {abridge(names, 3)}"
