"""Run items: the one place where faults become pytest errors, and where every item gets a stored result."""

import json
from collections.abc import Generator
from contextlib import suppress
from functools import cached_property

import pytest

from ..reporters.text import plain
from ..sandbox.cache import digest
from ..schema.errors import Fault, Unavailable
from ..schema.result import Result
from ..schema.verdict import Outcome
from ..store.redaction import Redactor
from ..trial.prompt import fingerprint_parts
from .state import CHALLENGE, RESULT, State

_KEPT = pytest.StashKey[bool]()


class Execution:
    def __init__(self, state: State) -> None:
        self._state = state

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        """Install the simulator before pytest-timeout starts the item's timer. The item will meet any fault again."""
        assert item.parent
        with suppress(Fault, OSError):
            _ = self._state.verifiers.verifier(item.parent.stash[CHALLENGE]).simulator.complete
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        try:
            self._begin(item)
            return (yield)
        except Unavailable as missing:
            ending: BaseException = pytest.skip.Exception(str(missing), _use_item_location=True)
        except Fault as fault:
            ending = pytest.fail.Exception(plain(Redactor().text(str(fault))), pytrace=False)
        raise ending

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        if call.when == "setup":
            result = item.stash.get(RESULT, None) if call.excinfo is None else self._unscored(item, call.excinfo.value)
            if result:
                item.user_properties += [("outcome", result.outcome.value), ("score", result.score)]
                item.user_properties += [("reward", result.reward)] if result.reward is not None else []
        return (yield)

    def _begin(self, item: pytest.Item) -> None:
        assert item.parent
        state, key = self._state, self._state.key(item.nodeid)
        stored = state.run.trial(key).load(key) if state.choices.resume else None
        if stored and stored.outcome.scored:
            item.stash[_KEPT] = True
            item.stash[RESULT] = stored
        else:
            state.run.begin(key)
        known = self._fingerprints.get(key.challenge)
        if known and known != digest(
            json.dumps(fingerprint_parts(state.verifiers.verifier(item.parent.stash[CHALLENGE])), sort_keys=True)
        ):
            item.session.shouldfail = message = f"{key.challenge} has changed since this run scored it: start a new run"
            raise Fault(message)

    @cached_property
    def _fingerprints(self) -> dict[str, str]:
        """Of the challenges that a resumed run has scored. A new trial must not be scored on another version."""
        run = self._state.run
        results = (run.trial(key).load(key) for key in run.load_plan().trials) if self._state.choices.resume else ()
        return {result.challenge: result.fingerprint for result in results if result.fingerprint}

    def _unscored(self, item: pytest.Item, error: BaseException) -> Result:
        assert item.parent
        key, card = self._state.key(item.nodeid), item.parent.stash[CHALLENGE].card
        outcome = Outcome.SKIPPED if isinstance(error, pytest.skip.Exception) else Outcome.ERROR
        result = Result.unscored(key, outcome, str(error) or type(error).__name__)
        result = result.model_copy(update={"domain": card.domain, "adapter": card.adapter})
        if _KEPT not in item.stash:
            # If even this cannot be written, the trial counts as an error that did not finish.
            with suppress(OSError):
                self._state.run.trial(key).save(result)
        return result

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        if report.when == "call" and report.passed:
            figures = dict(report.user_properties)
            if score := figures.get("score"):
                return "passed", ".", f"PASSED {score:.3f}"
            if "reward" in figures:
                return "passed", ".", f"PASSED reward {figures['reward']:.3f}"
        return None
