"""One stored trial, as reports need it."""

from dataclasses import dataclass
from typing import Self

from ..schema.assessment import Anytime, Assessment, Behaviour, Judgement, Label, Observed
from ..schema.result import Result
from ..store.directories import TrialDirectory, read_derived
from .anytime import anytime
from .behaviour import observe
from .evolution import evolution
from .rubric import CHECKS, NOT_JUDGED, SEMANTIC, check


@dataclass(frozen=True)
class Stored:
    """A trial that was not scored has only a result."""

    result: Result
    """Without its submissions, which would fill the memory in a large run, unless `evolution` needs them."""
    directory: TrialDirectory
    submissions: int
    checks: dict[str, bool | None]
    anytime: Anytime | None
    behaviour: Behaviour | None
    judgement: Judgement | None = None
    unsaved: bool = False
    """Whether `assessment.json` has to be written."""

    @classmethod
    def load(cls, result: Result, directory: TrialDirectory, afresh: bool = False) -> Self:
        """`afresh` reads the events again."""
        if not result.outcome.scored:
            return cls(result, directory, 0, {}, None, None)
        observed = None if afresh else read_derived(directory.assessment, Observed)
        behaviour = observed.behaviour if observed else observe(result, directory)
        return cls(
            result=result if evolution([result]) else result.model_copy(update={"submissions": []}),
            directory=directory,
            submissions=len(result.submissions),
            checks=check(result, behaviour),
            anytime=anytime(result),
            behaviour=behaviour,
            judgement=read_derived(directory.judgement, Judgement),
            unsaved=not observed,
        )

    def label(self, name: str) -> Label | None:
        return self.judgement.labels.get(name) if self.judgement else None

    def answer(self, name: str) -> bool | None:
        """To one of the rubric's criteria."""
        if name in CHECKS:
            return self.checks.get(name)
        return label.answer if (label := self.label(name)) else None

    @property
    def assessment(self) -> Assessment:
        words = {True: "yes (model-labelled)", False: "no (model-labelled)", None: NOT_JUDGED}
        judged = {name: words[self.answer(name)] for name in SEMANTIC}
        return Assessment(behaviour=self.behaviour, anytime=self.anytime, rubric=self.checks, judged=judged)
