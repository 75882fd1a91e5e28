"""The run as a whole: its directory, its plan, its reports and its gate. With xdist this is on the controller only."""

from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import Any

import pytest
from filelock import FileLock, Timeout

from ..agents.llm import check_model
from ..analysis.gates import decide
from ..analysis.runs import missing_shards
from ..engine.judging import judge_all
from ..engine.loading import Run, load_run
from ..reporters import junit, terminal
from ..reporters.publish import publish
from ..reporters.tables import Report
from ..reporters.text import one_line
from ..schema.documents import abridge
from ..schema.errors import BadInput
from ..schema.result import Plan, Shard
from .lineup import require_known
from .shards import describe_selection
from .state import State

_COMPLETE = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)


class Controller:
    def __init__(self, config: pytest.Config, state: State) -> None:
        self._config, self._state, self._run, self._choices = config, state, state.run, state.choices
        self._lock = FileLock(self._run.path / ".lock")
        self._planned = False
        self._troubles: dict[str, str] = {}
        """What pytest could not collect, set up or tear down, by id."""
        self._lines: list[str] = []
        if self._choices.resume:
            self._check_resumable(self._run.load_plan())
        else:
            self._run.require_unused("choose another directory, or add --archeval-resume")
        self._earlier = self._load_earlier(self._choices.against) if self._choices.against else None
        if self._choices.judge and not config.option.collectonly:
            check_model(self._choices.judge)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        """Refuse an unknown agent before workers start, unless a `conftest.py` that loads later may define it."""
        paths = [Path(argument.partition("::")[0]) for argument in self._config.args]
        unread = {conftest.absolute() for path in paths for conftest in path.rglob("conftest.py")}
        loaded = {Path(name) for name, _ in self._config.pluginmanager.list_name_plugin()}
        if unread <= loaded:
            require_known(self._config, self._choices.agent)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._troubles[report.nodeid] = "collect"

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if not (self._config.option.collectonly or self._stops):
            self._begin(item.nodeid for item in session.items)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["archeval_run"] = str(self._run.path)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Iterable[str]) -> None:
        if self._stops:
            pytest.exit("errors during collection", pytest.ExitCode.INTERRUPTED)
        self._begin(ids)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when != "call" and not report.passed:
            self._troubles[report.nodeid] = report.when

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        """A complete run is concluded before the JUnit file is written, and another once its workers have stopped."""
        if complete := session.exitstatus in _COMPLETE:
            self._conclude(session, complete)
        yield
        if not complete and self._planned:
            self._conclude(session, complete)
        self._lock.release()

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._lines:
            terminalreporter.section("archeval")
            for line in "\n\n".join(self._lines).splitlines():
                terminalreporter.line(line)

    @property
    def _uncollected(self) -> list[str]:
        return [name for name, when in self._troubles.items() if when == "collect"]

    @property
    def _stops(self) -> bool:
        return bool(self._uncollected) and not self._config.option.continue_on_collection_errors

    def _check_resumable(self, plan: Plan) -> None:
        if plan.budget != self._choices.trial_budget:
            raise BadInput(f"the run in {self._run.path} had other limits ({plan.budget}): pass the same ones")
        if not self._choices.shard and any(missing_shards(plan.shards)):
            shard = f"{plan.shards[0].index}/{plan.shards[0].count}"
            raise BadInput(f"the run in {self._run.path} is a shard: pass --archeval-shard={shard} again")

    def _load_earlier(self, against: Path) -> Run:
        path = self._config.invocation_params.dir / against.expanduser()
        if path.resolve() == self._run.path.resolve():
            raise BadInput("--archeval-against names this run itself: name an earlier one")
        try:
            return load_run(path)
        except BadInput as error:
            raise BadInput(f"--archeval-against: {error}") from None

    def _begin(self, nodeids: Iterable[str]) -> None:
        """An empty shard is stored too, so that a merge knows that it ran."""
        if self._planned or not ((keys := [self._state.key(nodeid) for nodeid in nodeids]) or self._choices.shard):
            return
        try:
            self._run.path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(blocking=False)
            if self._run.plan.exists() and not self._choices.resume:
                raise Timeout(self._lock.lock_file)
            plan = self._run.load_plan() if self._choices.resume else Plan(budget=self._choices.trial_budget)
            trials, shards = list(dict.fromkeys(plan.trials + keys)), self._shards(plan.shards)
            collected = {key.challenge for key in keys}
            cards = {card for card in plan.uncollected if Path(card).parent.name not in collected}
            uncollected = sorted(cards.union(self._uncollected))
            self._run.save_plan(Plan(budget=plan.budget, trials=trials, shards=shards, uncollected=uncollected))
        except Timeout:
            pytest.exit(f"another pytest is using {self._run.path}", pytest.ExitCode.USAGE_ERROR)
        except OSError as error:
            pytest.exit(f"cannot write to {self._run.path}: {error.strerror}", pytest.ExitCode.USAGE_ERROR)
        self._planned = True

    def _shards(self, stored: list[Shard]) -> list[Shard]:
        """Resuming a part of a shard does not change what the shard is."""
        if not (shard := self._choices.shard):
            return stored
        lineup = ", ".join(sorted({f"{entry.agent} {entry.setting}" for entry in self._state.entries.values()}))
        if (shard.index, shard.count, lineup) in [(each.index, each.count, each.lineup) for each in stored]:
            return stored
        selection = describe_selection(self._config, self._choices.repeats)
        return [*stored, Shard(index=shard.index, count=shard.count, lineup=lineup, selection=selection)]

    def _conclude(self, session: pytest.Session, complete: bool) -> None:
        gated = bool(self._choices.gate or self._earlier) and not self._config.option.collectonly
        if not (self._planned or gated):
            return
        run = load_run(self._run.path) if self._planned else Run([], Plan())
        try:
            run, warning = judge_all(run, self._choices.judge) if self._choices.judge and complete else (run, None)
            summary = run.summary
            faults = list(self._faults(run, complete))
            decision = decide(run, summary, self._choices.gate, self._earlier, faults) if gated else None
            report = Report(run, summary, decision)
            self._lines = [terminal.render(report), *([f"warning: {one_line(warning, 500)}"] if warning else [])]
            junit.add_properties(self._config.pluginmanager.get_plugins(), report)
            if decision and complete:
                session.exitstatus = pytest.ExitCode.OK if decision.passed else pytest.ExitCode.TESTS_FAILED
            if self._planned:
                publish(report, self._run.path)
                self._lines.append(f"stored in {self._run.path}")
        except OSError as error:
            self._lines.append(f"cannot write the reports: {error}. Once it is mended, run `archeval report`")
            session.exitstatus = pytest.ExitCode.INTERNAL_ERROR
            return
        if self._planned and (hook := self._config.hook.pytest_archeval_report).get_hookimpls():
            hook(directory=self._run.path, results=run.results, summary=summary)

    def _faults(self, run: Run, complete: bool) -> Iterator[str]:
        """What went wrong although no stored trial says so."""
        if not complete:
            yield "the run was cut short"
        unscored = {result.id for result in run.brief_results if not result.outcome.scored}
        troubled = [name for name, when in self._troubles.items() if when != "collect"]
        if names := [name for name in troubled if self._state.key(name).id not in unscored]:
            yield f"pytest reports an error or a skip for {abridge(names, 3)}"
