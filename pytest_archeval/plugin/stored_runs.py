"""Keep pytest away from the files that agents left in stored runs. Importing one would run it on the host."""

from collections.abc import Iterable
from pathlib import Path

import pytest


def is_submissions(path: Path) -> bool:
    """Whether it is the directory in which a trial keeps an agent's files."""
    marks = ("../events.jsonl", "../result.json", "../workspace.git")
    return path.name == "submissions" and any((path / mark).exists() for mark in marks)


def refuse_paths_inside(here: Path, arguments: Iterable[str]) -> None:
    """pytest ignores nothing that is named on the command line, and loads the `conftest.py` files around it."""
    for path in [(here / argument.partition("::")[0]).resolve() for argument in arguments] or [here]:
        if any(map(is_submissions, (path, *path.parents))):
            raise pytest.UsageError(f"an agent wrote what is in {path}, so it must not run outside a sandbox")
