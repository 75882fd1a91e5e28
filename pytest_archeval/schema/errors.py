"""The exceptions that cross module boundaries."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class Fault(Exception):
    """Something that is not the agent's doing went wrong. The trial is an error, and is not scored."""


class BadInput(Fault):
    """A file or option of the user's cannot be used."""


class ProviderError(Fault):
    """The model's provider failed. An agent raises this so that the outage does not count against it."""


class RunStopped(Fault):
    """No further trial can succeed, as with a wrong key or a spent budget. The run stops, and can be resumed."""


class Unavailable(Fault):
    """A simulator is not installed. The message is the remedy."""


class Refused(Exception):
    """The agent asked for something that it cannot have. The trial goes on."""


class TrialOver(Exception):
    """The trial has ended. An agent that lets this pass ends normally."""


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """A full disk is a fault, and must not count against the agent."""
    try:
        yield
    except OSError as error:
        raise Fault(f"cannot write to {path}: {error}") from None
