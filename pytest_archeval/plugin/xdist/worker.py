"""An xdist worker's part: run each item as it arrives and, on another machine, send its trial to the controller."""

import time
from collections.abc import Generator
from typing import Any

import pytest

from ...schema.result import Plan, Result
from ..state import CHALLENGE, State
from .transfer import send_trial


class Scheduled:
    """For a worker of `LongestFirst`."""

    def __init__(self, state: State, allowances: Any) -> None:
        self._state, self._allowances = state, allowances

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """The controller reads no card, so a worker tells it how long each item may take."""
        self._allowances.send({item.nodeid: self._allowance(item) for item in session.items})

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        """In place of xdist's loop, which holds an item back until the worker has been given the next one too."""
        plugins = session.config.pluginmanager.get_plugins()
        xdist: Any = next(plugin for plugin in plugins if type(plugin).__name__ == "WorkerInteractor")
        item = None
        for command, arguments in xdist.channel:
            for xdist.item_index in arguments.get("indices", ()):
                item, start = session.items[xdist.item_index], time.perf_counter()
                # With the session as the next item, just its fixtures are kept.
                session.ihook.pytest_runtest_protocol(item=item, nextitem=session)
                took = time.perf_counter() - start
                xdist.sendevent("runtest_protocol_complete", item_index=xdist.item_index, duration=took)
            if command == "shutdown" or session.shouldfail or session.shouldstop:
                break
        ending = pytest.CallInfo.from_call(lambda: session._setupstate.teardown_exact(None), "teardown")
        if item and ending.excinfo:
            item.ihook.pytest_runtest_logreport(report=pytest.TestReport.from_item_and_call(item, ending))
        return True

    def _allowance(self, item: pytest.Item) -> float:
        assert item.parent
        card, choices = item.parent.stash[CHALLENGE].card, self._state.choices
        verdicts = card.limits.submissions if self._state.key(item.nodeid).setting.rules.feedback else 1
        return 60 * (choices.max_minutes or card.minutes(choices.budget)) + verdicts * card.limits.cpu_seconds


class Remote:
    """For a worker whose run directory is a temporary one, which starts with the results that a resumed run keeps."""

    def __init__(self, state: State, scored: list[str], trials: Any) -> None:
        self._state, self._trials = state, trials
        results = [Result.model_validate_json(result) for result in scored]
        self._scored = {result.id for result in results}
        state.run.save_plan(Plan(trials=[*results]))
        for result in results:
            state.run.trial(result).save(result)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        key = self._state.key(item.nodeid)
        try:
            return (yield)
        finally:
            if key.id not in self._scored:
                send_trial(self._trials, key, self._state.run)
