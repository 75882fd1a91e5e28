"""Decide whether a run may be released."""

from collections.abc import Collection, Iterator, Sequence

from ..schema.documents import abridge
from ..schema.result import FORMAT
from ..schema.verdict import Outcome, Record
from .comparability import acceptances, budget_differences, refusals
from .conditions import Condition, look_up
from .regression import RELEVANT_DROP, Comparison, compare
from .runs import AssessedRun
from .summary import Group, Summary, title

_UNSCORED = {Outcome.ERROR: "ended in an error", Outcome.SKIPPED: "skipped", Outcome.RUNNING: "are still running"}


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
    """`faults` are further reasons to fail, of which no stored trial tells. The `accepted` parts may differ."""
    accepted = {*accepted, *run.plan.accepted_changes}
    reasons = [*faults, *run.flaws, *refusals(run.changes, accepted), *_incomplete(run)]
    notes = list(acceptances(run.changes, accepted))
    checks = [check for condition in conditions for check in _thresholds(condition, summary.groups)]
    comparisons: list[Comparison] = []
    if earlier:
        compared = compare(earlier.brief_results, run.brief_results, accepted)
        comparisons = compared.comparisons
        checks += [_regression(each, earlier.plan.label, run.plan.label) for each in comparisons]
        mixed = refusals(earlier.changes, {*accepted, *earlier.plan.accepted_changes})
        reasons += [*compared.obstacles, *(f"the earlier run: {flaw}" for flaw in (*earlier.flaws, *mixed))]
        notes += compared.notes
        if earlier.plan.budget != run.plan.budget:
            limits = budget_differences(earlier.plan.budget, run.plan.budget)
            notes.append(f"the earlier run gave its agent other limits than this one: {limits}")
    checks += [Check(passed=False, text=reason) for reason in dict.fromkeys(reasons)]
    passed = all(check.passed for check in checks)
    return Decision(passed=passed, checks=checks, comparisons=comparisons, notes=list(dict.fromkeys(notes)))


def _incomplete(run: AssessedRun) -> Iterator[str]:
    if not run.trials:
        yield "no trial was selected"
    for outcome, words in _UNSCORED.items():
        results = [result for result in run.brief_results if result.outcome == outcome]
        if results:
            names = abridge([result.id for result in results], 3)
            yield f"{len(results)} of {len(run.trials)} trials {words}: {names}: {results[0].detail:.200}"


def _thresholds(condition: Condition, groups: Sequence[Group]) -> Iterator[Check]:
    concerned = [group for group in groups if condition.setting in (None, group.setting)]
    if condition.setting and not concerned:
        yield Check(passed=False, text=f"{condition.setting}.{condition}: the run has no trial at {condition.setting}")
    for group in concerned:
        value = look_up(group, condition.path)
        text = f"{title(group)} {group.setting}: {condition}: it is {_shown(value, condition)}"
        yield Check(passed=condition.holds(value), text=text)


def _shown(value: float | None, condition: Condition) -> str:
    """Rounded, unless the rounded figure would seem to contradict the check."""
    if value is None:
        return "null, because it cannot be computed"
    rounded = f"{value:.4g}"
    return rounded if value % 1 and condition.holds(float(rounded)) == condition.holds(value) else f"{value:.12g}"


def _regression(found: Comparison, earlier_label: str | None, label: str | None) -> Check:
    subject = found.agent + (f" ({label})" if label else "")
    if found.against != found.agent or earlier_label:
        subject += f" against {found.against}" + (f" ({earlier_label})" if earlier_label else "")
    figures = ", ".join(_figures(found))
    sentences = [f"{subject} {'+'.join(found.settings)}: {found.finding}: {figures}", *_explanation(found)]
    return Check(passed=found.passed, text=". ".join(sentences))


def _figures(found: Comparison) -> Iterator[str]:
    if found.ratio:
        yield f"scores ×{found.ratio:.3f}"
    yield f"hard failures {found.hard_failures_before} → {found.hard_failures}"
    if found.holdout_failures_before or found.holdout_failures:
        yield f"invalid on the hold-out {found.holdout_failures_before} → {found.holdout_failures}"
    if found.attainment is not None and found.attainment_before is not None:
        yield f"attainment {found.attainment_before:.3f} → {found.attainment:.3f}"
    yield f"p = {found.p:.2g} (limit {found.alpha:.2g})"
    yield f"pairs: {found.pairs}"


def _explanation(found: Comparison) -> Iterator[str]:
    if found.finding == "inconclusive":
        repeats = f"--archeval-repeats={found.repeats_needed}" if found.repeats_needed else "many more repeats"
        yield f"It looks much worse, but is too small to prove it: {repeats} in both runs would tell"
    if found.finding == "too small to tell":
        rose = found.hard_failures + found.holdout_failures > found.hard_failures_before + found.holdout_failures_before
        doubt = "The new hard failures may be chance" if rose else f"A drop of {RELEVANT_DROP:.0%} would not show"
        yield f"{doubt}: add challenges or --archeval-repeats"
    if found.missing_pairs:
        yield f"This run lacks {found.missing_pairs} of the earlier run's pairs"
    if found.worst and not found.passed:
        yield f"Worst: {', '.join(found.worst)}"
