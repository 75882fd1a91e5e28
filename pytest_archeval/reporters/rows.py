"""Figures as the rows of tables: text by column heading. None where a group has no such figures."""

from collections.abc import Mapping

from ..analysis.modeling import forecast
from ..analysis.outcomes import Outcomes
from ..analysis.summary import Group, title
from ..schema.result import Result
from .text import NOTHING, number, percent

Row = Mapping[str, object]


def brief(part: Outcomes) -> str:
    """The geomean, with (valid/trials) unless all are valid, and ! if a score is suspicious."""
    if not part.valid:
        return "failed" if part.hard_failures else "error" if part.errors else "skipped"
    text = number(part.geomean, ".2f") if part.geomean else "valid"
    return text + f" ({part.valid}/{part.trials})" * (part.valid < part.trials) + " !" * bool(part.suspicious)


def who(player: Result | Group) -> Row:
    return {"agent": title(player), "setting": player.setting}


def outcomes(part: Outcomes) -> Row:
    return {
        "trials": part.trials,
        "valid": part.valid,
        "geomean": number(part.geomean),
        "median": number(part.median),
        "win rate": percent(part.win_rate),
        "hard failures": ", ".join(f"{count} {outcome}" for outcome, count in part.failures_by_outcome.items()) or 0,
        "errors": part.errors,
        "skipped": part.skipped,
        "coverage": percent(part.coverage if part.coverage == 1 else min(part.coverage, 0.99)),
        "tokens": number(part.tokens, ","),
        "cost": NOTHING if part.cost is None else f"${part.cost:.2f}",
    }


def leader(group: Group) -> Row:
    spans = dict.fromkeys(["geomean 95%", "win rate 95%"], NOTHING)
    if each := group.intervals:
        spans["geomean 95%"] = f"{number(each.geomean_low, '.2f')}–{number(each.geomean_high, '.2f')}"
        spans["win rate 95%"] = f"{percent(each.win_rate_low)}–{percent(each.win_rate_high)}"
    return {"rank": group.rank or NOTHING, **who(group), **outcomes(group), **spans}


def holdout(group: Group) -> Row | None:
    if not (each := group.holdout):
        return None
    return {
        "designs": each.designs,
        "invalid there": each.failures,
        "public": number(each.public),
        "private": number(each.private),
        "gap": number(each.gap, "+.3f"),
    }


def anytime(group: Group) -> Row | None:
    def until(submissions: float | None, seconds: float | None) -> str:
        return NOTHING if submissions is None else f"submission {submissions:g}, {seconds:.1f} s"

    if not (each := group.anytime):
        return None
    return {
        "AUC": number(each.auc),
        "÷ search": number(each.auc_over_search),
        "feasible": percent(each.feasible_rate),
        "first feasible": until(each.submissions_to_feasible, each.seconds_to_feasible),
        "first win": until(each.submissions_to_win, each.seconds_to_win),
    }


def behaviour(group: Group) -> Row | None:
    return {name.replace("_", " "): percent(value) for name, value in group.behaviour or ()}


def modeling(group: Group) -> Row | None:
    if not ((each := group.modeling) and each.funnel.scored):
        return None
    return {
        "median τ": number(each.median_tau, "+.2f"),
        "cross τ": number(each.cross_tau, "+.2f"),
        "pass rate": percent(each.pass_rate),
        "predictions": each.predictions,
        "median error": percent(each.median_relative_error),
        "in range": percent(each.range_coverage),
        "overestimates": percent(each.overestimate_rate),
        "wins lost": each.predicted_wins_lost,
    }


def funnel(group: Group) -> Row | None:
    if not (group.modeling and group.modeling.funnel.scored):
        return None
    return {name.replace("_", " "): count for name, count in group.modeling.funnel}


def closure(group: Group) -> Row | None:
    if not (each := group.closure):
        return None
    return {
        "trials": each.trials,
        "reward": number(each.mean_reward),
        "AUC": number(each.mean_auc),
        "pass rate": percent(each.pass_rate),
        "accepted": percent(each.acceptance_rate),
        "s to feasible": number(each.median_seconds_to_feasible, ".1f"),
        "s to accepted": number(each.median_seconds_to_threshold, ".1f"),
        "rollback precision": percent(each.rollback_precision),
        "hold-out gap": number(each.mean_public_private_gap, "+.3f"),
        "calls": ", ".join(f"{count} {tool}" for tool, count in each.calls.items()) or NOTHING,
    }


def evolution(group: Group) -> Row | None:
    if not (each := group.evolution):
        return None
    return {
        "first pass rate": percent(each.first_pass_rate),
        "final pass rate": percent(each.final_pass_rate),
        "iterations to converge": number(each.iterations_to_converge, "g"),
        "cached tokens": percent(each.cached_share),
    }


def tau(result: Result) -> Row:
    modeling, claim = result.modeling, forecast(result)
    return {
        "challenge": result.challenge + f" (repeat {result.repeat})" * (result.repeat > 1),
        "agent": title(result),
        "τ": number(modeling.tau if modeling else None, "+.2f"),
        "predicted": number(claim.predicted if claim else None, ".4g"),
        "measured": number(result.metrics.get(result.metric.name) if result.metric else None, ".4g"),
        "why no τ": (modeling and modeling.reason) or NOTHING,
        "files": "; ".join(map(" ".join, modeling.problems.items())) if modeling and modeling.problems else NOTHING,
    }


def lost(result: Result) -> Row:
    claim = forecast(result)
    assert claim
    return {"trial": result.id, "predicted score": number(claim.predicted_score), "score": number(claim.score)}
