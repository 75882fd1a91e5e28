"""How far a trial got, and what held it back, in words."""

from collections.abc import Iterator
from enum import StrEnum

from ..analysis.outcomes import agent_error, fails_holdout, limit_reached, suspicious
from ..analysis.runs import AssessedTrial
from ..schema.result import Result
from ..schema.verdict import Outcome
from .text import number, one_line

_OUTCOMES = {
    Outcome.VALIDATION_REJECT: "the design broke a rule",
    Outcome.BUILD_FAIL: "the design did not build",
    Outcome.SIM_TIMEOUT: "the simulation ran out of time",
    Outcome.SIM_CRASH: "the simulation crashed",
    Outcome.NO_SUBMISSION: "there is no design",
    Outcome.ERROR: "a fault that is not the agent's left it without a score",
    Outcome.SKIPPED: "it was skipped",
    Outcome.RUNNING: "it has not ended",
}
MAX_CAUSE = 240


class Category(StrEnum):
    """From best to worst."""

    BEST = "at the best known"
    GAIN = "some gain"
    NO_GAIN = "no gain"
    FAILS_HOLDOUT = "invalid on the hold-out"
    INVALID = "no valid design"
    UNSCORED = "not scored"


def category(result: Result) -> Category:
    if not result.outcome.valid:
        return Category.INVALID if result.outcome.scored else Category.UNSCORED
    if fails_holdout(result):
        return Category.FAILS_HOLDOUT
    attained = result.attainment
    if attained is None:
        return Category.GAIN if (result.score or 0) > 1 else Category.NO_GAIN
    return Category.BEST if attained >= 1 else Category.GAIN if attained > 0 else Category.NO_GAIN


def why(trial: AssessedTrial) -> str:
    """Empty if the record shows nothing amiss."""
    return " ".join(f"{reason.rstrip('.')}." for reason in _reasons(trial))


def _reasons(trial: AssessedTrial) -> Iterator[str]:
    result, holdout = trial.result, trial.result.holdout
    if not result.outcome.valid:
        failure = _failure(result.outcome, result.detail)
        yield failure[0].upper() + failure[1:]
    elif holdout and not holdout.outcome.valid:
        yield f"On the hold-out, {_failure(holdout.outcome, holdout.detail)}"
    elif result.score and result.score <= 1:
        yield f"On the scored workloads it {'is worse than' if result.score < 1 else 'only equals'} the baseline"
    elif holdout and holdout.score and holdout.score <= 1:
        yield f"The gain is lost on the hold-out, where the score is {number(holdout.score)}"
    if result.starter_as_final:
        yield "It is the starter design, unchanged"
    if suspicious(result):
        yield "The score is far above the best known design's: check it for a shortcut"
    if limit := limit_reached(result):
        yield f"The limit on {limit} cut the trial short"
    if error := agent_error(result):
        yield f"The agent failed with {one_line(error, MAX_CAUSE)}"
    used, budget = len(trial.anytime.best_so_far) if trial.anytime else 0, result.submission_budget or 0
    if 0 < used < budget and category(result) is not Category.BEST:
        yield f"It used {used} of its {budget} valid submissions"


def _failure(outcome: Outcome, detail: str) -> str:
    return f"{_OUTCOMES[outcome]} ({outcome})" + (f": {one_line(detail, MAX_CAUSE)}" if detail else "")
