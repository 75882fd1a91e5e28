"""Figures as the rows of tables: text by column heading. None where a group has no such figures."""

from collections.abc import Mapping
from typing import Any

from ..analysis.attainment import Subset
from ..analysis.closure import StageGap
from ..analysis.modeling import forecast
from ..analysis.outcomes import Intervals, Outcomes, fails_holdout
from ..analysis.runs import AssessedTrial
from ..analysis.summary import Group, title
from ..schema.documents import abridge
from ..schema.predictions import Modeling
from ..schema.result import AgentIdentity, Result
from .text import NOTHING, dollars, number, percent, quantity, standing

Row = Mapping[str, object]

BRIEF_MARKS = (
    "(2/3) means that two of three trials have a valid design. † marks a design that is invalid on the hold-out, "
    "and ! a score far above the best known. × is the score on a challenge that has no reference design."
)


def brief(part: Outcomes) -> str:
    """The attainment, or without a reference the geomean, with the marks that BRIEF_MARKS explains."""
    if not part.valid:
        return "failed" if part.hard_failures else "error" if part.errors else "running" if part.running else "skipped"
    text = f"×{number(part.geomean, '.2f')}" if part.attainment is None else attainment(part, ".2f")
    if part.valid < part.trials:
        text += f" ({part.valid}/{part.trials})"
    return text + " †" * bool(part.invalid_on_holdout) + " !" * bool(part.suspicious)


def attainment(part: Outcomes, style: str = ".3f") -> str:
    lower_bound = part.attainment is not None and part.coverage < 1
    return "≥" * lower_bound + number(part.attainment, style)


def who(player: Result | Group) -> Row:
    return {"agent": title(player), "setting": player.setting}


def outcomes(part: Outcomes) -> Row:
    return {
        "attainment": attainment(part),
        "search": number(part.search_attainment),
        "trials": part.trials,
        "valid": part.valid,
        "geomean": number(part.geomean),
        "median": number(part.median),
        "win rate": percent(part.win_rate),
        "hard failures": _counts(part.failures_by_outcome) or 0,
        "invalid on hold-out": part.invalid_on_holdout,
        "agent errors": part.agent_errors,
        "cut short": _counts(part.cut_short_by_limit) or 0,
        "errors": part.errors,
        "skipped": part.skipped,
        "running": part.running,
        "coverage": percent(part.coverage if part.coverage == 1 else min(part.coverage, 0.99)),
        "tokens": number(part.tokens, ","),
        "cost": "unknown" if part.tokens and part.cost is None else dollars(part.cost),
    }


def leader(group: Group) -> Row:
    spans = group.intervals or Intervals()
    figures = dict(outcomes(group))
    if group.beside_search and is_part(group.beside_search, group):
        figures["search"] = f"{number(group.search_attainment, '.2f')} / {group.beside_search.attainment:.2f}"
    return {
        **who(group),
        "attainment": figures.pop("attainment"),
        "95%": _span(spans.attainment_low, spans.attainment_high, ".2f"),
        "shared": _subset(group.across_agents) if is_part(group.across_agents, group) else NOTHING,
        **figures,
        "geomean 95%": _span(spans.geomean_low, spans.geomean_high, ".2f"),
        "win rate 95%": _span(spans.win_rate_low, spans.win_rate_high, ".0%"),
    }


def trial(assessed: AssessedTrial) -> Row:
    result = assessed.result
    held_out = "invalid" if fails_holdout(result) else number(result.holdout.score if result.holdout else None)
    return {
        "challenge": result.challenge,
        "domain": result.domain or NOTHING,
        **who(result),
        "outcome": result.outcome,
        "attainment": number(result.attainment),
        "score": number(result.score),
        "hold-out": held_out,
        "best known": number(result.best_known),
        "reward": number(result.reward),
        "submissions": assessed.submissions,
    }


def identity(agent: str, each: AgentIdentity) -> Row:
    return {
        "agent": agent,
        "version": each.version or NOTHING,
        "model": each.model or NOTHING,
        "options": ", ".join(f"{name}={value}" for name, value in each.options.items()) or NOTHING,
        "program files": abridge([f"{name} #{digest[:6]}" for name, digest in each.files.items()], 3) or NOTHING,
    }


def design(result: Result, description: str) -> Row:
    return {
        "challenge": _challenge(result),
        **who(result),
        "attainment": standing(result),
        "design chosen": description or NOTHING,
    }


def holdout(group: Group) -> Row | None:
    each = group.holdout
    if not each:
        return None
    return {
        "designs": each.designs,
        "invalid on hold-out": each.failures,
        "public": number(each.public),
        "private": number(each.private),
        "gap": number(each.gap, "+.3f"),
    }


def anytime(group: Group) -> Row | None:
    def until(submissions: float | None, seconds: float | None) -> str:
        return NOTHING if submissions is None else f"submission {submissions:g}, {seconds:.1f} s"

    each = group.anytime
    if not each:
        return None
    return {
        "score AUC": number(each.auc),
        "÷ search": number(each.auc_over_search),
        "feasible": percent(each.feasible_rate),
        "first feasible": until(each.submissions_to_feasible, each.seconds_to_feasible),
        "first win": until(each.submissions_to_win, each.seconds_to_win),
    }


