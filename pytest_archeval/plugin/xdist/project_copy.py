"""What a worker on another machine is given: a copy of the project, and a command line that is valid in that copy."""

import io
import os
import shlex
import tarfile
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

import pytest

from ...schema.challenge import SUITE, is_litter
from ...schema.errors import BadInput

MAX_MB = 256
_NOT_THE_PROJECT = (("pyvenv.cfg",), ("conda-meta",), ("run.json", "trials"))
"""A directory with all the entries of one of these is an environment, or a stored run."""


def pack_project(config: pytest.Config) -> bytes:
    """The root directory if it is a project, else only the paths on the command line."""
    root = config.rootpath
    is_project = config.inipath or any((root / name).exists() for name in ("conftest.py", "challenges", "adapters"))
    given = [path if path.is_dir() else path.parent for path in _paths(config).values() if path.is_relative_to(root)]
    ignored = [*config.getoption("rsyncignore"), *map(str, config.getini("rsyncignore")), "node_modules"]
    tops = [root, *given] if is_project else given
    files = {path for top in tops for path in _walk(top, ignored)}
    if config.inipath:
        files.add(root / _relative(config.inipath, root))
    megabytes = sum(path.stat().st_size for path in files) >> 20
    if megabytes > MAX_MB:
        raise BadInput(
            f"{root} holds {megabytes} MB, and at most {MAX_MB} MB are copied to other machines: "
            "leave out what they do not need with --rsyncignore=GLOB"
        )
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", dereference=True) as archive:
        for path in sorted(files):
            archive.add(path, path.relative_to(root))
    return packed.getvalue()


def remote_arguments(config: pytest.Config) -> list[str]:
    """For a worker whose working directory is its copy of the root directory."""
    root, paths = config.rootpath, _paths(config)

    def translate(argument: str) -> str:
        if argument not in paths:
            return argument
        _, separator, item = argument.partition("::")
        shipped = paths[argument].is_relative_to(SUITE / "challenges") and not paths[argument].is_relative_to(root)
        return _relative(paths[argument], SUITE if shipped else root) + separator + item

    arguments = [*shlex.split(os.environ.get("PYTEST_ADDOPTS", "")), *map(str, config.invocation_params.args)]
    settings = [f"--config-file={_relative(config.inipath, root)}"] if config.inipath else []
    return [*map(translate, arguments), *settings, "--rootdir=.", "--confcutdir=."]


def _paths(config: pytest.Config) -> dict[str, Path]:
    """The command line's paths and item ids that exist here."""
    here = config.invocation_params.dir
    found = {argument: here / argument.partition("::")[0] for argument in config.option.file_or_dir}
    return {argument: Path(os.path.normpath(path)) for argument, path in found.items() if path.exists()}


def _relative(path: Path, root: Path) -> str:
    if not path.is_relative_to(root):
        raise BadInput(f"other machines get a copy of {root}, and {path} lies outside it: move it there")
    return path.relative_to(root).as_posix()


def _walk(top: Path, ignored: list[str]) -> Iterator[Path]:
    def wanted(path: Path) -> bool:
        return not (
            is_litter(path.name)
            or any(fnmatch(name, glob) for name in (path.name, str(path)) for glob in ignored)
            or any(all((path / name).exists() for name in marks) for marks in _NOT_THE_PROJECT)
        )

    for directory, subdirectories, names in os.walk(top, followlinks=True):
        subdirectories[:] = [name for name in subdirectories if wanted(Path(directory, name))]
        paths = (Path(directory, name) for name in names)
        yield from (path for path in paths if wanted(path) and path.is_file())
