"""A trial's submissions: their budget, their queue for the verifier, and which of them counts."""

import threading
import traceback
from dataclasses import dataclass

from ..schema.errors import Fault, Refused, TrialOver
from ..schema.result import Submission
from ..schema.verdict import Verdict
from ..verifier.design import Design
from ..verifier.verifier import Verifier
from .meter import Meter
from .monitor import Monitor
from .state import TrialState
from .workspace import Workspace


@dataclass(frozen=True)
class _Accepted:
    design: Design
    commit: str
    time: float


class Submissions:
    def __init__(self, workspace: Workspace, verifier: Verifier, monitor: Monitor, state: TrialState) -> None:
        self._workspace, self._verifier, self._monitor, self._state = workspace, verifier, monitor, state
        self._feedback = workspace.setting.rules.feedback
        self.budget = verifier.card.limits.submissions if self._feedback else 1
        self.answered: list[Submission] = []
        self._attempts = verifier.card.limits.attempts
        self.meter = Meter(workspace, verifier, state, verdicts=self.budget + self._attempts - 1)
        self._accepted: list[_Accepted] = []
        self._valid = 0
        self.fault: Fault | None = None
        """Why a submission that was accepted has no verdict."""

    def submit(self) -> int:
        """Freeze the workspace's design and queue it. Waits while those ahead of it could use up a budget."""
        self._state.require_open()
        self._monitor.record_edits()
        snapshot = self._workspace.snapshot()
        deliverables = self._verifier.card.deliverables
        design = Design(
            {name: file.data for name, file in snapshot.files.items() if name in deliverables}, snapshot.problems
        )
        with self._state.waiting(), self._state.changed:
            self._state.changed.wait_for(lambda: self._state.ending or self._pending < min(self._left))
            self._state.require_open()
            number = len(self._accepted) + 1
            commit = self._monitor.record_submission(number, snapshot)
            self._accepted.append(_Accepted(design, commit, self._monitor.now))
            if self._pending == 1:
                threading.Thread(target=self._work, daemon=True).start()
        return number

    def verdict(self, number: int, wait: bool) -> Verdict | None:
        if not 1 <= number <= len(self._accepted):
            raise Refused(f"there is no submission {number}")
        with self._state.waiting(), self._state.changed:
            self._state.changed.wait_for(lambda: not wait or self.fault or number <= len(self.answered))
        if self.fault:
            raise TrialOver("the trial is over: the harness failed")
        return Verdict.model_validate(self.answered[number - 1].model_dump()) if number <= len(self.answered) else None

    def finish(self) -> None:
        """Wait for the verdicts and the tool that are still due."""
        self.meter.finish()
        with self._state.changed:
            self._state.changed.wait_for(lambda: self.fault or not self._pending)

    @property
    def final(self) -> Submission | None:
        """The best valid submission, the earliest among equals; else the last."""
        valid = [submission for submission in self.answered if submission.outcome.valid]
        return max(valid or self.answered[-1:], key=lambda submission: submission.merit, default=None)

    def design(self, number: int) -> Design:
        return self._accepted[number - 1].design

    @property
    def _pending(self) -> int:
        return len(self._accepted) - len(self.answered)

    @property
    def _left(self) -> tuple[int, int]:
        return self.budget - self._valid, self._attempts - (len(self.answered) - self._valid)

    def _work(self) -> None:
        try:
            while self._answer_next():
                pass
        except Exception as error:  # noqa: BLE001 - a bug of ours must end the trial as an error, not leave it waiting
            self.fault = error if isinstance(error, Fault) else Fault(f"the verifier failed: {traceback.format_exc()}")
            self._state.fail(self.fault)

    def _answer_next(self) -> bool:
        """Returns whether another submission is waiting."""
        number = len(self.answered) + 1
        accepted = self._accepted[number - 1]
        with self.meter.turn:
            evaluation = self._verifier.verify(accepted.design)
            self.meter.note_verdict(accepted.design.files, evaluation)
        verdict = evaluation.verdict(self._feedback)
        self._monitor.record_verdict(number, accepted.commit, evaluation, verdict)
        times = {"submitted": accepted.time, "answered": self._monitor.now}
        with self._state.changed:
            self.answered.append(Submission(**dict(verdict), **times, number=number, commit=accepted.commit))
            self._valid += verdict.outcome.valid
            if not self._left[0]:
                self._state.end("the submissions are used up" if self._feedback else "a design was valid")
            elif not self._left[1]:
                self._state.end("the failed attempts are used up")
            self._state.changed.notify_all()
            return self._pending > 0
