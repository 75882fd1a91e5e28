"""A run as the figures need it, and how runs combine: no trial counts twice, and nothing incomparable is mixed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Self

from ..schema.assessment import Anytime, Assessment, Behaviour, Judgement, Label
from ..schema.documents import abridge
from ..schema.events import Usage
from ..schema.result import Plan, Result, Shard
from .aggregates import present, split, total_usage
from .anytime import anytime, is_evolved
from .comparability import Change, changes, with_one_reference
from .rubric import NOT_JUDGED, SEMANTIC, check

if TYPE_CHECKING:
    from ..store.directories import TrialDirectory


@dataclass(frozen=True)
class AssessedTrial:
    """A trial that was not scored has only a result."""

    result: Result
    """Without its submissions, which would fill the memory in a large run, unless `evolution` needs them."""
    directory: "TrialDirectory"
    submissions: int
    checks: dict[str, bool | None]
    anytime: Anytime | None
    behaviour: Behaviour | None
    judgement: Judgement | None = None
    unsaved: bool = False
    """Whether `assessment.json` has to be written."""
    superseded: Usage | None = None
    """What earlier attempts at this trial spent."""
    displaced: Sequence["TrialDirectory"] = ()
    """The other attempts at it that a merge found, whose spend is in `superseded`."""

    @classmethod
    def of(
        cls,
        result: Result,
        directory: "TrialDirectory",
        behaviour: Behaviour | None = None,
        judgement: Judgement | None = None,
        unsaved: bool = False,
    ) -> Self:
        if not result.outcome.scored:
            return cls(result, directory, 0, {}, None, None)
        brief = {"submissions": result.submissions if is_evolved(result) else [], "metric": _one_copy(result.metric)}
        return cls(
            result=result.model_copy(update=brief),
            directory=directory,
            submissions=len(result.submissions),
            checks=check(result, behaviour),
            anytime=anytime(result),
            behaviour=_one_copy(behaviour),
            judgement=judgement,
            unsaved=unsaved,
        )

    @property
    def usages(self) -> list[Usage]:
        return present([self.result.usage, self.superseded])

    @property
    def spent(self) -> Usage | None:
        """By all attempts at this trial."""
        return total_usage(self.usages) if self.superseded else self.result.usage

    def label(self, name: str) -> Label | None:
        return self.judgement.labels.get(name) if self.judgement else None

    @property
    def answers(self) -> dict[str, bool | None]:
        """To the rubric's criteria, computed and judged."""
        if not self.judgement:
            return self.checks
        return self.checks | {name: label.answer for name, label in self.judgement.labels.items() if name in SEMANTIC}

    @property
    def assessment(self) -> Assessment:
        words = {True: "yes (model-labelled)", False: "no (model-labelled)", None: NOT_JUDGED}
        judged = {name: words[self.answers.get(name)] for name in SEMANTIC}
        return Assessment(behaviour=self.behaviour, anytime=self.anytime, rubric=self.checks, judged=judged)


@lru_cache(maxsize=1024)
def _one_copy(record: Any) -> Any:
    """Thousands of trials have equal records. If they share one, passes over a large run stay in the CPU's cache."""
    return record


@dataclass(frozen=True)
class AssessedRun:
    trials: Sequence[AssessedTrial]
    plan: Plan
    notes: Sequence[str] = ()
    flaws: Sequence[str] = ()
    """Why the figures cannot be relied on. Each fails a gate."""

    @cached_property
    def brief_results(self) -> list[Result]:
        """Mostly without their submissions."""
        return [trial.result for trial in self.trials]

    @cached_property
    def changes(self) -> list[Change]:
        """What differs among its own trials. Each fails a gate, unless it is accepted."""
        return changes(self.brief_results)


def combine(trials: Iterable[AssessedTrial]) -> tuple[list[AssessedTrial], list[str]]:
    """Each trial once and in order, with one reference for each challenge. Also returns notes."""
    copies = split(
        trials, lambda each: (each.result.challenge, each.result.agent, each.result.setting, each.result.repeat)
    )
    kept = [_first_scored(each) for _, each in sorted(copies.items())]
    rebased = with_one_reference([trial.result for trial in kept])
    changed = sorted({new.challenge for old, new in zip(kept, rebased, strict=True) if new is not old.result})
    repeated = sum(len(each) > 1 for each in copies.values())
    notes = []
    if repeated:
        notes.append(f"{repeated} of the trials were stored more than once: each counts once, by its first scored copy")
    if changed:
        notes.append(f"the trials of {abridge(changed, 3)} knew different references: all are held against the best")
    together = zip(kept, rebased, strict=True)
    return [old if new is old.result else replace(old, result=new) for old, new in together], notes


def _first_scored(copies: Sequence[AssessedTrial]) -> AssessedTrial:
    """What the other attempts spent still counts. Copies of one attempt have the same start and usage."""
    if len(copies) == 1:
        return copies[0]
    kept = min(copies, key=lambda trial: not trial.result.outcome.scored)
    attempts = {(trial.result.started, trial.result.usage): trial for trial in copies}
    del attempts[kept.result.started, kept.result.usage]
    spent = total_usage([kept.superseded, *(usage for trial in attempts.values() for usage in trial.usages)])
    return replace(kept, superseded=spent, displaced=[trial.directory for trial in attempts.values()])


def missing_shards(shards: Iterable[Shard]) -> Iterator[str]:
    for (lineup, selection, count), parts in split(shards, lambda s: (s.lineup, s.selection, s.count)).items():
        absent = sorted(set(range(1, count + 1)) - {shard.index for shard in parts})
        if absent:
            names = abridge([f"{index}/{count}" for index in absent], 10)
            yield f"the run of {lineup} ({selection}) is incomplete: it lacks shard {names}"
