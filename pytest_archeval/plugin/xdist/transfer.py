"""A trial's directory on its way from another machine: a tar archive in pieces, and then the trial's key."""

import shutil
import tarfile
import tempfile
from pathlib import Path
from typing import Any

from ...schema.result import TrialKey
from ...store.directories import RunDirectory

_PIECE = 4 << 20


def send_trial(channel: Any, key: TrialKey, run: RunDirectory) -> None:
    """Moves the directory, so that a worker's disk does not fill."""
    directory = run.trial(key).path
    if not directory.is_dir():
        return
    with tempfile.TemporaryFile() as file:
        with tarfile.open(fileobj=file, mode="w") as archive:
            archive.add(directory, ".")
        file.seek(0)
        while piece := file.read(_PIECE):
            channel.send(piece)
    channel.send(key.model_dump_json())
    shutil.rmtree(directory)


class Inbox:
    """Stores one worker's trials. Each appears in the run whole, or not at all."""

    def __init__(self, run: RunDirectory) -> None:
        self._run = run
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - until `close`

    def receive(self, message: bytes | str) -> TrialKey | None:
        """Returns the key of a trial that has now been stored. Raises OSError or TarError."""
        if isinstance(message, bytes):
            self._file.write(message)
            return None
        key = TrialKey.model_validate_json(message)
        try:
            self._file.seek(0)
            with (
                tarfile.open(fileobj=self._file) as archive,
                tempfile.TemporaryDirectory(prefix=".incoming-", dir=self._run.path) as incoming,
            ):
                archive.extraction_filter = getattr(tarfile, "data_filter", None)  # From Python 3.11.4.
                unpacked = Path(incoming, "trial")
                archive.extractall(unpacked)
                unpacked.replace(self._run.begin(key).path)
            return key
        finally:
            self._file.seek(0)
            self._file.truncate()

    def close(self) -> None:
        self._file.close()
