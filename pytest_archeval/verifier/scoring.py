"""Constraints, gates, the score, the reward and rank correlation: pure functions of metrics."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from statistics import fmean, geometric_mean

from ..schema.card import Card, Constraint, Metric, Target
from ..schema.predictions import MIN_CANDIDATES
from ..schema.verdict import Evaluation, Metrics, Outcome, rounded
from .design import GateFailed, Invalid

Workloads = Mapping[str, Metrics]


def geomean(values: Sequence[float]) -> float:
    return values[0] if len(set(values)) == 1 else rounded(geometric_mean(values))


def check_static(constraints: Iterable[Constraint], metrics: Metrics) -> None:
    """Figures that need no simulation are named in every setting."""
    for constraint in constraints:
        if constraint.metric in metrics and not _holds(constraint, metrics[constraint.metric]):
            raise Invalid(f"{constraint.metric} is {metrics[constraint.metric]:.12g}, but must be {constraint.bounds}")


def check_gates(gates: Iterable[str], metrics: Metrics) -> None:
    """A gate that nobody reported has not been passed. One that failed is named first, as it may hide the others."""
    failed = [gate for gate in gates if metrics.get(gate) != 1]
    if failed:
        gate = min(failed, key=lambda name: name not in metrics)
        raise GateFailed(gate, _found(gate, metrics))


def check_measured(metric: Metric, constraints: Iterable[Constraint], metrics: Metrics) -> None:
    value = metrics.get(metric.name, math.nan)
    if metric.kind == "pass" and value != 1:
        raise Invalid("the design did not pass", _found(metric.name, metrics))
    if metric.kind == "fraction" and not 0 <= value <= 1:
        raise Invalid(f"{metric.name} is missing, or not between 0 and 1", _found(metric.name, metrics))
    if not metric.graded:
        _check_positive(metric.name, metrics, bool(metric.floor))
    for constraint in constraints:
        if constraint.metric not in metrics:
            raise Invalid(f"{constraint.metric} was not reported", _found(constraint.metric, metrics))
        if not _holds(constraint, metrics[constraint.metric]):
            raise Invalid(f"{constraint.metric} must be {constraint.bounds}", _found(constraint.metric, metrics))


@contextmanager
def simulating(card: Card, static: Metrics, workload: str) -> Iterator[None]:
    """Around the simulation of a workload and the checks of its metrics: marks a failure that shows an edge."""
    try:
        yield
    except Invalid as failure:
        has_edge = bool(card.gates) or any(constraint.metric not in static for constraint in card.constraints)
        # A program can watch its own figures, and crash or hang in order to report them.
        failure.measured = failure.outcome is Outcome.VALIDATION_REJECT or (has_edge and may_be_program(card))
        failure.log = f"on {workload}: {failure.log}".removesuffix(": ")
        raise


def may_be_program(card: Card) -> bool:
    return not all(name.lower().endswith(".json") for name in card.deliverables)


def failed_evaluation(card: Card, failure: Invalid) -> Evaluation:
    return Evaluation(
        outcome=failure.outcome,
        detail=failure.detail,
        log=failure.log,
        reward=0 if card.rewarded else None,
        accepted=False if card.acceptance else None,
        gate=failure.gate if isinstance(failure, GateFailed) else None,
        measured_rejection=failure.measured,
    )


def scored_evaluation(card: Card, measured: Evaluation, baseline: Workloads) -> Evaluation:
    """A measurement with its score, its reward and whether it is accepted. Raises Invalid."""
    try:
        figures = {
            "score": None if card.metric.graded else score(card.metric, measured.workloads, baseline),
            "reward": reward(card, measured.workloads),
        }
    except Invalid as failure:
        # It tells that every constraint held, without ending the trial as a valid design would.
        failure.measured = True
        raise
    overall = measured.metrics | {name: value for name, value in figures.items() if value is not None}
    # A constrained metric has no mean to bound, so a rule on it must hold on every workload, as the constraint does.
    accepted = True
    for metrics in measured.workloads.values():
        constrained = {name: metrics[name] for name in card.constrained_metrics & metrics.keys()}
        accepted &= accepts(card.acceptance, overall | constrained)
    return measured.model_copy(update=figures | {"accepted": accepted if card.acceptance else None})


def score(metric: Metric, design: Workloads, baseline: Workloads) -> float:
    ratios = [ratio(metric, design[name][metric.name], baseline[name][metric.name]) for name in baseline]
    if not all(0 < value < math.inf for value in ratios):
        raise Invalid(f"{metric.name} is too far from the baseline's to be scored")
    return geomean(ratios)


def ratio(metric: Metric, value: float, baseline: float) -> float:
    value, baseline = (max(number, metric.floor or 0) for number in (value, baseline))
    return value / baseline if metric.direction == "higher" else baseline / value


def reward(card: Card, design: Workloads) -> float | None:
    """Of a valid design: the mean of a graded metric, else the geomean of each workload's weighted reward."""
    if card.metric.graded:
        return _mean([metrics[card.metric.name] for metrics in design.values()])
    if not card.reward:
        return None
    losses = [sum(_loss(target, metrics) for target in card.reward) for metrics in design.values()]
    return rounded(math.exp(-fmean(losses)))


