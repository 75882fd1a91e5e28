"""The `human` agent."""

from ..trial.trial import Trial


def human(trial: Trial) -> None:
    raise NotImplementedError
