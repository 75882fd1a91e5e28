"""Run items: the one place where faults become pytest errors, and where every item gets a stored result."""

from collections.abc import Generator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import pytest

from ..reporters.text import plain
from ..schema.errors import Fault, Unavailable
from ..schema.result import Result
from ..schema.verdict import Outcome
from ..store.redaction import Redactor
from .context import CHALLENGE, KEY, RESULT, Context
from .internals import skip_at_item

MADE_AHEAD = pytest.StashKey[Future[Result]]()
"""The trial of an item that a thread has made already, so that the item only reports it."""
_STORED = pytest.StashKey[bool]()
_PROPERTIES = ("outcome", "score", "reward", "attainment", "reference_score")


class Execution:
    def __init__(self, context: Context) -> None:
        self._runner = context.runner

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        """Install the simulator before pytest-timeout starts the item's timer. The item will meet any fault again."""
        if MADE_AHEAD not in item.stash:
            with suppress(Fault, OSError):
                _ = self._runner.verifiers.verifier(item.stash[CHALLENGE]).simulator.complete
        try:
            return (yield)
        finally:
            # A result can be large, and pytest keeps every item.
            with suppress(KeyError):
                del item.stash[RESULT]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        try:
            self._begin(item)
            return (yield)
        except Unavailable as missing:
            ending = skip_at_item(str(missing))
        except Fault as fault:
            ending = pytest.fail.Exception(plain(Redactor().text(str(fault))), pytrace=False)
        raise ending

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        if call.when != "setup":
            return (yield)
        result = self._unscored(item, call.excinfo.value) if call.excinfo else item.stash[RESULT]
        figures = result.model_dump(mode="json", include=set(_PROPERTIES))
        others = [pair for pair in item.user_properties if pair[0] not in _PROPERTIES]
        known = [name for name in _PROPERTIES if name == "score" or figures[name] is not None]
        item.user_properties[:] = [*others, *((name, figures[name]) for name in known)]
        if call.excinfo and (reason := self._runner.control.stopped):
            item.session.shouldfail = f"the run has stopped, and can be resumed: {reason}"
        report = yield
        report.duration = max(report.duration, result.seconds or 0)
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        if report.when != "call" or not report.passed:
            return None
        return "passed", ".", f"PASSED {_describe(dict(report.user_properties))}"

    def _begin(self, item: pytest.Item) -> None:
        """Also when a plugin runs an item again: a scored trial is then kept, and an error gets another attempt."""
        item.stash[_STORED] = True
        if made := item.stash.get(MADE_AHEAD, None):
            del item.stash[MADE_AHEAD]
            item.stash[RESULT] = made.result()
        elif kept := self._runner.begin(item.stash[KEY]):
            item.stash[RESULT] = kept
        else:
            item.stash[_STORED] = False

    def _unscored(self, item: pytest.Item, error: BaseException) -> Result:
        key, skipped = item.stash[KEY], isinstance(error, pytest.skip.Exception)
        if item.stash.get(_STORED, False) or RESULT in item.stash:
            return Result.unscored(key, Outcome.SKIPPED if skipped else Outcome.ERROR, str(error))
        return self._runner.store_unscored(key, item.stash[CHALLENGE], error, skipped)


def _describe(figures: Mapping[str, Any]) -> str:
    """A valid design's figures, for its line of `pytest -v`."""
    if figures["score"] is None:
        return f"reward {figures['reward']:.3f}"
    words = f"{figures['score']:.3f}"
    if "attainment" in figures:
        words += f", attainment {figures['attainment']:.2f}"
    # A design that fails the hold-out attains 0 even where there is no reference.
    if "attainment" in figures and "reference_score" in figures:
        words += f" (reference {figures['reference_score']:.3f})"
    return words
