"""Programs of the system that some tests start."""

import os
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

PATH = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", "/sbin"])


def require(*programs, packages):
    """Skip unless this is root on a machine with the programs. Where CI=true, fail instead."""
    if os.getuid() or not all(shutil.which(program, path=PATH) for program in programs):
        _give_up(f"needs root, and {', '.join(programs)}: apt-get install {packages}")


def require_python_module(module, packages):
    """The system's own Python, if it has the module. Otherwise as `require`."""
    python = "/usr/bin/python3"
    if not shutil.which(python) or subprocess.run([python, "-c", f"import {module}"], capture_output=True).returncode:
        _give_up(f"needs {module} for {python}: apt-get install {packages}")
    return python


def _give_up(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def eventually(condition, seconds=120):
    """Whether the condition comes true within a generous wait."""
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return met


def lingers(marker):
    """Whether a process with the marker in its command line is still there after a generous wait."""

    def is_gone():
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):
                if marker.encode() in path.read_bytes():
                    return False
        return True

    return not eventually(is_gone, seconds=30)
