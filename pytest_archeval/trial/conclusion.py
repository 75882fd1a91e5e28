"""The result of a trial: the submission that counts, and what is measured once the agent has gone."""

import json

from ..sandbox.cache import digest
from ..schema.result import Result, TrialKey
from ..schema.setting import Setting
from ..schema.verdict import Outcome, Verdict
from ..store.directories import TrialDirectory
from ..verifier.identity import is_starter
from ..verifier.verifier import Verifier
from .model_grading import check_probes, grade_model
from .prompt import fingerprint_parts
from .state import TrialState
from .submissions import Submissions


def prepare_conclusion(verifier: Verifier, setting: Setting) -> None:
    """Before the agent starts: find what is wrong with the challenge while that costs nothing. Raises BadInput."""
    check_probes(verifier, setting)


def conclude(
    key: TrialKey, verifier: Verifier, submissions: Submissions, state: TrialState, directory: TrialDirectory
) -> Result:
    card, policy, final = verifier.card, verifier.visibility.policy, submissions.final
    verdict = final or Verdict(outcome=Outcome.NO_SUBMISSION, detail=f"nothing was submitted: {state.ending}")
    number = final.number if final else None
    design = submissions.final_design
    held_out = verifier.verify(design, "holdout") if design and verdict.outcome.valid and verifier.has_holdout else None
    parts = fingerprint_parts(verifier)
    return Result(
        **dict(key),
        **verdict.model_dump(include=set(Verdict.model_fields)),
        submissions=submissions.answered,
        submission_budget=submissions.budget,
        ledger=submissions.meter.ledger,
        final=number,
        starter_as_final=is_starter(design, verifier) if design else None,
        holdout=held_out.verdict(feedback=False) if held_out else None,
        modeling=grade_model(verifier, key.setting, submissions.final_files, key.seed),
        fingerprint=digest(json.dumps(parts, sort_keys=True)),
        fingerprint_parts=parts,
        baseline_metrics=verifier.baseline().metrics if card.baseline else {},
        reference_score=verifier.reference_scores.get("workloads"),
        reference_holdout_score=verifier.reference_scores.get("holdout"),
        search_score=verifier.record.search_score if verifier.record else None,
        domain=card.domain,
        adapter=card.adapter,
        metric=card.metric,
        deliverables=card.deliverables,
        runs=policy.runs,
        builds=policy.builds,
        usage=state.usage,
        ending=state.ending,
    )
