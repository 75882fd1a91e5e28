"""Move files across the sandbox's boundary. Only regular files of bounded size ever leave."""

from __future__ import annotations

import errno
import os
import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .wire import Emit, Header

ROOT = "/workspace"
MAX_ENTRIES = 200_000
MAX_NAME = 500
MAX_LISTED = 2000
_seen: dict[str, tuple[int, ...]] = {}
_unread: set[str] = set()


def write(body: bytes, files: list[tuple[str, int, bool]]) -> None:
    start = 0
    for name, size, executable in files:
        path = os.path.join(ROOT, name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if os.path.lexists(path):
            os.unlink(path)
        with open(path, "xb") as file:
            file.write(body[start : start + size])
            os.fchmod(file.fileno(), 0o755 if executable else 0o644)
        start += size


def read(emit: Emit, paths: list[str], trees: list[str], file_limit: int, total_limit: int, count_limit: int) -> None:
    """Send each of `paths`, and each file below `trees`, or the reason why it cannot be sent."""
    below = sorted(name for tree in trees for name, _ in _walk(tree))
    for name in paths + below[:count_limit]:
        try:
            data, executable = _load(name, min(file_limit, total_limit))
        except OSError as error:
            emit({"path": name, "problem": _explain(name, error)}, b"")
        else:
            total_limit -= len(data)
            emit({"path": name, "executable": executable}, data)


def watch_reads(paths: list[str]) -> None:
    """Clear each file's time of access, which the kernel sets again when anything reads the file."""
    for name in paths:
        path = os.path.join(ROOT, name)
        os.utime(path, ns=(0, os.stat(path).st_mtime_ns))
    _unread.update(paths)


def changes() -> Header:
    """The files that were written or deleted since the last call, and the watched ones that were first read."""
    global _seen
    found = dict(_walk(""))
    before, _seen = _seen, {name: (each.st_ino, each.st_size, each.st_ctime_ns) for name, each in found.items()}
    written = sorted(name for name, state in _seen.items() if before.get(name) != state)
    deleted = sorted(before.keys() - _seen.keys())
    first_read = sorted(name for name in _unread & found.keys() if found[name].st_atime)
    _unread.difference_update(first_read)
    return {"written": written[:MAX_LISTED], "deleted": deleted[:MAX_LISTED], "read": first_read[:MAX_LISTED]}


def wipe() -> None:
    import shutil

    for top in filter(os.path.isdir, (ROOT, "/tmp", "/dev/shm", "/dev/mqueue")):
        for entry in os.scandir(top):
            (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)


def _walk(tree: str) -> Iterator[tuple[str, os.stat_result]]:
    pending, budget = [tree], MAX_ENTRIES
    while pending and budget > 0:
        directory = pending.pop()
        try:
            for entry in os.scandir(os.path.join(ROOT, directory)):
                name, budget = os.path.join(directory, entry.name), budget - 1
                if len(name) > MAX_NAME:
                    continue
                if not entry.is_dir(follow_symlinks=False):
                    yield name, entry.stat(follow_symlinks=False)
                elif entry.name not in (".git", "__pycache__"):
                    pending.append(name)
        except OSError:
            continue


def _load(name: str, limit: int) -> tuple[bytes, bool]:
    path = os.path.normpath(os.path.join(ROOT, name))
    if os.path.realpath(path) != path:
        raise OSError(errno.ELOOP, "is a link, or lies behind one: make it a regular file")
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "is not a regular file")
        if status.st_size > limit:
            raise OSError(errno.EFBIG, f"is too large: {status.st_size} bytes, where the limit is {limit}")
        return os.read(descriptor, status.st_size), bool(status.st_mode & stat.S_IXUSR)
    finally:
        os.close(descriptor)


def _explain(name: str, error: OSError) -> str:
    if error.errno == errno.ENOENT:
        twins = [other for other, _ in _walk("") if other.lower() == name.lower()]
        return f"is missing: rename {twins[0]}" if twins else "is missing"
    return f"cannot be read: {error.strerror}" if error.filename else str(error.strerror)
