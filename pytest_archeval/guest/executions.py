"""Note which programs the sandbox executes, and which Python modules they import.

The kernel holds up each `execve` until we have read its arguments. Python reports an import with an `execve` that
cannot succeed (see `usercustomize.py`). So whatever ran before a question from the host is in the answer.
"""

from __future__ import annotations

import _thread
import os
import sys

from . import kernel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .wire import Header

IMPORT = "/proc/archeval-import"
MAX_WORDS = 12
MAX_WORD = 200
MAX_PATH = 500
MAX_PER_PROGRAM = 25
MAX_ENTRIES = 4000
"""These two hold between two questions, so that a long build does not crowd out the run that follows it."""

_ALL_THREADS, _LISTEN = 1 | 16, 8
_RECEIVE, _ANSWER = 0xC0502100, 0xC0182101
_NOTICE_BYTES = 80
_GO_ON = bytes(12) + (1).to_bytes(4, sys.byteorder)

_lock = _thread.allocate_lock()
_programs: dict[str, list[list[str]]] = {}
_modules: dict[str, str] = {}
_imported: set[str] = set()


def watch() -> None:
    """From now on. Raises OSError on a kernel before Linux 5.7."""
    listener = kernel.filter_calls({"execve": kernel.NOTIFY}, flags=_ALL_THREADS | _LISTEN)
    _thread.start_new_thread(_listen, (listener,))


def executed() -> Header:
    """The programs since the last call, and the modules that were imported for the first time."""
    global _programs, _modules
    with _lock:
        programs, modules, _programs, _modules = _programs, _modules, {}, {}
    lines = [{"file": file, "argv": argv} for file in programs for argv in programs[file]]
    return {"programs": lines, "modules": modules}


def _listen(listener: int) -> None:
    import fcntl

    while True:
        notice = bytearray(_NOTICE_BYTES)
        try:
            fcntl.ioctl(listener, _RECEIVE, notice)
            try:
                _note(_number(notice[8:12]), _number(notice[32:40]), _number(notice[40:48]))
            finally:
                fcntl.ioctl(listener, _ANSWER, notice[:8] + _GO_ON)
        except (OSError, OverflowError):
            # The process has been killed, keeps its memory private, or gave a bad address.
            continue


def _note(pid: int, path_address: int, argv_address: int) -> None:
    memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
    try:
        path, argv = _text(memory, path_address, MAX_PATH), _words(memory, argv_address)
    finally:
        os.close(memory)
    if path == IMPORT and len(argv) == 2:
        _note_module(*argv)
        return
    file = os.path.normpath(os.path.join(os.readlink(f"/proc/{pid}/cwd"), path))[:MAX_PATH]
    # A search of the PATH tries files that are not there.
    if os.path.isfile(file) and os.access(file, os.X_OK):
        _note_program(file, argv)


def _note_program(file: str, argv: list[str]) -> None:
    with _lock:
        known = _programs.get(file, [])
        if argv not in known and len(known) < MAX_PER_PROGRAM and len(_programs) < MAX_ENTRIES:
            _programs[file] = [*known, argv]


def _note_module(name: str, file: str) -> None:
    with _lock:
        if file not in _imported and len(_modules) < MAX_ENTRIES:
            _imported.add(file)
            _modules[name] = file


def _words(memory: int, address: int) -> list[str]:
    pointers, words = os.pread(memory, 8 * MAX_WORDS, address), []
    for start in range(0, len(pointers), 8):
        pointer = _number(pointers[start : start + 8])
        if not pointer:
            break
        words.append(_text(memory, pointer, MAX_WORD))
    return words


def _text(memory: int, address: int, limit: int) -> str:
    return os.pread(memory, limit, address).partition(b"\0")[0].decode(errors="replace")


def _number(data: bytes | bytearray) -> int:
    return int.from_bytes(data, sys.byteorder)
