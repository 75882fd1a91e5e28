"""The user's cache: things that are built once, under a lock, and shared by all workers and runs."""

import hashlib
import logging
import os
import shutil
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs
from filelock import FileLock

log = logging.getLogger("pytest_archeval")


def cache_root() -> Path:
    return Path(os.environ.get("ARCHEVAL_CACHE") or platformdirs.user_cache_path("pytest-archeval")).absolute()


def digest(*parts: str | bytes) -> str:
    encoded = (part.encode(errors="surrogateescape") if isinstance(part, str) else part for part in parts)
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in encoded)).hexdigest()[:32]


def lock(name: str) -> FileLock:
    """A lock across the processes of this user. The kernel frees it when its holder dies."""
    directory = cache_root() / "locks"
    directory.mkdir(parents=True, exist_ok=True)
    return FileLock(directory / name)


def tree_path(name: str) -> Path:
    return cache_root() / "trees" / name


def cached_tree(name: str, build: Callable[[Path], object]) -> Path:
    """The directory `name`, which `build` fills on first use. It appears whole or not at all, and never changes."""
    tree = tree_path(name)
    if tree.is_dir():
        return tree
    with lock(name):
        if not tree.is_dir():
            partial = tree.with_name(f"{name}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            try:
                build(partial)
                _make_readable(partial)
                partial.rename(tree)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return tree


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


def _make_readable(tree: Path) -> None:
    """A sandbox runs as a user of its own, whatever the umask here is."""
    for path in (tree, *tree.rglob("*")):
        mode = path.lstat().st_mode
        if (wanted := mode | (0o555 if mode & stat.S_IXUSR else 0o444)) != mode and not stat.S_ISLNK(mode):
            path.chmod(wanted)
