"""Follow a file to which other threads or processes append lines."""

from pathlib import Path


class GrowingFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._bytes_read = 0

    def new_lines(self) -> list[bytes]:
        """Those since the last call. A line that is still being written is left for the next one."""
        try:
            with self._path.open("rb") as file:
                file.seek(self._bytes_read)
                added = file.read()
        except FileNotFoundError:
            return []
        whole_lines = added[: added.rfind(b"\n") + 1]
        self._bytes_read += len(whole_lines)
        return whole_lines.splitlines()
