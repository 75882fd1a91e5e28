"""The machine that the tests run on: its programs, its processes, and waiting for them."""

import os
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

PATH = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", "/sbin"])


def require(*programs, packages):
    """Gives up unless this is root on a machine with the programs."""
    if os.getuid() or not all(shutil.which(program, path=PATH) for program in programs):
        give_up(f"needs root, and {', '.join(programs)}: apt-get install {packages}")


def require_python_module(module, packages):
    """The system's own Python, if it has the module. Otherwise as `require`."""
    python = "/usr/bin/python3"
    if not shutil.which(python) or subprocess.run([python, "-c", f"import {module}"], capture_output=True).returncode:
        give_up(f"needs {module} for {python}: apt-get install {packages}")
    return python


def give_up(reason):
    """Skip the test, or fail it where CI=true."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def copy_sources(directory, copy):
    """Without bytecode, whose temporary files come and go while other tests import."""
    return shutil.copytree(directory, copy, ignore=shutil.ignore_patterns("__pycache__"))


def eventually(condition, seconds=120):
    """Whether the condition comes true within a generous wait."""
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return met


def is_running(marker):
    """Whether a process, in a sandbox or not, has the marker in its command line."""
    # Not `glob`, which can raise if a process ends meanwhile.
    for pid in filter(str.isdecimal, os.listdir("/proc")):
        with suppress(OSError):
            if marker.encode() in Path("/proc", pid, "cmdline").read_bytes():
                return True
    return False


def lingers(marker):
    """Whether such a process is still there after a generous wait."""
    return not eventually(lambda: not is_running(marker))
