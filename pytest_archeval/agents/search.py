"""The `search` agent: Optuna's TPE over the design space that a card declares. It reads nothing else."""

import random
import warnings
from collections.abc import Callable
from typing import Any

import optuna

from ..schema.space import Knob, Space, Values, design_text, knob_values
from ..trial.trial import Trial

RANDOM_TRIES = 6
REPEATS_BEFORE_CHANCE = 3
MAX_REPEATS = 100


def search(trial: Trial) -> None:
    """Begins with the starter. An invalid design counts as a score of zero."""
    deliverable = trial.deliverables[0]

    def submit(values: Values) -> float:
        trial.write(deliverable, design_text(values))
        return trial.submit_and_wait().merit

    try:
        starter = knob_values(trial.read(deliverable).encode(), trial.space)
    except (ValueError, OSError):
        starter = None
    explore(trial.space, starter, trial.seed, submit, over=lambda: trial.over)


def explore(
    space: Space, first: Values | None, seed: int, merit: Callable[[Values], float], over: Callable[[], bool]
) -> None:
    """Ask for the merit of one new design after another. `archeval check --deep` searches with this too."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with warnings.catch_warnings(action="ignore"):
        guided = optuna.samplers.TPESampler(seed=seed, n_startup_trials=RANDOM_TRIES, multivariate=False)
    blind, chance = optuna.samplers.RandomSampler(seed=seed), random.Random(seed)
    study = optuna.create_study(direction="maximize", sampler=guided)
    if first:
        study.enqueue_trial(_parameters(first, space))
    merits: dict[str, float] = {}
    repeats = 0
    while not over() and repeats < MAX_REPEATS:
        point = study.ask()
        values = {name: _suggest(point, name, knob) for name, knob in space.items()}
        text = design_text(values)
        if text in merits:
            repeats += 1
        else:
            repeats = 0
            merits[text] = merit(values)
        study.tell(point, merits[text])
        study.sampler = guided
        if repeats >= REPEATS_BEFORE_CHANCE:
            # TPE has settled on a design, and would propose it hundreds of times. Draw ever more of its knobs anew.
            kept = max(0, len(point.params) - repeats // REPEATS_BEFORE_CHANCE)
            study.enqueue_trial(dict(chance.sample(sorted(point.params.items()), kept)))
            study.sampler = blind


def _suggest(point: optuna.Trial, name: str, knob: Knob) -> Any:
    low, high = knob.bounds
    if knob.permutation:
        ranks = [point.suggest_float(f"{name}[{index}]", 0, 1) for index in range(len(knob.permutation))]
        return [item for _, item in sorted(zip(ranks, knob.permutation, strict=True))]
    if knob.choices and all(type(choice) in (int, float) for choice in knob.choices):
        return knob.choices[point.suggest_int(name, 0, len(knob.choices) - 1)]
    if knob.choices:
        return knob.choices[point.suggest_categorical(name, range(len(knob.choices)))]
    if knob.whole:
        return point.suggest_int(name, int(low), int(knob.largest), step=knob.step)
    return point.suggest_float(name, low, high)


def _parameters(values: Values, space: Space) -> dict[str, Any]:
    """The inverse of `_suggest`."""
    parameters: dict[str, Any] = {}
    for name, knob in space.items():
        if knob.permutation:
            order = values[name]
            parameters |= {
                f"{name}[{i}]": (order.index(item) + 0.5) / len(order) for i, item in enumerate(knob.permutation)
            }
        else:
            parameters[name] = knob.choices.index(values[name]) if knob.choices else values[name]
    return parameters
