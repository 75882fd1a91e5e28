"""The `search` agent: Optuna's TPE over the design space that a card declares. It reads nothing else."""

import json
import warnings
from contextlib import suppress
from typing import Any

import optuna

from ..schema.documents import parse_json
from ..schema.space import Knob, Space, accept_design, flatten, nest
from ..trial.trial import Trial

RANDOM_TRIES = 6
MAX_REPEATS = 100


def search(trial: Trial) -> None:
    """Begins with the starter. An invalid design counts as a score of zero."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with warnings.catch_warnings(action="ignore"):
        sampler = optuna.samplers.TPESampler(seed=trial.seed, n_startup_trials=RANDOM_TRIES, multivariate=False)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    deliverable = trial.deliverables[0]
    with suppress(ValueError, OSError):
        starter = accept_design(parse_json(trial.read(deliverable).encode()), trial.space)
        study.enqueue_trial(_parameters(flatten(starter, trial.space), trial.space))
    scores: dict[str, float] = {}
    repeats = 0
    while not trial.over and repeats < MAX_REPEATS:
        point = study.ask()
        design = json.dumps(nest({name: _suggest(point, name, knob) for name, knob in trial.space.items()}), indent=1)
        repeats = repeats + 1 if design in scores else 0
        if design not in scores:
            trial.write(deliverable, design + "\n")
            scores[design] = trial.submit_and_wait().merit
        study.tell(point, scores[design])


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


def _parameters(values: dict[str, Any], space: Space) -> dict[str, Any]:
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
