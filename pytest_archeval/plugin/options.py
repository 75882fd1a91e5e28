"""Our options in pytest. Each is also an ini setting, named without the leading dashes and with `_` for `-`."""

import re
from argparse import ArgumentError
from typing import Any

import pytest

from ..engine.flags import ACTIONS, OPTIONS, field_name, ini_name

_FLAGS = {f"--{flag}" for flag, *_ in OPTIONS}


def declare(parser: pytest.Parser) -> None:
    group = parser.getgroup("archeval", "measuring agents as computer architects")
    for flag, kind, metavar, text in OPTIONS:
        shape = {"metavar": metavar} if metavar else {}
        action = ACTIONS.get(kind, "store")
        try:
            group.addoption(f"--{flag}", dest=_dest(flag), action=action, default=None, help=text, **shape)
        except (ValueError, ArgumentError) as error:
            explain_clash(error)
            raise
        parser.addini(ini_name(flag), text, type=kind, default=None)


def explain_clash(error: Exception) -> None:
    """Raises the remedy if the error is about another option with the name of one of ours."""
    names = _FLAGS.intersection(re.findall(r"--[\w-]+", str(error)))
    if names and re.search("conflicting option|already added", str(error)):
        raise pytest.UsageError(
            f"{min(names)} is an option both of pytest-archeval and of this project or another plugin: "
            "rename the other one, or add `-p no:archeval` to the runs that evaluate no agent"
        ) from None


def given(config: pytest.Config) -> dict[str, Any]:
    return {field_name(flag): config.getoption(_dest(flag)) for flag, *_ in OPTIONS}


def configured(config: pytest.Config) -> dict[str, Any]:
    """A project may declare an ini setting `agent` or `setting` for itself. Ours are lists."""
    values = {flag: config.getini(ini_name(flag)) for flag, *_ in OPTIONS}
    ours = (flag for flag, value in values.items() if flag.startswith("archeval-") or isinstance(value, list))
    return {field_name(flag): values[flag] for flag in ours}


def wants_evaluation(config: pytest.Config) -> bool:
    """A gate that was asked for must not pass merely because no agent was."""
    agents = config.getoption(_dest("agent")) or config.getini("agent")
    if agents and isinstance(agents, list):
        return True
    typed = _FLAGS.intersection(str(argument).partition("=")[0] for argument in config.invocation_params.args)
    if typed and not config.option.help:
        raise pytest.UsageError(f"{min(typed)} needs an agent to evaluate: add --agent=NAME")
    return False


def _dest(flag: str) -> str:
    """Prefixed, so that a project's own `agent` or `setting` in `config.option` is left alone."""
    return f"archeval_{field_name(flag)}"
