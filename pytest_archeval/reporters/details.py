"""One trial in full. The page and `archeval show` lay it out, and cut its texts as they have to."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from ..analysis import rubric
from ..analysis.aggregates import present
from ..analysis.closure import TrialClosure, trial_closure
from ..analysis.modeling import forecast
from ..analysis.runs import AssessedTrial
from ..analysis.summary import title
from ..schema.errors import BadInput
from ..schema.predictions import Candidate, Modeling
from ..schema.result import Result, Submission
from ..verifier.scoring import ratio
from . import rows
from .designs import Files, SubmittedFile, describe_change, read_design
from .diagnosis import why
from .meanings import RUBRIC_QUESTIONS
from .rows import Row
from .table import Table
from .text import NOTHING, dollars, number, one_line, quantity, standing, verdict_line
from .timeline import Moment, timeline

MAX_CHANGE = 400
Facts = list[tuple[str, str]]


@dataclass(frozen=True)
class Revision:
    """A submission, and how it differs from the one before."""

    number: int
    final: bool
    valid: bool
    verdict: str
    change: str
    diff: str
    log: str
    """Why it is invalid. It may say more than the agent was told."""


class Details:
    def __init__(self, trial: AssessedTrial, max_events: int | None = None) -> None:
        self._trial, self.result, self._max_events = trial, trial.result, max_events

    @cached_property
    def facts(self) -> Facts:
        result = self.result
        return _known(
            ("trial", f"{result.challenge}, {title(result)}, {result.setting}, repeat {result.repeat}"),
            ("attainment", result.attainment is not None and standing(result)),
            ("why", why(self._trial)),
            ("outcome", f"{verdict_line(result)}\n{result.detail}"),
            ("hold-out", result.holdout and f"{verdict_line(result.holdout)}\n{result.holdout.detail}"),
            ("best known", _scores(result.reference_score, result.reference_holdout_score)),
            ("search", result.search_score and f"score {number(result.search_score)} with as many submissions"),
            ("ending", result.ending and f"{result.ending}, after {number(result.seconds, '.1f')} s"),
            ("agent error", result.agent_error),
            *self._spending(),
            ("its model", result.modeling and ";\n".join(_about_model(result, result.modeling))),
        )

    @cached_property
    def further_facts(self) -> Facts:
        closure = trial_closure(self.result)
        return _known(
            ("closure", closure and _closure(closure)),
            *(self._rubric() if self.result.outcome.scored else ()),
            ("fingerprint", self.result.fingerprint),
            ("seed", str(self.result.seed)),
        )

    @cached_property
    def tables(self) -> list[Table]:
        return present([self._workloads(), self._metrics(), self._candidates()])

    @cached_property
    def design(self) -> Files:
        """The deliverables of the submission that counts."""
        return read_design(self._trial, self.result.final) if self.result.final else {}

    @cached_property
    def other_files(self) -> list[SubmittedFile]:
        """What came with that submission, such as the analysis and the model at L3."""
        files = self._trial.directory.read_submission(self.result.final) if self.result.final else {}
        return [SubmittedFile(name, data) for name, data in files.items() if name not in self.design]

    @cached_property
    def revisions(self) -> list[Revision]:
        found, before = [], None
        for each in self._submissions():
            after = read_design(self._trial, each.number)
            change, diff = describe_change(before, after)
            revision = Revision(
                number=each.number,
                final=each.number == self.result.final,
                valid=each.outcome.valid,
                verdict=verdict_line(each),
                change=one_line(change, MAX_CHANGE),
                diff=diff,
                log="" if each.outcome.valid else self._log(each),
            )
            found.append(revision)
            before = after
        return found

    @cached_property
    def moments(self) -> list[Moment]:
        changes = {each.number: "the final design: " * each.final + each.change for each in self.revisions}
        return list(timeline(self._trial.directory, changes, self._max_events))

    def _submissions(self) -> list[Submission]:
        """A loaded trial does not keep them."""
        with suppress(BadInput):
            return self._trial.directory.read_result().submissions if self._trial.submissions else []
        return []

    def _log(self, submission: Submission) -> str:
        evaluation = self._trial.directory.read_evaluation(submission.number)
        return f"{evaluation.detail}\n{evaluation.log}".strip() if evaluation else submission.detail

    def _spending(self) -> Iterator[tuple[str, str]]:
        for name, usage in (("usage", self.result.usage), ("earlier attempts", self._trial.superseded)):
            if usage:
                cost = "cost unknown" if usage.cost is None else dollars(usage.cost)
                yield name, f"{usage.steps} step{'s' * (usage.steps != 1)}, {usage.tokens:,} tokens, {cost}"

    def _rubric(self) -> Iterator[tuple[str, str]]:
        trial = self._trial
        answers = {RUBRIC_QUESTIONS[name]: answer for name, answer in trial.checks.items() if answer is not None}
        yield "rubric", "\n".join(f"{question} {'Yes' if yes else 'No'}." for question, yes in answers.items())
        yield rubric.NOT_JUDGED, ", ".join(name for name in rubric.SEMANTIC if not trial.label(name))
        for name in rubric.SEMANTIC:
            label = trial.label(name)
            if trial.judgement and label:
                said = f'{"yes" if label.answer else "no"} (model-labelled by {trial.judgement.model}): "{label.quote}"'
                yield name, f"{rubric.NOT_JUDGED if label.answer is None else said}\n{label.reason}"

    def _workloads(self) -> Table | None:
        result, metric = self.result, self.result.metric
        if not (metric and metric.name in result.metrics and result.outcome.valid):
            return None

        def row(name: str, design: float | None, baseline: float | None, score: float | None = None) -> Row:
            if design is not None and baseline is not None and not (score or metric.graded):
                score = ratio(metric, design, baseline) if metric.floor or (design and baseline) else None
            figures = {"baseline": quantity(baseline), "design": quantity(design), "times better": number(score)}
            return {"workload": name.removeprefix("workloads/"), **figures}

        evaluation = self._trial.directory.read_evaluation(result.final) if result.final else None
        measured = evaluation.workloads if evaluation else {}
        found = [
            row(name, each.get(metric.name), result.baseline_workloads.get(name)) for name, each in measured.items()
        ]
        found.append(row("all", result.metrics[metric.name], result.baseline_metrics.get(metric.name), result.score))
        if result.holdout and metric.name in result.holdout.metrics and result.holdout.outcome.valid:
            design, score = result.holdout.metrics[metric.name], result.holdout.score
            baseline = score and (design / score if metric.direction == "higher" else design * score)
            found.append(row("hold-out", design, baseline, score))
        notes = {
            "The verifier's figures for each workload are not in the trial's directory.": not measured,
            "The release that made this trial did not store the baseline's figure for each workload.": bool(
                result.baseline_metrics and not result.baseline_workloads
            ),
        }
        unit = f" in {metric.unit}" if metric.unit else ""
        heading = f"The scored metric: {metric.name}{unit} ({metric.direction} is better)"
        return Table.of(heading, found, note=" ".join(note for note in notes if notes[note]))

    def _metrics(self) -> Table | None:
        result = self.result
        found = [
            {"metric": name, "baseline": quantity(result.baseline_metrics.get(name)), "design": quantity(value)}
            for name, value in result.metrics.items()
            if not (result.metric and name == result.metric.name and result.outcome.valid)
        ]
        note = "Means over the workloads. A metric that has a limit shows its worst workload."
        return Table.of("Other metrics", found, note=note)

    def _candidates(self) -> Table | None:
        def row(name: str, each: Candidate) -> Row:
            predicted, measured = quantity(each.predicted), quantity(each.measured)
            return {
                "candidate": name,
                "predicted": each.unpredicted or predicted,
                "measured": each.unmeasured or measured,
            }

        modeling = self.result.modeling or Modeling()
        found = [row(each.name, each) for each in present([*modeling.candidates, modeling.baseline])]
        found += [row(f"probe {each.name}", each) for each in modeling.probes]
        return Table.of("The agent's model against the simulator", found)


def _known(*facts: tuple[str, object]) -> Facts:
    return [(name, str(text).strip()) for name, text in facts if text]


def _about_model(result: Result, modeling: Modeling) -> Iterator[str]:
    taus = [("its own candidates", modeling.tau, modeling.reason)]
    if modeling.probes:
        taus.append(("the hidden probes", modeling.probe_tau, modeling.probe_reason))
    for designs, tau, reason in taus:
        yield f"no τ on {designs}: {reason}" if tau is None else f"τ = {tau:+.2f} on {designs} (1 is the right order)"
    if forecast(result):
        claim = rows.prediction(result)
        stated = "" if claim["range"] == NOTHING else f" ({claim['range']})"
        yield f"predicted {claim['predicted']}{stated} for the final design, which measured {claim['measured']}"
    elif modeling.prediction:
        yield f"predicted {quantity(modeling.prediction.predicted)} for the final design"
    yield from map(" ".join, modeling.problems.items())


def _closure(figures: TrialClosure) -> str:
    values = {name.replace("_", " "): value for name, value in figures if name != "calls" and value is not None}
    lines = [
        f"{name}: {('yes' if value else 'no') if isinstance(value, bool) else quantity(value)}"
        for name, value in values.items()
    ]
    return "\n".join([*lines, *(f"calls of {tool}: {count}" for tool, count in figures.calls.items())])


def _scores(workloads: float | None, holdout: float | None) -> str | None:
    if workloads is None:
        return None
    return f"score {number(workloads)}" + (f", {number(holdout)} on the hold-out" if holdout else "")
