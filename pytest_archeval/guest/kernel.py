"""The system calls that `os` lacks, and seccomp filters.

`_ctypes` stands in for `ctypes`, which takes three times as long to import. The sandbox's Python is pinned.
"""

from __future__ import annotations

import _ctypes
import errno
import os
import sys

NUMBERS = {
    # On x86-64, and on AArch64.
    "add_key": (248, 217),
    "cachestat": (451, 451),
    "execve": (59, 221),
    "fanotify_init": (300, 262),
    "fcntl": (72, 25),
    "flock": (73, 32),
    "inotify_init": (253, 26),
    "inotify_init1": (294, 26),
    "keyctl": (250, 219),
    "landlock_add_rule": (445, 445),
    "landlock_create_ruleset": (444, 444),
    "landlock_restrict_self": (446, 446),
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "mincore": (27, 232),
    "prctl": (157, 167),
    "request_key": (249, 218),
    "seccomp": (317, 277),
    "shmctl": (31, 195),
}
_ARM = os.uname().machine == "aarch64"
_ARCHITECTURE = 0xC00000B7 if _ARM else 0xC000003E
_FIRST_X32_CALL = 0x40000000

# What a filter answers.
ALLOW = 0x7FFF0000
NOTIFY = 0x7FC00000
PRETEND = 0x00050000
"""The call succeeds, and does nothing."""
ABSENT = PRETEND | errno.ENOSYS

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_AT_NUMBER, _AT_ARCHITECTURE, _AT_SECOND_ARGUMENT = 0, 4, 24
_SET_MODE_FILTER = 1
_KEEP_SPECULATION = 4
"""Without this flag, older kernels slow a filtered process down."""


class _Function(_ctypes.CFuncPtr):
    _flags_ = _ctypes.FUNCFLAG_CDECL | _ctypes.FUNCFLAG_USE_ERRNO


class _Pointer(_ctypes._SimpleCData):  # type: ignore[type-arg]
    _type_ = "z"


def call(name: str, *arguments: int | bytes | None) -> int:
    """Raises OSError."""
    syscall = _Function(_ctypes.dlsym(_ctypes.dlopen(None), "syscall"))  # type: ignore[arg-type]
    result: int = syscall(NUMBERS[name][_ARM], *arguments)
    if result < 0:
        number = _ctypes.get_errno()
        raise OSError(number, f"{name}: {os.strerror(number)}")
    return result


def filter_calls(answers: dict[str, int], fcntl_answers: dict[int, int] | None = None, flags: int = 0) -> int:
    """Answer system calls, and commands of `fcntl`, in this thread and in all that it starts. It cannot be undone."""
    # The 32-bit interfaces have other numbers, and would be a way round.
    code = _instruction(_LOAD, _AT_ARCHITECTURE)
    code += _instruction(_IF_EQUAL, _ARCHITECTURE, skip_if_so=1) + _instruction(_RETURN, ABSENT)
    code += _instruction(_LOAD, _AT_NUMBER)
    code += _instruction(_IF_AT_LEAST, _FIRST_X32_CALL, skip_if_not=1) + _instruction(_RETURN, ABSENT)
    code += _cases({NUMBERS[name][_ARM]: answer for name, answer in answers.items()})
    if fcntl_answers:
        code += _instruction(_IF_EQUAL, NUMBERS["fcntl"][_ARM], skip_if_so=1) + _instruction(_RETURN, ALLOW)
        code += _instruction(_LOAD, _AT_SECOND_ARGUMENT) + _cases(fcntl_answers)
    code += _instruction(_RETURN, ALLOW)
    program = (len(code) // 8).to_bytes(8, sys.byteorder) + bytes(_Pointer(code))
    return call("seccomp", _SET_MODE_FILTER, flags | _KEEP_SPECULATION, program)


def _cases(answers: dict[int, int]) -> bytes:
    return b"".join(
        _instruction(_IF_EQUAL, value, skip_if_not=1) + _instruction(_RETURN, answer)
        for value, answer in answers.items()
    )


def _instruction(operation: int, value: int, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
    return operation.to_bytes(2, sys.byteorder) + bytes([skip_if_so, skip_if_not]) + value.to_bytes(4, sys.byteorder)
