"""Decide whether a run may be released."""

from collections.abc import Collection, Iterator, Sequence

from ..schema.documents import abridge
from ..schema.result import FORMAT
from ..schema.verdict import Record
from .conditions import Condition, look_up
from .regression import RELEVANT_DROP, Comparison, compare
from .runs import AssessedRun
from .summary import Group, Summary, title


class Check(Record):
    passed: bool
    text: str


class Decision(Record):
    """`gate.json`."""

    format: int = FORMAT
    passed: bool
    checks: list[Check]
    comparisons: list[Comparison]
    notes: list[str]


def decide(
    run: AssessedRun,
    summary: Summary,
    conditions: Sequence[Condition],
    earlier: AssessedRun | None,
    faults: Sequence[str] = (),
    accepted: Collection[str] = (),
) -> Decision:
    """`faults` are further reasons to fail, of which no stored trial tells."""
    reasons = [*faults, *run.flaws, *_incomplete(run)]
    checks = [check for condition in conditions for check in _thresholds(condition, summary.groups)]
    comparisons: list[Comparison] = []
    notes: list[str] = []
    if earlier:
        comparisons, obstacles, notes = compare(earlier.brief_results, run.brief_results)
        reasons += [*obstacles, *(f"the earlier run: {flaw}" for flaw in earlier.flaws)]
        checks += map(_regression, comparisons)
        if earlier.plan.budget != run.plan.budget:
            notes.append("the earlier run gave its agent other limits: see `budget` in each run.json")
    checks += [Check(passed=False, text=reason) for reason in dict.fromkeys(reasons)]
    return Decision(passed=all(check.passed for check in checks), checks=checks, comparisons=comparisons, notes=notes)


def _incomplete(run: AssessedRun) -> Iterator[str]:
    if not run.trials:
        yield "no trial was selected"
    for outcome, words in (("ERROR", "ended in an error"), ("SKIPPED", "skipped")):
        if results := [result for result in run.brief_results if result.outcome == outcome]:
            names = abridge([result.id for result in results], 3)
            yield f"{len(results)} of {len(run.trials)} trials {words}: {names}: {results[0].detail:.200}"


def _thresholds(condition: Condition, groups: Sequence[Group]) -> Iterator[Check]:
    concerned = [group for group in groups if condition.setting in (None, group.setting)]
    if condition.setting and not concerned:
        yield Check(passed=False, text=f"{condition.setting}.{condition}: the run has no trial at {condition.setting}")
    for group in concerned:
        value = look_up(group, condition.path)
        found = "null, because it cannot be computed" if value is None else f"{value:.12g}"
        if value is not None and condition.holds(float(f"{value:.4g}")) == condition.holds(value):
            found = f"{value:.4g}" if value % 1 else found
        yield Check(passed=condition.holds(value), text=f"{title(group)} {group.setting}: {condition}: it is {found}")


def _regression(comparison: Comparison) -> Check:
    """Where no result could be significant, a test would wave anything through, so new hard failures decide."""
    each = comparison
    subject = each.agent + (f" against {each.against}" if each.against != each.agent else "")
    ratio = f"scores ×{each.ratio:.3f}, " if each.ratio else ""
    text = (
        f"{subject} {'+'.join(each.settings)}: {each.finding}: {ratio}hard failures {each.hard_failures_before} → "
        f"{each.hard_failures}, p = {each.p:.2g} (limit {each.alpha:.2g}), pairs: {each.pairs}"
    )
    if each.finding == "too small to tell":
        rose = each.hard_failures > each.hard_failures_before
        doubt = "The new hard failures may be chance" if rose else f"A drop of {RELEVANT_DROP:.0%} would not show"
        text += f". {doubt}: add challenges or --archeval-repeats"
    unexplained = each.blind and each.hard_failures > each.hard_failures_before
    if unexplained:
        text += ". Until then the new hard failures count"
    return Check(passed=each.finding != "regression" and not unexplained, text=text)
