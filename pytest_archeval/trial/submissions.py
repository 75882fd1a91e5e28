"""A trial's submissions: their budget, their queue for the verifier, and which of them counts."""

import threading
import traceback
from collections import deque
from dataclasses import dataclass

from ..schema.errors import Fault, Refused, TrialOver
from ..schema.result import Submission, final_submission
from ..schema.verdict import Evaluation, Verdict
from ..verifier.design import Design
from ..verifier.verifier import Verifier
from .meter import Meter
from .monitor import Monitor
from .state import TrialState
from .workspace import Workspace


@dataclass(frozen=True)
class _Accepted:
    design: Design
    files: dict[str, bytes]
    """All that was frozen, as the agent wrote it. The stored copy has been redacted."""
    commit: str
    time: float


class Submissions:
    def __init__(self, workspace: Workspace, verifier: Verifier, monitor: Monitor, state: TrialState) -> None:
        self._workspace, self._verifier, self._monitor, self._state = workspace, verifier, monitor, state
        card, rules = verifier.card, workspace.setting.rules
        self._feedback = rules.feedback
        self._workloads = [f"workloads/{name}" for name in verifier.challenge.inputs("workloads")]
        self.budget = card.limits.submissions if rules.feedback else 1
        self.has_tools = rules.metered and bool(card.tools)
        self.meter = Meter(workspace, verifier, state, verdicts=self.budget + card.limits.attempts - 1)
        self._valid_left, self._attempts_left = self.budget, card.limits.attempts
        # With feedback the agent is shown the figures, so a rejection tells it nothing that it may not know.
        self._rejections_left = card.limits.attempts if rules.feedback else card.limits.rejections
        self._pending: deque[_Accepted] = deque()
        self._verdicts: list[Verdict] = []
        self.answered: list[Submission] = []
        self.final_files: dict[str, bytes] | None = None
        self.fault: Fault | None = None
        """Why a submission that was accepted has no verdict."""

    def submit(self) -> int:
        """Freeze the workspace's design and queue it. Waits while those ahead of it could use up a budget."""
        self._state.require_open()
        self._monitor.record_edits()
        snapshot = self._workspace.snapshot()
        files = {name: file.data for name, file in snapshot.files.items()}
        design = Design.among(files, self._verifier.card, snapshot.problems)
        with self._state.waiting(), self._state.changed:
            self._state.changed.wait_for(lambda: self._state.ending or self._has_room)
            self._state.require_open()
            number = self._submitted + 1
            commit = self._monitor.record_submission(number, snapshot)
            self._pending.append(_Accepted(design, files, commit, self._monitor.now))
            if len(self._pending) == 1:
                threading.Thread(target=self._work, daemon=True).start()
        return number

    def verdict(self, number: int, wait: bool) -> Verdict | None:
        if not 1 <= number <= self._submitted:
            raise Refused(f"there is no submission {number}")
        with self._state.waiting(), self._state.changed:
            self._state.changed.wait_for(lambda: not wait or self.fault or number <= len(self.answered))
        if self.fault:
            raise TrialOver("the trial is over: the harness failed")
        # A copy, because the agent can change the dictionaries of what it is given.
        return self._verdicts[number - 1].model_copy(deep=True) if number <= len(self.answered) else None

    def finish(self) -> None:
        """Wait for the verdicts and the tool that are still due."""
        self.meter.finish()
        with self._state.changed:
            self._state.changed.wait_for(lambda: self.fault or not self._pending)

    @property
    def final(self) -> Submission | None:
        return final_submission(self.answered)

    @property
    def _submitted(self) -> int:
        with self._state.changed:
            return len(self.answered) + len(self._pending)

    @property
    def _has_room(self) -> bool:
        """Whether one more submission stays within every cap, however the pending ones turn out."""
        return len(self._pending) < min(self._valid_left, self._attempts_left, self._rejections_left)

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
        accepted = self._pending[0]
        with self.meter.turn:
            evaluation = self._verifier.verify(accepted.design)
            self.meter.note_verdict(accepted.design.files, evaluation)
        verdict = evaluation.verdict(self._feedback, self._workloads)
        self._monitor.record_verdict(number, accepted.commit, evaluation, verdict)
        # Each workload's figures are in the events, and would make the result too large to summarise thousands.
        submission = Submission(
            **verdict.model_dump(exclude={"workloads"}),
            number=number,
            commit=accepted.commit,
            submitted=accepted.time,
            answered=self._monitor.now,
        )
        with self._state.changed:
            self._pending.popleft()
            self._verdicts.append(verdict)
            self.answered.append(submission)
            if self.final is submission:
                self.final_files = accepted.files
            self._spend(evaluation)
            self._state.changed.notify_all()
            return bool(self._pending)

    def _spend(self, evaluation: Evaluation) -> None:
        """Count a verdict, and end the trial if it was the last of its kind."""
        if evaluation.outcome.valid:
            self._valid_left -= 1
        else:
            self._attempts_left -= 1
        if evaluation.measured_rejection:
            self._rejections_left -= 1
        if not self._valid_left:
            self._state.end("the submissions are used up" if self._feedback else "a design was valid")
        elif not self._attempts_left:
            self._state.end("the failed attempts are used up")
        elif not self._rejections_left:
            self._state.end("the rejections by measured constraints are used up")
