"""Constraints, gates, the score and the reward: pure functions of metrics."""

import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, geometric_mean

from ..schema.card import Card, Constraint, Metric, Target
from ..schema.verdict import Metrics
from .design import GateFailed, Invalid

Workloads = Mapping[str, Metrics]


def geomean(values: Sequence[float]) -> float:
    """Rounded to 12 digits, so that rounding error never turns a tie into a win."""
    return values[0] if len(set(values)) == 1 else float(f"{geometric_mean(values):.12g}")


def check_static(constraints: Iterable[Constraint], metrics: Metrics) -> None:
    """Figures that need no simulation are named in every setting."""
    for constraint in constraints:
        if constraint.metric in metrics and not _holds(constraint, metrics[constraint.metric]):
            raise Invalid(f"{constraint.metric} is {metrics[constraint.metric]:.12g}, but must be {constraint.bounds}")


def check_gates(gates: Iterable[str], metrics: Metrics) -> None:
    """A gate that nobody reported has not been passed. One that failed is named first, as it may hide the others."""
    if failed := [gate for gate in gates if metrics.get(gate) != 1]:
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
    return float(f"{math.exp(-fmean(losses)):.12g}")


def accepts(rules: Iterable[Constraint], figures: Metrics) -> bool:
    return all(_holds(rule, figures.get(rule.metric, math.nan)) for rule in rules)


def combine(metric: Metric, workloads: Workloads) -> Metrics:
    """One value for each metric that all workloads have."""
    combined = {}
    for name in next(iter(workloads.values())):
        values = [metrics[name] for metrics in workloads.values() if name in metrics]
        if name == metric.name:
            values = [max(value, metric.floor or 0) for value in values]
        if len(values) == len(workloads):
            if name == metric.name and metric.graded:
                combined[name] = _mean(values)
            else:
                combined[name] = geomean(values) if min(values) > 0 else fmean(values)
    return combined


def _mean(values: Sequence[float]) -> float:
    """Rounded as the geomean is, so that rounding error never misses a threshold."""
    return float(f"{fmean(values):.12g}")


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
