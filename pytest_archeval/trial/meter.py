"""Metered tools, and the ledger of what a trial spends on them and on verdicts."""

import threading
from collections.abc import Mapping
from typing import Any

from ..schema.card import VERIFIER
from ..schema.documents import suggest
from ..schema.errors import Refused
from ..schema.ledger import Ledger, LedgerStep
from ..schema.verdict import Evaluation, Record
from ..verifier.design import Design, Invalid
from ..verifier.verifier import Verifier
from .state import TrialState
from .workspace import Workspace

MAX_OUTPUT = 16 * 1024
_LIMITS = {"cpu": "CPU time", "wall": "wall-clock time", "memory": "memory"}


class ToolRun(Record):
    """The answer to one call of a metered tool."""

    exit_code: int
    calls_left: int | None
    """Null if there is no cap."""
    output: str


class Meter:
    """Tools and verdicts take turns, so that a cap holds under concurrent calls and the ledger has one order."""

    def __init__(self, workspace: Workspace, verifier: Verifier, state: TrialState, verdicts: int) -> None:
        self._workspace, self._verifier, self._state = workspace, verifier, state
        self._card = card = verifier.card
        self._tools = card.caps(state.budget.tier) if workspace.setting.rules.metered else {}
        self._caps = self._tools | {VERIFIER: verdicts}
        self.turn = threading.Lock()
        """Held for the work of a tool or of the verifier."""
        self._steps: list[LedgerStep] = []
        self._seen = {name: file.data for name, file in workspace.starter.items()}
        self._depth = 0
        """The place in the card's layers of the one that the last step exercised."""
        self._best_merit: float | None = None
        self._best_reward = 0.0 if card.rewarded else None

    def run(self, name: str) -> ToolRun:
        """Raises Refused, which costs nothing, or TrialOver."""
        if not self._tools:
            raise Refused(f"there is no metered tool in this {'setting' if self._card.tools else 'challenge'}")
        if name not in self._tools:
            raise Refused(f"there is no metered tool `{name:.40}`: {suggest(name[:40], self._tools)}")
        tool, cap = self._card.tools[name], self._tools[name]
        self._state.require_open()
        wanted = [*self._card.deliverables, *tool.files]
        snapshot = self._workspace.sandbox.read(wanted, file_limit=self._card.limits.deliverable_kb * 1024)
        if snapshot.problems:
            path, problem = next(iter(snapshot.problems.items()))
            raise Refused(f"{name} needs {path}, which {problem}")
        files = {path: file.data for path, file in snapshot.files.items()}
        try:
            design = Design(files).canonical(self._card)
        except Invalid as failure:
            raise Refused(f"{name} was not run: {failure.detail}") from None
        with self._state.waiting(), self.turn:
            self._state.require_open()
            used = sum(step.tool == name for step in self._steps)
            if used == cap:
                raise Refused(f"all {cap} calls of {name} are used up")
            done = self._verifier.evaluator.run_tool(tool, files | design.files)
            depth = list(self._card.layers).index(tool.layer) if tool.layer else 0
            self._note(name, files, depth, cpu_seconds=done.cpu_seconds, succeeded=done.exit_code == 0)
        output = done.output if len(done.output) <= MAX_OUTPUT else f"[...]\n{done.output[-MAX_OUTPUT:]}"
        if done.exceeded:
            output += f"\n[the tool was killed: it reached the limit on {_LIMITS[done.exceeded]}]"
        calls_left = None if cap is None else cap - used - 1
        return ToolRun(exit_code=done.exit_code, calls_left=calls_left, output=output)

    def note_verdict(self, files: Mapping[str, bytes], evaluation: Evaluation) -> None:
        """Call within the turn that gave the verdict."""
        valid = evaluation.outcome.valid
        improved = valid and (self._best_merit is None or evaluation.merit > self._best_merit)
        if improved:
            self._best_merit = evaluation.merit
        if self._best_reward is not None:
            self._best_reward = max(self._best_reward, evaluation.reward or 0)
        findings = {"succeeded": valid, "improved": improved, "accepted": bool(evaluation.accepted)}
        cpu_seconds = evaluation.cpu_seconds if valid else None
        last_layer = max(0, len(self._card.layers) - 1)
        self._note(VERIFIER, files, last_layer, cpu_seconds=cpu_seconds, **findings)

    def finish(self) -> None:
        """Wait for a tool that is still running."""
        with self.turn:
            pass

    @property
    def ledger(self) -> Ledger | None:
        """None for a card with no tool, reward or acceptance rule."""
        card = self._card
        if not (card.tools or card.acceptance):
            return None
        return Ledger(
            caps=self._caps,
            rewarded=card.rewarded,
            has_acceptance=bool(card.acceptance),
            paired_with=card.paired_with,
            steps=self._steps,
        )

    def _note(self, tool: str, files: Mapping[str, bytes], depth: int, **findings: Any) -> None:
        changed = sorted(name for name, data in files.items() if self._seen.get(name) != data)
        layers = [layer for layer, paths in self._card.layers.items() if set(paths) & set(changed)]
        cap = self._caps[tool]
        parts = sum(each is not None for each in self._caps.values())
        earlier_layers = list(self._card.layers)[: self._depth]
        step = LedgerStep(
            tool=tool,
            time=round(self._state.clock(), 3),
            cost=1 / (cap * parts) if cap else 0,
            changed=changed,
            layers=layers,
            rollback=any(layer in layers for layer in earlier_layers),
            best_reward=self._best_reward,
            **findings,
        )
        self._steps.append(step)
        self._seen.update(files)
        self._depth = depth
