"""Sets of host files, and read-only copies of them that are named by their content.

A sandbox mounts only such copies. So it sees exactly the files that were chosen and fingerprinted, with links
resolved, and an edit during a run changes no score.
"""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from ..schema.challenge import is_litter
from ..schema.errors import BadInput, Fault
from .cache import cached_tree, digest, repair

T = TypeVar("T")
Listing = Mapping[str, Path]
"""Files by their relative POSIX paths."""


def list_files(root: Path, prefix: str = "") -> dict[str, Path]:
    found = {}
    for directory, subdirectories, names in os.walk(root, followlinks=True):
        subdirectories[:] = [name for name in subdirectories if not is_litter(name)]
        for path in (Path(directory, name) for name in names if not is_litter(name)):
            if not path.is_file():
                raise BadInput(f"{path} is a broken link or not a regular file: remove it")
            found[prefix + path.relative_to(root).as_posix()] = path
    return dict(sorted(found.items()))


def select(root: Path, include: Iterable[str], hide: Iterable[str] = ()) -> dict[str, Path]:
    """The files that match a glob in `include`, unless they or a parent match one in `hide`."""
    hidden = {path for glob in hide for path in root.glob(glob)}
    matches = {path for glob in include for path in root.glob(glob) if path.is_file()}
    return {
        path.relative_to(root).as_posix(): path
        for path in sorted(matches)
        if "__pycache__" not in path.parts and not (hidden and hidden.intersection((path, *path.parents)))
    }


def without(files: Mapping[str, T], *entries: str) -> dict[str, T]:
    """Leave out top-level files and directories."""
    return {name: path for name, path in files.items() if name.partition("/")[0] not in entries}


def file_digest(path: Path) -> str:
    status = path.stat()
    return _file_digest(path, status.st_ino, status.st_size, status.st_ctime_ns)


def tree_digest(files: Listing) -> str:
    return digest(*(part for name in sorted(files) for part in (name, file_digest(files[name]))))


def cached_copy(label: str, files: Listing, finish: Callable[[Path], object] | None = None) -> Path:
    """A copy of the files in the cache. `finish` may add to it."""

    def build(tree: Path) -> None:
        # A damaged copy is made again later, from files that may be in the cache too, or may have been edited.
        repair({parent for path in files.values() for parent in path.parents}, thorough=True)
        if not all(path.is_file() for path in files.values()) or tree_digest(files) != content:
            raise Fault(f"the files of the {label} have changed during the run: start it again")
        for name, path in files.items():
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, tree / name)
            (tree / name).chmod(0o755 if name in executable else 0o644)
        if finish:
            finish(tree)

    executable = {name for name, path in files.items() if path.stat().st_mode & 0o100}
    content = tree_digest(files)
    return cached_tree(f"{label}-{digest(content, *sorted(executable))}", build)


@lru_cache(maxsize=100_000)
def _file_digest(path: Path, *state: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
