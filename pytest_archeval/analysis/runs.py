"""A run as the figures need it, and how runs combine: no trial counts twice, and nothing incomparable is mixed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from ..schema.assessment import Anytime, Assessment, Behaviour, Judgement, Label
from ..schema.documents import abridge
from ..schema.result import Plan, Result, Shard
from .aggregates import split
from .anytime import anytime, evolution
from .rubric import CHECKS, NOT_JUDGED, SEMANTIC, check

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
        return cls(
            result=result if evolution([result]) else result.model_copy(update={"submissions": []}),
            directory=directory,
            submissions=len(result.submissions),
            checks=check(result, behaviour),
            anytime=anytime(result),
            behaviour=behaviour,
            judgement=judgement,
            unsaved=unsaved,
        )

    def label(self, name: str) -> Label | None:
        return self.judgement.labels.get(name) if self.judgement else None

    def answer(self, name: str) -> bool | None:
        """To one of the rubric's criteria."""
        if name in CHECKS:
            return self.checks.get(name)
        label = self.label(name)
        return label.answer if label else None

    @property
    def assessment(self) -> Assessment:
        words = {True: "yes (model-labelled)", False: "no (model-labelled)", None: NOT_JUDGED}
        judged = {name: words[self.answer(name)] for name in SEMANTIC}
        return Assessment(behaviour=self.behaviour, anytime=self.anytime, rubric=self.checks, judged=judged)


@dataclass(frozen=True)
class AssessedRun:
    trials: Sequence[AssessedTrial]
    plan: Plan
    notes: Sequence[str] = ()
    flaws: Sequence[str] = ()
    """Why the figures cannot be relied on. Each fails a gate."""

    @property
    def brief_results(self) -> list[Result]:
        """Mostly without their submissions."""
        return [trial.result for trial in self.trials]


def fingerprint_conflicts(results: Iterable[Result]) -> list[str]:
    versions = sorted({(result.challenge, result.fingerprint) for result in results if result.fingerprint})
    return [
        f"{challenge} was measured under different fingerprints ({', '.join(version[:8] for _, version in pairs)}): "
        "a file of the challenge, its adapter or its simulator changed"
        for challenge, pairs in split(versions, lambda pair: pair[0]).items()
        if len(pairs) > 1
    ]


def count_once(trials: Iterable[AssessedTrial]) -> tuple[list[AssessedTrial], list[str]]:
    """Of the copies of one trial, the first that was scored."""
    copies = split(
        trials, lambda each: (each.result.challenge, each.result.agent, each.result.setting, each.result.repeat)
    )
    kept = [min(each, key=lambda trial: not trial.result.outcome.scored) for _, each in sorted(copies.items())]
    if repeated := sum(len(each) > 1 for each in copies.values()):
        return kept, [
            f"{repeated} of the trials were stored more than once: each counts once, by its first scored copy"
        ]
    return kept, []


def missing_shards(shards: Iterable[Shard]) -> Iterator[str]:
    for (lineup, selection, count), parts in split(shards, lambda s: (s.lineup, s.selection, s.count)).items():
        if absent := sorted(set(range(1, count + 1)) - {shard.index for shard in parts}):
            names = abridge([f"{index}/{count}" for index in absent], 10)
            yield f"the run of {lineup} ({selection}) is incomplete: it lacks shard {names}"
