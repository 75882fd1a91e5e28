"""Runs on another machine before its worker starts: unpack the project in a temporary directory, and go there.

execnet sends this file's source, so it imports only the standard library.
"""

import atexit
import fcntl
import io
import os
import shutil
import tarfile
import tempfile
from contextlib import ExitStack, suppress
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

_PREFIX = "archeval-worker-"


def unpack_project(channel: Any) -> None:
    """Answers with the release that is installed here, and a place for the worker's trials."""
    _sweep()
    made = Path(tempfile.mkdtemp())
    _hold(made)
    home = made.rename(made.with_name(_PREFIX + made.name))
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    (home / "project").mkdir()
    with tarfile.open(fileobj=io.BytesIO(channel.receive())) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # From Python 3.11.4.
        archive.extractall(home / "project")
    os.chdir(home / "project")
    release = next((found.version for found in distributions(name="pytest-archeval")), None)
    channel.send((release, str(home / "run")))


def _hold(directory: Path) -> int:
    """Until this process ends. Raises OSError if another holds the directory."""
    descriptor = os.open(directory, os.O_RDONLY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def _sweep() -> None:
    """Remove what killed workers left."""
    for home in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError), ExitStack() as held:
            held.callback(os.close, _hold(home))
            shutil.rmtree(home)


if __name__ == "__channelexec__":
    unpack_project(globals()["channel"])
