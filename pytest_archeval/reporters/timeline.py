"""One trial in full: its facts, and its events with their diffs. The page and `archeval show` lay them out."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..analysis import rubric
from ..analysis.aggregates import present
from ..analysis.closure import trial_closure
from ..analysis.outcomes import suspicious
from ..analysis.runs import AssessedTrial
from ..analysis.summary import title
from ..schema import events
from ..schema.predictions import Modeling
from ..schema.verdict import Metrics, Verdict
from ..store.diffs import read_diffs
from ..store.directories import TrialDirectory
from .text import clip, dollars, number, one_line, standing


@dataclass(frozen=True)
class Moment:
    time: float
    kind: str
    heading: str
    body: str


def timeline(directory: TrialDirectory, max_events: int | None = None) -> Iterator[Moment]:
    """The bodies are as the agent left them. Of too many events, those in the middle are left out."""
    recorded = [event for event in directory.read_events() if not _echoes_verdict(event)]
    half = max_events // 2 if max_events and len(recorded) > max_events else len(recorded)
    kept = recorded[:half] + recorded[max(half, len(recorded) - half) :]
    diffs = read_diffs(directory.history, [e.commit for e in kept if isinstance(e, events.Edit | events.Submitted)])
    for index, event in enumerate(kept):
        if index == half:
            yield Moment(event.time, "gap", f"{len(recorded) - len(kept):,} events are left out", "")
        heading, body = _describe(event, diffs)
        yield Moment(event.time, event.kind, one_line(heading), body)


def facts(trial: AssessedTrial, limit: int) -> Iterator[tuple[str, str]]:
    return ((name, clip(text, limit)) for name, text in _facts(trial) if text)


def _facts(trial: AssessedTrial) -> Iterator[tuple[str, str | None]]:
    result = trial.result
    yield "trial", f"{result.challenge}, {title(result)}, {result.setting}, repeat {result.repeat}"
    yield "outcome", f"{_verdict(Verdict(**dict(result)))}\n{result.detail}"
    yield "attainment", None if result.attainment is None else standing(result)
    yield "reference", _scores(result.reference_score, result.reference_holdout_score)
    yield "search", f"score {number(result.search_score)} at the same budget" if result.search_score else None
    if suspicious(result):
        yield "warning", f"the score is far above the reference design's, {number(result.reference_score)}"
    yield "metrics", _metrics(result.metrics)
    yield "baseline", _metrics(result.baseline_metrics)
    yield "hold-out", _verdict(result.holdout) if result.holdout else None
    if trial.anytime:
        yield "best so far", " ".join(map(number, trial.anytime.best_so_far))
    figures = trial_closure(result)
    if figures:
        yield "closure", ", ".join(f"{name} {value}" for name, value in figures if value not in (None, {}))
    if result.modeling:
        yield "modelling", "\n".join(_modeling(result.modeling))
    for name, usage in (("usage", result.usage), ("earlier attempts", trial.superseded)):
        if usage:
            cost = "cost unknown" if usage.cost is None else dollars(usage.cost)
            yield name, f"{usage.steps} steps, {usage.tokens:,} tokens, {cost}"
    yield "ending", result.ending and f"{result.ending}, after {number(result.seconds, '.1f')} s"
    yield "agent error", result.agent_error
    yield "fingerprint", result.fingerprint
    yield "seed", str(result.seed)
    if result.outcome.scored:
        yield from _rubric(trial)


def _modeling(modeling: Modeling) -> Iterator[str]:
    yield f"no τ: {modeling.reason}" if modeling.tau is None else f"τ = {modeling.tau:+.2f}"
    if modeling.probes:
        yield (
            f"no probe τ: {modeling.probe_reason}"
            if modeling.probe_tau is None
            else f"probe τ = {modeling.probe_tau:+.2f}"
        )
    if modeling.prediction:
        yield ", ".join(f"{name} {value}" for name, value in modeling.prediction if value is not None)
    designs = [("", each) for each in present([*modeling.candidates, modeling.baseline])]
    for kind, each in [*designs, *(("probe ", each) for each in modeling.probes)]:
        predicted = each.unpredicted or f"predicted {number(each.predicted, '.6g')}"
        yield f"{kind}{each.name}: {predicted}; {each.unmeasured or 'measured ' + number(each.measured, '.6g')}"
    yield from map(" ".join, modeling.problems.items())


def _rubric(trial: AssessedTrial) -> Iterator[tuple[str, str]]:
    for word, wanted in (("yes", True), ("no", False)):
        yield f"rubric: {word}", ", ".join(name for name, answer in trial.checks.items() if answer is wanted)
    yield rubric.NOT_JUDGED, ", ".join(name for name in rubric.SEMANTIC if not trial.label(name))
    for name in rubric.SEMANTIC:
        label = trial.label(name)
        if trial.judgement and label:
            said = f'{"yes" if label.answer else "no"} (model-labelled by {trial.judgement.model}): "{label.quote}"'
            yield name, f"{rubric.NOT_JUDGED if label.answer is None else said}\n{label.reason}"


def _describe(event: events.Event, diffs: dict[str, str]) -> tuple[str, str]:
    match event:
        case events.Prompt():
            return event.text.partition("\n")[0].lstrip("# "), event.text
        case events.Message():
            return event.model, "\n\n".join(filter(None, [event.reasoning, event.text]))
        case events.Command():
            return f"exit {number(event.exit_code, 'd')}, {event.seconds:.1f} s", f"$ {event.command}\n{event.output}"
        case events.Read():
            return event.path, ""
        case events.Action():
            return event.tool, "\n".join([*map(": ".join, event.arguments.items()), event.output])
        case events.Edit():
            return ", ".join(event.paths), diffs.get(event.commit, "")
        case events.Activity():
            counts = {
                "programs run": event.programs,
                "modules imported": event.modules,
                "evidence read": event.evidence,
            }
            heading = ", ".join(f"{name}: {len(seen)}" for name, seen in counts.items() if seen)
            lines = [" ".join(program.argv) for program in event.programs]
            packages = dict.fromkeys(f"import {name.partition('.')[0]}" for name in event.modules)
            return heading, "\n".join([*lines, *packages, *event.evidence])
        case events.ToolCall():
            return " ".join([event.tool, *event.arguments.values()]) + " (refused)" * event.refused, event.output
        case events.Submitted():
            return str(event.number), diffs.get(event.commit, "")
        case events.Verified():
            body = f"{_metrics(event.verdict.metrics)}\n{event.verdict.detail}".strip()
            return f"{event.number}: {_verdict(event.verdict)}", body
        case events.Ended():
            return event.reason, ""


def _echoes_verdict(event: events.Event) -> bool:
    return isinstance(event, events.ToolCall) and event.tool in ("submit", "submit_and_wait") and not event.refused


def _verdict(verdict: Verdict) -> str:
    figures = {"score": verdict.score, "reward": verdict.reward}
    return ", ".join(
        [verdict.outcome, *(f"{name} {value:.3f}" for name, value in figures.items() if value is not None)]
    )


def _scores(workloads: float | None, holdout: float | None) -> str | None:
    if workloads is None:
        return None
    return f"score {number(workloads)}" + (f", {number(holdout)} on the hold-out" if holdout else "")


def _metrics(metrics: Metrics) -> str:
    return ", ".join(f"{name} {value:.6g}" for name, value in metrics.items())
