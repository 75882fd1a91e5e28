"""A queue for the machine's cores, shared by all workers, so that load changes no verdict."""

import fcntl
import os
import socket
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import FileIO

from ..sandbox.cache import cache_root, digest

_OURS = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1)
_NAMES = [digest(socket.gethostname(), str(number)) for number in _OURS]
"""Several machines, and batch jobs that are given different cores of one, may share the cache."""
_TURNSTILE = f"core-queue-{digest(*_NAMES)}"
CORES = len(_NAMES)

_line: deque[threading.Event] = deque()
"""This process's waiting threads, in order. Only the first looks for a core, and the others sleep."""
_line_lock = threading.Lock()
_freed = threading.Event()
"""Tells the first that a thread of this process has given a core back. Other processes cannot tell it."""


@contextmanager
def core(while_waiting: Callable[[], None]) -> Iterator[None]:
    """Hold one core. `while_waiting` raises to give up."""
    locks = cache_root() / "locks"
    locks.mkdir(parents=True, exist_ok=True)
    with _first_in_line(while_waiting):
        # Only the holder of the turnstile looks for a core, so a busy worker cannot starve the others.
        turnstile = _first_free([f"{locks}/{_TURNSTILE}"], while_waiting)
        try:
            held = _first_free([f"{locks}/core-{name}" for name in _NAMES], while_waiting)
        finally:
            _release(turnstile)
    try:
        yield
    finally:
        _release(held)
        _freed.set()


@contextmanager
def _first_in_line(while_waiting: Callable[[], None]) -> Iterator[None]:
    turn = threading.Event()
    try:
        with _line_lock:
            _line.append(turn)
            _line[0].set()
        while not turn.wait(1):
            while_waiting()
        yield
    finally:
        with _line_lock:
            _line.remove(turn)
            if _line:
                _line[0].set()


def _first_free(paths: list[str], while_waiting: Callable[[], None]) -> FileIO:
    """Plain `flock`, because `filelock` would cost each stage 2 ms. The kernel frees it when its holder dies."""
    pause = 0.001
    while True:
        _freed.clear()
        for path in paths:
            file = FileIO(path, "a")
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                file.close()
            else:
                return file
        while_waiting()
        pause = min(pause * 1.2, 0.02)
        _freed.wait(pause)


def _release(file: FileIO) -> None:
    """Closing is not enough if a fork of this process has the file too."""
    with file:
        fcntl.flock(file, fcntl.LOCK_UN)