def behaviour(group: Group) -> Row | None:
    return {name.replace("_", " "): percent(value) for name, value in group.behaviour or ()}


def modeling(group: Group) -> Row | None:
    each = group.modeling
    if not (each and each.funnel.scored):
        return None
    return {
        "median τ": number(each.median_tau, "+.2f"),
        "probe τ": number(each.median_probe_tau, "+.2f"),
        "τ across challenges": number(each.cross_tau, "+.2f"),
        "models passed": percent(each.pass_rate),
        "invalid candidates": percent(each.invalid_candidate_rate),
        "baseline error": percent(each.median_baseline_error),
        "predictions": each.predictions,
        "median error": percent(each.median_relative_error),
        "in range": percent(each.range_coverage),
        "range width": NOTHING if each.median_range_factor is None else f"×{each.median_range_factor:.3g}",
        "too wide": each.wide_ranges,
        "overestimates": percent(each.overestimate_rate),
        "wins lost": each.predicted_wins_lost,
    }


def funnel(group: Group) -> Row | None:
    if not (group.modeling and group.modeling.funnel.scored):
        return None
    return {name.replace("_", " "): count for name, count in group.modeling.funnel}


def closure(group: Group) -> Row | None:
    each = group.closure
    if not each:
        return None
    return {
        "trials": each.trials,
        "reward": number(each.mean_reward),
        "reward AUC": number(each.mean_auc),
        "pass rate": percent(each.pass_rate),
        "accepted": percent(each.acceptance_rate),
        "s to feasible": number(each.median_seconds_to_feasible, ".1f"),
        "s to accepted": number(each.median_seconds_to_threshold, ".1f"),
        "rollback precision": percent(each.rollback_precision),
        "hold-out gap": number(each.mean_public_private_gap, "+.3f"),
        "calls": _counts(each.calls) or NOTHING,
    }


def stage_gap(group: Group, gap: StageGap) -> Row:
    return {**who(group), "challenge": gap.challenge, "partner": gap.partner, "partner's lead": number(gap.gap)}


def evolution(group: Group) -> Row | None:
    each = group.evolution
    if not each:
        return None
    return {
        "first pass rate": percent(each.first_pass_rate),
        "final pass rate": percent(each.final_pass_rate),
        "iterations to converge": number(each.iterations_to_converge, "g"),
        "cached tokens": percent(each.cached_share),
    }


def tau(result: Result) -> Row:
    modeling = result.modeling or Modeling()
    return {
        "challenge": _challenge(result),
        "agent": title(result),
        "τ": number(modeling.tau, "+.2f"),
        "probe τ": number(modeling.probe_tau, "+.2f"),
        "invalid candidates": percent(modeling.invalid_share),
        "baseline error": percent(modeling.baseline_error),
        "why no τ": modeling.reason or (modeling.probe_reason if modeling.probes else "") or NOTHING,
        "file problems": "; ".join(map(" ".join, modeling.problems.items())) or NOTHING,
    }


def prediction(result: Result) -> Row:
    claim = forecast(result)
    assert claim and result.metric and result.modeling and result.modeling.prediction
    stated = result.modeling.prediction
    hit = "yes" if claim.covered else "no" if stated.range_is_narrow else "too wide"
    return {
        "challenge": _challenge(result),
        "agent": title(result),
        "metric": f"{result.metric.name} ({result.metric.direction} is better)",
        "baseline": quantity(result.baseline_metrics.get(result.metric.name)),
        "predicted baseline": quantity(stated.baseline_predicted),
        "predicted": quantity(claim.predicted),
        "measured": quantity(claim.measured),
        "range": "–".join(map(quantity, stated.range)) if stated.range else NOTHING,
        "in range": hit if stated.range else NOTHING,
        "predicted score": number(claim.predicted_score),
        "score": number(claim.score),
    }


def lost(result: Result) -> Row:
    claim = forecast(result)
    assert claim
    return {"trial": result.id, "predicted score": number(claim.predicted_score), "score": number(claim.score)}


def _challenge(result: Result) -> str:
    return result.challenge + f" (repeat {result.repeat})" * (result.repeat > 1)


def _counts(counts: Mapping[Any, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items())


def _span(low: float | None, high: float | None, style: str) -> str:
    return NOTHING if low is None else f"{number(low, style)}–{number(high, style)}"


def is_part(subset: Subset | None, group: Group) -> bool:
    """Whether it leaves out a challenge that the group's attainment holds."""
    whole = sum(part.attainment is not None or not part.coverage for part in group.by_family.values())
    return subset is not None and subset.challenges < whole


def _subset(subset: Subset | None) -> str:
    return f"{number(subset.attainment)} on {subset.challenges}" if subset else NOTHING
