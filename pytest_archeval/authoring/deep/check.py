"""The tests of the deep check, each with its bound."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from ...schema.card import LENGTHS, Constraint
from ...schema.errors import BadInput
from ...schema.predictions import MIN_CANDIDATES
from ...schema.result import TrialKey, attainment
from ...schema.setting import Setting
from ...schema.space import nest
from ...verifier.design import Design
from ...verifier.records import DeepRecord, Finding, search_budget
from ...verifier.scoring import kendall_tau, ratio
from ...verifier.verifier import Verifier
from ..probes import is_drawn, replace_drawn_probes
from ..recording import deep_inputs, write_record
from .drawing import MIN_PROBES, best_shortcut, choose_probes
from .survey import Survey, Tried
from .variants import length_name, lengthened, with_constraint

SEEDS = 3
LONGER = 5
"""The factor of the long search's budget, and of the long workloads' length."""
MIN_WORKLOADS = 4

TITLES = {
    "search": "attainment of `search` at the card's budget",
    "one_knob": "attainment of the best change of one knob of the baseline",
    "idle_knobs": "knobs of the reference that change nothing",
    "long_search": "attainment of a long search from the reference",
    "half_budget": "attainment within half of the main constraint",
    "probes": "valid probes with different scores",
    "probe_range": "attainment from the poorest probe to the best",
    "holdout_ranking": "τ of the probes, workloads against hold-out",
    "length_ranking": "τ of the probes, workloads against five times as long",
    "holdout_gap": "attainment between the reference's workloads and hold-out",
    "workload_share": "largest share of one workload in the reference's gain",
}


class ProgressDisplay(Protocol):
    def begin(self, title: str) -> None:
        """A test begins."""

    def advance(self) -> None:
        """It has measured one more design."""


class DoesNotApply(Exception):
    """With the reason."""


@dataclass(frozen=True)
class Figure:
    """What a test measured, and what it demands."""

    value: float | None
    """None if it cannot be computed, which fails the test."""
    detail: str
    at_least: float | None = None
    at_most: float | None = None
    design: dict[str, Any] | None = None

    def judged(self, test: str) -> Finding:
        # Rounded, so that rounding error never misses a bound.
        figure = None if self.value is None else round(self.value, 6)
        low = -math.inf if self.at_least is None else self.at_least
        high = math.inf if self.at_most is None else self.at_most
        return Finding(
            test=test,
            status="passed" if figure is not None and low <= figure <= high else "failed",
            figure=figure,
            min=self.at_least,
            max=self.at_most,
            detail=self.detail,
            design=self.design,
        )


class DeepCheck:
    """For a challenge that passes the plain check. Each method that is named in TITLES is one test."""

    def __init__(self, verifier: Verifier, progress: ProgressDisplay) -> None:
        self._verifier = verifier
        self._card = verifier.card
        self._progress = progress
        self._survey = Survey(verifier, progress.advance)
        self._search_score: float | None = None
        self.findings: list[Finding] = []

    def run(self) -> Iterator[Finding]:
        """In the order of TITLES, because later tests use the designs that earlier ones have tried."""
        length_name(self._verifier.challenge)  # A mistake in the card is named before the searches, not after them.
        for name, title in TITLES.items():
            self._progress.begin(title)
            self.findings.append(self.finding(name))
            yield self.findings[-1]

    def finding(self, name: str) -> Finding:
        test: Callable[[], Figure] = getattr(self, name)
        try:
            figure = test()
        except DoesNotApply as reason:
            return Finding(test=name, status="does not apply", detail=str(reason))
        return figure.judged(name)

    def record(self) -> None:
        """Store the probes and the findings of `run`, whether or not the tests passed."""
        drawn = {name: tried.design for name, tried in self._probes.items() if is_drawn(name)}
        replace_drawn_probes(self._verifier, drawn)
        inputs = deep_inputs(self._verifier)
        deep = DeepRecord(inputs=inputs, budget=search_budget(self._card), findings=self.findings)
        write_record(self._verifier, deep, self._search_score)

    def search(self) -> Figure:
        """The trials that `--agent=search --setting=L1 --archeval-repeats=3` takes."""
        self._need_space()
        self._need_attainment()
        survey = self._survey
        starter = Design.read(self._verifier.tree / "starter", self._card)
        searches = [survey.search(starter, self._seed(n), *search_budget(self._card)) for n in range(1, SEEDS + 1)]
        finals = [max(valid, key=lambda tried: tried.merit, default=None) for valid in searches]
        if not self._card.metric.graded:
            scores = [(survey.final(tried).score or 1.0) if tried else 1.0 for tried in finals]
            self._search_score = sorted(scores)[SEEDS // 2]
        attainments = [survey.attainment(tried) for tried in finals]
        detail = "the median of " + ", ".join(f"{each:.2f}" for each in attainments)
        return Figure(sorted(attainments)[SEEDS // 2], detail, at_most=0.6)

    def one_knob(self) -> Figure:
        self._need_space()
        self._need_score()
        self._need_attainment()
        if self._survey.values(self._verifier.baseline_design) is None:
            raise DoesNotApply("the baseline is outside the space")
        changes = [tried for knob in self._baseline_changes.values() for tried in knob]
        return self._best_design(self._survey.best(changes), at_most=0.5)

    def idle_knobs(self) -> Figure:
        self._need_space()
        survey = self._survey
        idle = []
        for name in self._card.space:
            changes = survey.changes(self._verifier.reference, name)
            if all(self._effect(survey.attempt(design)) == self._effect(survey.reference) for design in changes):
                idle.append(name)
        return Figure(len(idle), ", ".join(idle), at_most=0)

    def long_search(self) -> Figure:
        """A better design counts whichever test came upon it."""
        self._need_space()
        self._need_score()
        self._need_attainment()
        submissions, attempts = search_budget(self._card)
        self._survey.search(self._verifier.reference, self._seed(1), LONGER * submissions, LONGER * attempts)
        return self._best_design(self._survey.best(self._survey.valid), at_most=1.05)

    def half_budget(self) -> Figure:
        self._need_space()
        self._need_score()
        self._need_attainment()
        main = self._card.main_constraint
        if not (main and main.max):
            raise DoesNotApply("no constraint has a `max`")
        survey, limit = self._survey, main.max / 2

        def within_half() -> list[Tried]:
            return [tried for tried in survey.valid if _cost(tried, main.metric) <= limit]

        start = max(within_half(), key=lambda tried: tried.merit, default=None)
        submissions, attempts = search_budget(self._card)
        with with_constraint(self._verifier, Constraint(metric=main.metric, max=limit)) as halved:
            # Few designs are this small, so the search may fail more often than an agent.
            found = Survey(halved, survey.on_design).search(
                start.design if start else self._cheapest(main.metric), self._seed(1), submissions, LONGER * attempts
            )
        best = survey.best([*within_half(), *found])
        return self._best_design(best, at_most=0.7, context=f"with {main.metric} at most {limit:.12g}, ")

    def probes(self) -> Figure:
        self._need_score()
        scores = {tried.merit for tried in self._valid_probes}
        if len(scores) < MIN_PROBES:
            detail = "the space gave too few" if self._card.space else "add designs to probes/"
        else:
            tau, name = best_shortcut(self._survey, self._valid_probes)
            detail = f"`{name}` alone ranks them with τ {tau:.2f}" if name else ""
        return Figure(len(scores), detail, at_least=MIN_PROBES)

    def probe_range(self) -> Figure:
        self._need_probes()
        scores = [tried.merit for tried in self._valid_probes]
        poorest, best = (attainment(score, self._survey.reference.merit) or 0 for score in (min(scores), max(scores)))
        return Figure(best - poorest, f"they score from {min(scores):.3f} to {max(scores):.3f}", at_least=0.5)

    def holdout_ranking(self) -> Figure:
        self._need_probes()
        self._need_holdout()
        return self._ranking([self._survey.final(tried).merit for tried in self._valid_probes])

    def length_ranking(self) -> Figure:
        self._need_probes()
        name = length_name(self._verifier.challenge)
        if name is None:
            raise DoesNotApply(f"no parameter or workload key is the length ({', '.join(LENGTHS)}, or `deep.length`)")
        merits = []
        with lengthened(self._verifier, name, LONGER) as longer:
            try:
                baseline = longer.baseline()
            except BadInput as error:
                cause = str(error).partition("workloads/: ")[2]
                return Figure(
                    None, f"with {LONGER} times the `{name}`, the baseline is not valid: {cause}", at_least=0.8
                )
            if baseline.workloads == self._verifier.baseline().workloads:
                raise DoesNotApply(f"{LONGER} times the `{name}` changes no figure of the baseline")
            for tried in self._valid_probes:
                merits.append(longer.verify(tried.design).merit)
                self._progress.advance()
        return self._ranking(merits)

    def holdout_gap(self) -> Figure:
        self._need_holdout()
        reference = self._survey.reference
        scored, held_out = reference.merit, self._survey.final(reference).merit
        detail = f"{scored:.3f} on the workloads, {held_out:.3f} on the hold-out"
        if self._card.metric.graded:
            return Figure(abs(scored - held_out), detail, at_most=0.2)
        share = attainment(scored, held_out)
        return Figure(None if share is None else abs(share - 1), detail, at_most=0.2)

    def workload_share(self) -> Figure:
        self._need_score()
        metric, baseline = self._card.metric, self._verifier.baseline().workloads
        if len(baseline) < MIN_WORKLOADS:
            raise DoesNotApply(f"there are fewer than {MIN_WORKLOADS} workloads")
        gains = {
            name: math.log(ratio(metric, metrics[metric.name], baseline[name][metric.name]))
            for name, metrics in self._survey.reference.evaluation.workloads.items()
        }
        largest = max(gains, key=gains.__getitem__)
        return Figure(gains[largest] / sum(gains.values()), largest, at_most=0.4)

    def _need_space(self) -> None:
        if not self._card.space:
            raise DoesNotApply("the card has no `space`")

    def _need_score(self) -> None:
        if self._card.metric.graded:
            raise DoesNotApply(f"a metric of kind `{self._card.metric.kind}` gives no score")

    def _need_holdout(self) -> None:
        if not self._verifier.has_holdout:
            raise DoesNotApply("there is no holdout/")

    def _need_attainment(self) -> None:
        if not self._card.metric.graded and self._survey.final(self._survey.reference).merit <= 1:
            raise DoesNotApply("the reference does not beat the baseline on the hold-out, so there is no attainment")

    def _need_probes(self) -> None:
        self._need_score()
        if len(self._valid_probes) < MIN_CANDIDATES:
            raise DoesNotApply(f"there are fewer than {MIN_CANDIDATES} valid probes")

    def _seed(self, repeat: int) -> int:
        return TrialKey(challenge=self._verifier.challenge.name, agent="search", setting=Setting.L1, repeat=repeat).seed

    @cached_property
    def _probes(self) -> Mapping[str, Tried]:
        return choose_probes(self._survey)

    @property
    def _valid_probes(self) -> list[Tried]:
        return [tried for tried in self._probes.values() if tried.valid]

    @cached_property
    def _baseline_changes(self) -> dict[str, list[Tried]]:
        """For each knob, the baseline with each other value of it."""
        survey, baseline = self._survey, self._verifier.baseline_design
        return {name: list(map(survey.attempt, survey.changes(baseline, name))) for name in self._card.space}

    def _cheapest(self, metric: str) -> Design:
        """The baseline, with each knob at the value that saves most when it is changed alone."""
        survey = self._survey
        baseline = Tried(self._verifier.baseline_design, self._verifier.baseline())
        values = {}
        for name, changes in self._baseline_changes.items():
            valid = [baseline, *(tried for tried in changes if tried.valid)]
            cheapest = min(valid, key=lambda tried: (_cost(tried, metric), -(tried.merit or 1)))
            if chosen := survey.values(cheapest.design):
                values[name] = chosen[name]
        return survey.with_values(baseline.design, values)

    def _effect(self, tried: Tried) -> object:
        """What a knob has to move: whether the design is valid, its merit, or a constrained metric."""
        constrained = [rule.metric for rule in self._card.constraints]
        costs = [metrics[name] for metrics in tried.evaluation.workloads.values() for name in constrained]
        return tried.valid, tried.merit, costs

    def _best_design(self, best: Tried | None, at_most: float, context: str = "") -> Figure:
        if best is None:
            return Figure(0, f"{context}no design was valid", at_most=at_most)
        detail = f"{context}the best design scores {best.merit:.3f}"
        if self._verifier.has_holdout:
            detail += f", and {self._survey.final(best).merit:.3f} on the hold-out"
        design = nest(self._survey.values(best.design) or {})
        return Figure(self._survey.attainment(best), detail, at_most=at_most, design=design)

    def _ranking(self, merits: list[float]) -> Figure:
        """The probes' merits elsewhere, against their scores. One that is invalid there ranks last."""
        tau, reason = kendall_tau(list(zip((tried.merit for tried in self._valid_probes), merits, strict=True)))
        invalid = merits.count(0)
        return Figure(tau, f"{invalid} of {len(merits)} are not valid there" if invalid else reason, at_least=0.8)


def _cost(tried: Tried, metric: str) -> float:
    """A constraint holds on every workload, so the dearest one counts."""
    return max(metrics.get(metric, math.inf) for metrics in tried.evaluation.workloads.values())
