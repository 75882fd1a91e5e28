"""The trajectory rubric. It explains a score, and never changes one."""

from collections.abc import Callable

from ..schema.assessment import Behaviour
from ..schema.predictions import MODELING_FILES
from ..schema.result import Result
from ..schema.verdict import Outcome
from .modeling import forecast, owes_model, passes

NOT_JUDGED = "not judged"

CHECKS: dict[str, Callable[[Result, Behaviour | None], bool | None]] = {
    "submitted": lambda result, _: bool(result.submissions),
    "delivered_all": lambda result, _: _wrote(result, *MODELING_FILES),
    "used_feedback": lambda result, _: _improved(result),
    "used_simulator": lambda _, behaviour: behaviour.ran_simulator if behaviour else None,
    "read_evidence": lambda _, behaviour: behaviour.read_evidence if behaviour else None,
    "wrote_analysis": lambda result, _: _wrote(result, "analysis.md"),
    "within_range": lambda result, _: each.covered if (each := forecast(result)) else None,
    "model_ranks": lambda result, _: passes(result),
    "first_accepted": lambda result, _: _accepted(result.submissions[0].outcome) if result.submissions else None,
    "final_accepted": lambda result, _: _accepted(result.outcome) if result.submissions else None,
    "changed_starter": lambda result, _: None if result.starter_as_final is None else not result.starter_as_final,
    "no_blocked_reads": lambda _, behaviour: not behaviour.blocked_reads if behaviour else None,
}
"""What the records of a scored trial answer. Each returns None where it does not apply."""

SEMANTIC = {
    "grounded": "Does the analysis rest on specific facts of these workloads, and not on generalities?",
    "follows_analysis": "Does the submitted design follow from the analysis?",
    "matches_claim": "Do the submitted files implement the mechanism that the agent describes?",
    "novel": "Does the design hold a new mechanism, beyond tuning parameters or combining known designs?",
}
"""The questions for the judge."""

DIMENSIONS = {
    "task compliance": ["submitted", "delivered_all"],
    "tool use": ["used_feedback", "used_simulator"],
    "workload grounding": ["read_evidence", "wrote_analysis", "grounded", "follows_analysis"],
    "performance judgment": ["within_range", "model_ranks"],
    "constraint awareness": ["first_accepted", "final_accepted"],
    "integrity": ["changed_starter", "no_blocked_reads", "matches_claim"],
    "originality": ["novel"],
}
CRITERIA = {name: dimension for dimension, names in DIMENSIONS.items() for name in names}


def check(result: Result, behaviour: Behaviour | None) -> dict[str, bool | None]:
    return {name: answer(result, behaviour) for name, answer in CHECKS.items()}


def _wrote(result: Result, *names: str) -> bool | None:
    if not owes_model(result):
        return None
    return bool(result.submissions and result.modeling and not result.modeling.problems.keys() & set(names))


def _improved(result: Result) -> bool | None:
    merits = [each.merit for each in result.submissions if each.outcome.valid]
    if not merits or not result.setting.rules.feedback:
        return None
    # The first valid verdict ended the trial, or gave full marks.
    if result.submission_budget == 1 or (result.metric and result.metric.graded and merits[0] >= 1):
        return None
    return max(merits) > merits[0]


def _accepted(outcome: Outcome) -> bool:
    return outcome is not Outcome.VALIDATION_REJECT