def accepts(rules: Iterable[Constraint], figures: Metrics) -> bool:
    return all(_holds(rule, figures.get(rule.metric, math.nan)) for rule in rules)


def combine(metric: Metric, workloads: Workloads, constraints: Sequence[Constraint]) -> Metrics:
    """One value for each metric that all workloads have: a mean, but for a constrained one the worst."""
    combined = {}
    for name in next(iter(workloads.values())):
        values = [metrics[name] for metrics in workloads.values() if name in metrics]
        if len(values) < len(workloads):
            continue
        bounds = [constraint for constraint in constraints if constraint.metric == name]
        if name != metric.name:
            combined[name] = _worst(values, bounds) if bounds else _typical(values)
            continue
        # The score and the predictions are about the mean, so the scored metric keeps it under its own name.
        combined[name] = _mean(values) if metric.graded else _typical([max(v, metric.floor or 0) for v in values])
        if bounds:
            combined[f"worst_{name}"] = _worst(values, bounds)
    return combined


def kendall_tau(pairs: Sequence[tuple[float, float]]) -> tuple[float | None, str]:
    """τ-b of (predicted, measured) pairs, or why there is none. Rounded, so that 3/5 reaches a threshold of 0.6."""
    if len(pairs) < MIN_CANDIDATES:
        return None, f"too few measurements: {len(pairs)}, and τ needs {MIN_CANDIDATES}"
    predicted, measured = zip(*pairs, strict=True)
    if len(set(predicted)) == 1:
        return None, "the predictions are constant"
    if len(set(measured)) == 1:
        return None, "the measurements are all tied"
    # SciPy has this too, but takes a second to import.
    import numpy as np

    values = np.array(pairs, dtype=float)
    agreement, untied = 0, np.zeros(2)
    for place, row in enumerate(values):
        later = values[place + 1 :]
        signs = (later > row).astype(int) - (later < row)
        agreement += int(signs.prod(axis=1).sum())
        untied += np.abs(signs).sum(axis=0)
    return round(agreement / math.sqrt(untied.prod()), 12), ""


def _typical(values: Sequence[float]) -> float:
    return geomean(values) if min(values) > 0 else fmean(values)


def _worst(values: Sequence[float], constraints: Sequence[Constraint]) -> float:
    """The value that is nearest to any of the bounds, or furthest beyond one."""
    low = max((each.min for each in constraints if each.min is not None), default=None)
    high = min((each.max for each in constraints if each.max is not None), default=None)
    if low is None:
        return max(values)
    if high is None or min(values) - low < high - max(values):
        return min(values)
    return max(values)


def _mean(values: Sequence[float]) -> float:
    return rounded(fmean(values))


def _loss(target: Target, metrics: Metrics) -> float:
    lower = target.direction == "lower"
    _check_positive(target.metric, metrics, or_zero=lower)
    value = metrics[target.metric]
    return target.weight * math.log(max(1, value / target.target if lower else target.target / value))


def _check_positive(name: str, metrics: Metrics, or_zero: bool) -> None:
    value = metrics.get(name, math.nan)
    if not (math.isfinite(value) and (value > 0 or (value == 0 and or_zero))):
        raise Invalid(f"{name} is missing, zero, negative or not finite", _found(name, metrics))


def _holds(constraint: Constraint, value: float) -> bool:
    above = constraint.min is None or value >= constraint.min
    return math.isfinite(value) and above and (constraint.max is None or value <= constraint.max)


def _found(name: str, metrics: Metrics) -> str:
    if name in metrics:
        return f"{name} was {metrics[name]:.12g}"
    return f"the simulator reported no {name}, only: {', '.join(metrics) or 'nothing'}"
