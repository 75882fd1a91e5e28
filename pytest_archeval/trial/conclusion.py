"""The result of a trial: the submission that counts, and what is measured once the agent has gone."""

import json
from collections.abc import Mapping

from ..sandbox.cache import digest, repair
from ..schema.errors import BadInput
from ..schema.result import Result, TrialKey
from ..schema.setting import Setting
from ..schema.verdict import Outcome, Verdict
from ..verifier.design import Design
from ..verifier.equivalence import is_starter
from ..verifier.verifier import Verifier
from .model_grading import check_probes, grade_model
from .prompt import fingerprint_parts
from .state import TrialState
from .submissions import Submissions


def prepare_conclusion(verifier: Verifier, setting: Setting) -> None:
    """Before the agent starts, so that a broken hold-out or record costs nothing. Raises Fault."""
    repair([verifier.tree])
    for split in verifier.splits:
        verifier.baseline(split)
    check_probes(verifier, setting)
    _check_reference(verifier)
    _ = verifier.record  # It raises if the file is damaged.


def _check_reference(verifier: Verifier) -> None:
    """Attainment is measured on the hold-out where there is one, so the reference needs a score there."""
    scores = verifier.reference_scores
    if verifier.has_holdout and scores.get("workloads") and not scores.get("holdout"):
        failure = verifier.verify(verifier.reference, "holdout")
        directory = verifier.challenge.directory / "reference"
        raise BadInput(f"{directory}: the reference is not valid on holdout/: {failure.outcome}: {failure.detail}")


def conclude(key: TrialKey, verifier: Verifier, submissions: Submissions, state: TrialState) -> Result:
    final, rules = submissions.final, verifier.visibility.policy
    verdict = final or Verdict(outcome=Outcome.NO_SUBMISSION, detail=f"nothing was submitted: {state.ending}")
    course = {
        "submissions": submissions.answered,
        "submission_budget": submissions.budget,
        "ledger": submissions.meter.ledger,
        "final": final.number if final else None,
        "runs": rules.runs,
        "builds": rules.builds,
        "usage": state.usage,
        "ending": state.ending,
    }
    return assess(key, verifier, verdict, submissions.final_files).model_copy(update=course)


def assess(key: TrialKey, verifier: Verifier, verdict: Verdict, files: Mapping[str, bytes] | None) -> Result:
    """All of a result that follows from the final submission's files and verdict. An audit works it out again."""
    repair([verifier.tree])
    card, parts = verifier.card, fingerprint_parts(verifier)
    design = None if files is None else Design.among(files, card)
    held_out = None
    if design and verdict.outcome.valid and verifier.has_holdout:
        held_out = verifier.verify(design, "holdout").verdict(feedback=False)
    baseline = verifier.baseline().workloads if card.baseline else {}
    return Result(
        **key.model_dump(include=set(TrialKey.model_fields)),
        **verdict.model_dump(include=set(Verdict.model_fields)),
        starter_as_final=is_starter(design, verifier) if design else None,
        holdout=held_out,
        modeling=grade_model(verifier, key.setting, files, key.seed),
        fingerprint=digest(json.dumps(parts, sort_keys=True)),
        fingerprint_parts=parts,
        baseline_metrics=verifier.baseline().metrics if card.baseline else {},
        baseline_workloads={name: metrics[card.metric.name] for name, metrics in baseline.items()},
        reference_score=verifier.reference_scores.get("workloads"),
        reference_holdout_score=verifier.reference_scores.get("holdout"),
        search_score=verifier.record.search_score if verifier.record else None,
        domain=card.domain,
        adapter=card.adapter,
        metric=card.metric,
        deliverables=card.deliverables,
    )
