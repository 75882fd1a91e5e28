"""Find a project's root directory and our settings in it, by pytest's rules, for a process that is not pytest."""

import argparse
import os
import shlex
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import iniconfig

from ..schema.documents import read_text
from ..schema.errors import BadInput
from .flags import ACTIONS, OPTIONS, field_name, ini_name

_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_OTHER_MARKS = ("pyproject.toml", "setup.py", "challenges")


def find_root(start: Path) -> tuple[Path, dict[str, Any]]:
    """The root directory, and pytest's section of its configuration file."""
    places = (start, *start.parents)
    for path in (place / name for place in places for name in _FILES):
        section = _section(path) if path.is_file() else None
        if section is not None:
            return path.parent, section
    marked = (place for name in _OTHER_MARKS for place in places if (place / name).exists())
    return next(marked, start), {}


def our_settings(section: Mapping[str, Any]) -> dict[str, Any]:
    """By their names in `Options`, with what `addopts` and PYTEST_ADDOPTS add to each command line."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    settings = {}
    for flag, kind, *_ in OPTIONS:
        parser.add_argument(f"--{flag}", dest=field_name(flag), action=ACTIONS.get(kind, "store"), default=None)
        value = section.get(ini_name(flag))
        if kind == "linelist" and isinstance(value, str):
            value = [line.strip() for line in value.splitlines() if line.strip()]
        settings[field_name(flag)] = value
    try:
        added, _ = parser.parse_known_args([*words(section, "addopts"), *words(os.environ, "PYTEST_ADDOPTS")])
    except argparse.ArgumentError as error:
        raise BadInput(f"addopts: {error}") from None
    return settings | {name: value for name, value in vars(added).items() if value is not None}


def words(section: Mapping[str, Any], name: str) -> list[str]:
    value = section.get(name, [])
    return shlex.split(value) if isinstance(value, str) else list(value)


def _section(path: Path) -> dict[str, Any] | None:
    """None if the file is not pytest's."""
    try:
        if path.suffix == ".toml":
            tables = tomllib.loads(read_text(path))
        else:
            tables = dict(iniconfig.IniConfig(path, read_text(path)).sections)
    except (tomllib.TOMLDecodeError, iniconfig.ParseError) as error:
        raise BadInput(f"{path}: {error}") from None
    if path.name == "pyproject.toml":
        native = tables.get("tool", {}).get("pytest")
        return native and dict(native.get("ini_options", native))
    section = tables.get("tool:pytest" if path.name == "setup.cfg" else "pytest")
    if section is None:
        # A file with pytest's name marks the root even if it is empty.
        return {} if "pytest" in path.name else None
    return dict(section)
