"""The verifier of one challenge: fingerprint, baseline, verdicts and their cache."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from ..sandbox.cache import cache_root, digest, lock, locked_property, write_atomically
from ..sandbox.runtime import runtime_files
from ..sandbox.trees import cached_copy, list_files, tree_digest, without
from ..schema.challenge import GENERATOR, Challenge
from ..schema.errors import BadInput
from ..schema.verdict import Evaluation, Outcome
from . import fingerprint
from .design import Design, Invalid
from .evaluator import Evaluator
from .records import BaselineRecord, load_record
from .scoring import failed_evaluation, scored_evaluation
from .simulator import Simulator
from .visibility import Visibility

Split = Literal["workloads", "holdout"]
CPU_FACTORS: dict[Split, int] = {"workloads": 1, "holdout": 2}
"""CPU time varies from run to run. A design that just kept the limit must not lose everything on the hold-out."""


class Verifier:
    """All methods may be called from several threads."""

    def __init__(self, challenge: Challenge, simulator: Simulator, measurements: Path | None = None) -> None:
        """With a directory for `measurements`, it trusts no earlier measurement: neither cached nor recorded."""
        self._measurements = measurements or cache_root() / "measurements"
        self.trusts_record = measurements is None
        self.challenge = challenge
        self.card = card = challenge.card
        self.simulator = simulator
        self.baseline_design = Design.read(challenge.baseline, card)
        self.reference = Design.read(challenge.directory / "reference", card)
        self.probes = {
            name: Design.read(challenge.directory / "probes" / name, card) for name in challenge.inputs("probes")
        }
        """Hidden designs, from poor to good, on which an agent's performance model is tried."""
        self._baselines: dict[Split, Evaluation] = {}
        files = without(list_files(challenge.directory), "baseline", "reference", GENERATOR)
        self.tree = cached_copy("challenge", without(files, "probes"))
        """The challenge as it was when it was fingerprinted."""
        self.evaluator = Evaluator(card, simulator, self.tree)
        self._inputs = {split: challenge.inputs(split) for split in ("workloads", "holdout")}
        self._own_parts = fingerprint.challenge_parts(card, files, self.baseline_design)
        self.definition = digest(fingerprint.definition(card, files, self.baseline_design), simulator.definition)
        """Identifies what is measured. It is the same on every machine, and after a change of wording."""

    @locked_property
    def parts(self) -> dict[str, str]:
        """Of the fingerprint. A simulator that the user built is known by its source and by what it measures."""
        parts = self._own_parts | self.simulator.parts
        if self.simulator.system:
            measured = [self.baseline(split).workloads for split in self.splits]
            parts["measurements"] = digest(json.dumps(measured, sort_keys=True))
        return parts

    @locked_property
    def _cache_version(self) -> str:
        """Unlike `definition`, it covers the very bytes that run on this machine."""
        return digest(self.definition, self.simulator.identity, tree_digest(runtime_files()))

    @locked_property
    def visibility(self) -> Visibility:
        return Visibility(self.card, self.tree, self.simulator)

    def verify(self, design: Design, split: Split = "workloads", cached: bool = True) -> Evaluation:
        """Score a design. A fault of ours is raised, never returned."""
        return self._scored(design, split, cached, exempt=False)

    def verify_baseline(self) -> Evaluation:
        """Measure the baseline afresh, and score it against its cached measurement."""
        return self._scored(self.baseline_design, "workloads", cached=False, exempt=bool(self.card.exempt))

    def baseline(self, split: Split = "workloads") -> Evaluation:
        """A card without a baseline has its reference measured here, as proof that the evaluator can be passed."""
        if split not in self._baselines:
            measured = self._measure(self.baseline_design, split, True, bool(self.card.exempt))
            if not (measured.outcome.valid or self.card.unsolved):
                cause = f"{measured.outcome}: {measured.detail}\n{measured.log}".strip()
                name = "baseline" if self.card.baseline else "reference"
                raise BadInput(f"{self.challenge.baseline}: the {name} is not valid on {split}/: {cause}")
            self._baselines[split] = measured
        return self._baselines[split]

    @property
    def has_holdout(self) -> bool:
        return bool(self._inputs["holdout"])

    @property
    def splits(self) -> list[Split]:
        return ["workloads", "holdout"] if self.has_holdout else ["workloads"]

    @locked_property
    def record(self) -> BaselineRecord | None:
        """The recorded baseline, if it is of this challenge and reference, and this machine measures the same."""
        record = load_record(self.challenge)
        if not record or (record.fingerprint, record.reference) != (self.definition, self.reference.digest):
            return None
        return record if record.workloads == self.baseline().workloads else None

    @locked_property
    def reference_scores(self) -> dict[Split, float | None]:
        """None on a card without scores, and where the reference is missing or invalid."""
        if self.card.metric.graded:
            return {}
        record = self.record if self.trusts_record else None
        if record and (record.reference_holdout_score or not self.has_holdout):
            return {"workloads": record.reference_score, "holdout": record.reference_holdout_score}
        return {split: self.verify(self.reference, split).score for split in self.splits}

    def close(self) -> None:
        self.evaluator.close()

    def _scored(self, design: Design, split: Split, cached: bool, exempt: bool) -> Evaluation:
        baseline = self.baseline(split)
        measured = self._measure(design, split, cached, exempt)
        try:
            return scored_evaluation(self.card, measured, baseline.workloads) if measured.outcome.valid else measured
        except Invalid as failure:
            return failed_evaluation(self.card, failure)

    def _measure(self, design: Design, split: Split, cached: bool, exempt: bool) -> Evaluation:
        """A design whose simulation gave figures is measured once for each version of the challenge, by any worker."""
        try:
            design = design.canonical(self.card, exempt)
        except Invalid as failure:
            return failed_evaluation(self.card, failure)
        if not cached:
            return self._simulate(design, split, exempt)
        key = digest(split, design.digest, str((exempt, self.card.rewarded, bool(self.card.acceptance))))
        path = self._measurements / self._cache_version / f"{key}.json"
        if measured := _read_measurement(path):
            return measured
        with lock(f"measurement-{key[:3]}"):
            if measured := _read_measurement(path):
                return measured
            measured = self._simulate(design, split, exempt)
            rejected = measured.measured_rejection and measured.outcome is Outcome.VALIDATION_REJECT
            if measured.outcome.valid or rejected:
                write_atomically(path, measured.model_dump_json())
        return measured

    def _simulate(self, design: Design, split: Split, exempt: bool) -> Evaluation:
        inputs = [f"{split}/{name}" for name in self._inputs[split]]
        try:
            return self.evaluator.measure(design, inputs, exempt, CPU_FACTORS[split] * self.card.limits.cpu_seconds)
        except Invalid as failure:
            return failed_evaluation(self.card, failure)


def _read_measurement(path: Path) -> Evaluation | None:
    """One that is missing or damaged is made again."""
    with suppress(FileNotFoundError, ValidationError):
        return Evaluation.model_validate_json(path.read_bytes())
    return None
