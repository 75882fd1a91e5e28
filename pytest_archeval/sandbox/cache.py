"""The user's cache: things that are built once, under a lock, and shared by all workers and runs.

A cache can lose files, to a purge of scratch space or a full disk. So each tree has an inventory beside it, is
compared with that when it is used, and is built again if it differs.
"""

import hashlib
import json
import logging
import math
import os
import shutil
import stat
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

import platformdirs
from filelock import FileLock

from ..schema.errors import BadInput

log = logging.getLogger("pytest_archeval")
T = TypeVar("T")

_SMALL_TREE = 20
"""A tree with no more entries than this is compared at every use."""
_SECONDS_PER_ENTRY = 0.002
"""How long a larger one is trusted after a comparison, which then takes well under 1% of the time."""


def cache_root() -> Path:
    return Path(os.environ.get("ARCHEVAL_CACHE") or platformdirs.user_cache_path("pytest-archeval")).absolute()


def digest(*parts: str | bytes) -> str:
    encoded = (part.encode(errors="surrogateescape") if isinstance(part, str) else part for part in parts)
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in encoded)).hexdigest()[:32]


def lock(name: str) -> FileLock:
    """A lock across the threads and processes of this user. The kernel frees it when its holder dies."""
    return FileLock(_writable(cache_root() / "locks") / name)


def tree_path(name: str) -> Path:
    return cache_root() / "trees" / name


def cached_tree(name: str, build: Callable[[Path], object]) -> Path:
    """The directory `name`, which `build` fills on first use, and again if it is damaged."""
    path = tree_path(name)
    tree = _trees.setdefault(path, _Tree(path))
    tree.build = build
    tree.repair(thorough=False)
    return path


def repair(paths: Iterable[Path], thorough: bool = False) -> tuple[int, ...]:
    """Build again those of these trees that are damaged. Large ones are looked at now and then, unless `thorough`.

    The answer differs from an earlier one if any process has repaired one of them since. What was computed from
    them in between cannot be trusted.
    """
    # What is mounted is a tree, or a directory at the top of one.
    trees = (_trees.get(path) or _trees.get(path.parent) for path in paths)
    return tuple(tree.repair(thorough) for tree in trees if tree)


def write_atomically(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        partial.write_text(text, encoding="utf-8")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def announce(task: str) -> Iterator[None]:
    """Tell the user about a slow step that happens once."""
    log.info("%s ...", task)
    start = time.monotonic()
    yield
    log.info("%s: done in %.0f s", task, time.monotonic() - start)


class locked_property(Generic[T]):
    """A `cached_property` that one thread computes while the others wait."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: object = None) -> T:
        name, attributes = self._compute.__name__, vars(instance)
        with attributes.setdefault(f"{name} lock", threading.RLock()):
            if name not in attributes:
                attributes[name] = self._compute(instance)
        return cast(T, attributes[name])


class _Tree:
    build: Callable[[Path], object]

    def __init__(self, path: Path) -> None:
        self._path = path
        self._inventory = path.with_name(f"{path.name}.inventory")
        self._lock = threading.Lock()
        self._trusted_until = -math.inf
        self._version = 0

    def repair(self, thorough: bool) -> int:
        """Returns a number that changes with each build."""
        with self._lock:
            trusted = not thorough and time.monotonic() < self._trusted_until and self._path.is_dir()
            if not trusted and not self._is_whole():
                with lock(self._path.name):
                    if not self._is_whole():
                        self._rebuild()
                        self._is_whole()  # Takes note of the new version.
            return self._version

    def _is_whole(self) -> bool:
        """Compare the tree with its inventory. If it is whole, note its version and how long it can be trusted."""
        try:
            inventory = json.loads(self._inventory.read_bytes())
            version, entries = inventory["version"], inventory["entries"]
            top = f"{self._path}/"
            if any(_describe(top + name) != entry for name, entry in entries.items()):
                return False
        except (OSError, ValueError):
            return False
        self._version = version
        if len(entries) > _SMALL_TREE:
            self._trusted_until = time.monotonic() + len(entries) * _SECONDS_PER_ENTRY
        return True

    def _rebuild(self) -> None:
        partial = _writable(self._path.parent) / f"{self._path.name}.partial"
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        try:
            self.build(partial)
            _make_readable(partial)
            names = [".", *(str(path.relative_to(partial)) for path in partial.rglob("*"))]
            entries = {name: _describe(f"{partial}/{name}") for name in names}
            _move_over(partial, self._path)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
        write_atomically(self._inventory, json.dumps({"version": time.time_ns(), "entries": entries}))


_trees: dict[Path, _Tree] = {}
"""Those that this process has used."""


def _describe(path: str) -> int:
    """A regular file's size. Anything else is a negative number that tells its kind."""
    status = os.lstat(path)
    return status.st_size if stat.S_ISREG(status.st_mode) else -stat.S_IFMT(status.st_mode)


def _move_over(new: Path, old: Path) -> None:
    """Directories stay where they are, because running sandboxes have them mounted."""
    if not (_is_directory(new) and _is_directory(old)):
        if _is_directory(new) or _is_directory(old):
            _remove(old)
        new.replace(old)
        return
    names = set(os.listdir(new))
    for name in names:
        _move_over(new / name, old / name)
    for name in set(os.listdir(old)) - names:
        _remove(old / name)


def _is_directory(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _remove(path: Path) -> None:
    if _is_directory(path):
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _writable(directory: Path) -> Path:
    try:
        if os.access(directory, os.W_OK):
            return directory
        directory.mkdir(parents=True, exist_ok=True)
        cause = None if os.access(directory, os.W_OK) else "it is read-only"
    except OSError as error:
        cause = error.strerror
    if cause:
        raise BadInput(f"cannot write to the cache {cache_root()} ({cause}): set ARCHEVAL_CACHE to another directory")
    return directory


def _make_readable(tree: Path) -> None:
    """A sandbox runs as a user of its own, whatever the umask here is."""
    for path in (tree, *tree.rglob("*")):
        mode = path.lstat().st_mode
        wanted = mode | (0o555 if mode & stat.S_IXUSR else 0o444)
        if wanted != mode and not stat.S_ISLNK(mode):
            path.chmod(wanted)
