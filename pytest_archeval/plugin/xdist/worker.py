"""An xdist worker's part: run each item as it arrives and, on another machine, send its trial to the controller."""

from collections.abc import Generator
from typing import Any

import pytest

from ...schema.result import Plan, Result
from ..context import CHALLENGE, KEY, Context
from ..internals import tear_down_session
from .internals import serve_items
from .transfer import send_trial


def register_worker(config: pytest.Config, context: Context) -> None:
    given = config.workerinput  # type: ignore[attr-defined]
    register = config.pluginmanager.register
    register(Worker(context, given["archeval_items"], given["archeval_scheduled"]), "archeval-worker")
    if "archeval_trials" in given:
        register(Remote(context, given["archeval_scored"], given["archeval_trials"]), "archeval-remote")


class Worker:
    def __init__(self, context: Context, channel: Any, scheduled: bool) -> None:
        self._budget, self._channel, self._scheduled = context.options.trial_budget, channel, scheduled

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        items = {item.nodeid: (item.stash[KEY].model_dump_json(), self._longest(item)) for item in session.items}
        self._channel.send(items)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if not self._scheduled:
            return None
        last: pytest.Item | None = None

        def run(item: pytest.Item) -> None:
            nonlocal last
            last = item
            # With the session as the next item, just its fixtures are kept.
            session.ihook.pytest_runtest_protocol(item=item, nextitem=session)

        serve_items(session, run)
        ending = pytest.CallInfo.from_call(lambda: tear_down_session(session), "teardown")
        if last and ending.excinfo:
            last.ihook.pytest_runtest_logreport(report=pytest.TestReport.from_item_and_call(last, ending))
        return True

    def _longest(self, item: pytest.Item) -> float:
        """The seconds that its trial may take."""
        card, budget = item.stash[CHALLENGE].card, self._budget
        verdicts = card.limits.submissions if item.stash[KEY].setting.rules.feedback else 1
        return 60 * (budget.minutes or card.minutes(budget.tier)) + verdicts * card.limits.cpu_seconds


class Remote:
    """For a worker whose run directory is a temporary one, which starts with the results that a resumed run keeps."""

    def __init__(self, context: Context, scored: list[str], channel: Any) -> None:
        self._run, self._channel = context.runner.run, channel
        results = [Result.model_validate_json(result) for result in scored]
        self._scored = {result.id for result in results}
        self._run.save_plan(Plan(trials=[*results]))
        for result in results:
            self._run.trial(result).save(result)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        key = item.stash[KEY]
        try:
            return (yield)
        finally:
            if key.id not in self._scored:
                send_trial(self._channel, key, self._run)
