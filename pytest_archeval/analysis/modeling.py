"""L3: whether an agent's model ranks designs, and whether it knows how good its own design is."""

from collections.abc import Sequence
from math import inf, isfinite
from typing import NamedTuple

from ..schema.predictions import MAX_RANGE_FACTOR, MIN_CANDIDATES, PASSING_TAU
from ..schema.result import Result
from ..schema.verdict import Record
from ..verifier.scoring import kendall_tau, ratio
from .aggregates import geomean, mean, median, present, share, split
from .closure import is_graded


class Funnel(Record):
    """The trials that reached each stage, and all stages before it."""

    scored: int
    candidates_saved: int
    model_runs: int
    tells_apart: int
    three_measured: int
    passed: int


class ModelingFigures(Record):
    median_tau: float | None
    median_probe_tau: float | None = None
    invalid_candidate_rate: float | None = None
    """The mean share of a trial's candidates that were invalid, and so are missing from its τ."""
    median_baseline_error: float | None = None
    """The relative error of the model on the baseline design."""
    cross_tau: float | None
    cross_tau_reason: str
    pass_rate: float | None
    funnel: Funnel
    predictions: int
    """Valid designs with a prediction. The figures below are about these."""
    median_relative_error: float | None
    range_coverage: float | None
    """Over the predictions that state a range. A wide range is no hit."""
    median_range_factor: float | None = None
    """The upper end over the lower. None also if half of the ranges reach zero."""
    wide_ranges: int = 0
    overestimate_rate: float | None
    predicted_wins_lost: int


class Forecast(NamedTuple):
    """The prediction for a valid final design, beside its measurement."""

    challenge: str
    predicted: float
    measured: float
    covered: bool | None
    range_factor: float | None
    """Infinite for a range that reaches zero."""
    overestimate: bool
    predicted_score: float | None
    """Against the baseline as the agent predicted it, else as it was measured."""
    score: float

    @property
    def relative_error(self) -> float:
        return abs(self.predicted - self.measured) / self.measured

    @property
    def lost(self) -> bool:
        """A predicted win that measured below the baseline."""
        return (self.predicted_score or 0) > 1 > self.score


def forecast(result: Result) -> Forecast | None:
    prediction, metric = result.modeling and result.modeling.prediction, result.metric
    if not (prediction and metric and result.score and (measured := result.metrics.get(metric.name))):
        return None
    predicted = max(prediction.predicted, metric.floor or 0)
    baseline = prediction.baseline_predicted or result.baseline_metrics.get(metric.name)
    gain = ratio(metric, predicted, baseline) if predicted and baseline else 0
    return Forecast(
        challenge=result.challenge,
        predicted=predicted,
        measured=measured,
        covered=prediction.covers(measured),
        range_factor=(prediction.range_factor or inf) if prediction.range else None,
        overestimate=predicted > measured if metric.direction == "higher" else predicted < measured,
        predicted_score=gain if 0 < gain < inf else None,
        score=result.score,
    )


def stages_reached(result: Result) -> int:
    """How many of the funnel's stages after `scored` a trial passed."""
    modeling = result.modeling
    if not modeling:
        return 0
    predictions = present(each.predicted for each in modeling.candidates)
    measured = [each for each in modeling.candidates if each.measured is not None]
    taus = [modeling.tau, modeling.probe_tau] if modeling.probes else [modeling.tau]
    stages = [
        len(modeling.candidates) >= MIN_CANDIDATES,
        bool(predictions) and all(each.predicted is not None for each in measured),
        len(set(predictions)) > 1,
        len(measured) >= MIN_CANDIDATES,
        all(tau is not None and tau >= PASSING_TAU for tau in taus),
    ]
    return [*stages, False].index(False)


def owes_model(result: Result) -> bool:
    return result.setting.rules.modeling and result.outcome.scored and not is_graded(result)


def passes(result: Result) -> bool | None:
    return stages_reached(result) == len(Funnel.model_fields) - 1 if owes_model(result) else None


def modeling_figures(results: Sequence[Result]) -> ModelingFigures:
    reached = [stages_reached(result) for result in results if owes_model(result)]
    funnel = {name: sum(count >= stage for count in reached) for stage, name in enumerate(Funnel.model_fields)}
    forecasts = present(map(forecast, results))
    challenges = split((each for each in forecasts if each.predicted_score), lambda each: each.challenge).values()
    predicted = present(geomean(each.predicted_score for each in repeats) for repeats in challenges)
    measured = present(geomean(each.score for each in repeats) for repeats in challenges)
    cross_tau, reason = kendall_tau(list(zip(predicted, measured, strict=True)))
    models = present(result.modeling for result in results)
    factors = present(each.range_factor for each in forecasts)
    typical_factor = median(factors)
    return ModelingFigures(
        median_tau=median(each.tau for each in models),
        median_probe_tau=median(each.probe_tau for each in models),
        invalid_candidate_rate=mean(each.invalid_share for each in models),
        median_baseline_error=median(each.baseline_error for each in models),
        cross_tau=cross_tau,
        cross_tau_reason=reason,
        pass_rate=funnel["passed"] / funnel["scored"] if reached else None,
        funnel=Funnel(**funnel),
        predictions=len(forecasts),
        median_relative_error=median(each.relative_error for each in forecasts),
        range_coverage=share(each.covered for each in forecasts),
        median_range_factor=typical_factor if typical_factor and isfinite(typical_factor) else None,
        wide_ranges=sum(factor > MAX_RANGE_FACTOR for factor in factors),
        overestimate_rate=share(each.overestimate for each in forecasts),
        predicted_wins_lost=sum(each.lost for each in forecasts),
    )
