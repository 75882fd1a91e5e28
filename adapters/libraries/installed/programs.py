"""Runs programs from the user's installation."""

from pathlib import Path

from pytest_archeval.guest.kit import run

INSTALLATION = Path("/installation")


def run_installed(program: str, *arguments: str | Path, **env: str) -> str:
    """A relative `program` is in the installation.

    The library paths that its build recorded do not exist in the sandbox, and neither does the loader's cache.
    """
    libraries = ":".join(str(INSTALLATION / directory) for directory in (".", "lib", "build/lib", "/usr/local/lib"))
    return run([INSTALLATION / program, *arguments], env={"LD_LIBRARY_PATH": libraries, **env})
