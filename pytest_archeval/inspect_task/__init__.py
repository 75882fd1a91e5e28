"""Our challenges as a task of Inspect AI: `inspect eval pytest_archeval/archeval`."""

from .task import archeval

__all__ = ["archeval"]
