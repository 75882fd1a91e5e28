"""Every use of pytest's private parts. `tests/test_internals.py` fails when one of them changes."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from inspect import getattr_static
from typing import Any

import pytest

_FIXTURE = type(pytest.fixture(lambda: None))


@contextmanager
def without_assertion_rewriting(config: pytest.Config) -> Iterator[None]:
    """pytest would rewrite the assertions in our modules, which costs each worker a compilation of them all."""
    rewriter: object = config.pluginmanager.rewrite_hook
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "meta_path", [finder for finder in sys.meta_path if finder is not rewriter])
        yield


def fixtures_of(plugins: Iterable[object]) -> dict[str, object]:
    """The fixtures that some plugins define, by name."""
    values = (getattr_static(plugin, name, None) for plugin in plugins for name in dir(plugin))
    return {value.name: value for value in values if isinstance(value, _FIXTURE)}


def is_autouse(fixture: Any) -> bool:
    return bool(fixture._fixture_function_marker.autouse)


def sees_fixture(item: pytest.Item, name: str) -> bool:
    return bool(item.session._fixturemanager.getfixturedefs(name, item))


def tear_down_session(session: pytest.Session) -> None:
    session._setupstate.teardown_exact(None)


def skip_at_item(reason: str) -> BaseException:
    """A skip that is reported at the item, and not at the line of ours that raises it."""
    return pytest.skip.Exception(reason, _use_item_location=True)


def add_junit_property(config: pytest.Config, name: str, value: str) -> None:
    """pytest offers its JUnit writer only to fixtures, which run on workers, so it is found by what it can do."""
    for writer in config.pluginmanager.get_plugins():
        if add := getattr(type(writer), "add_global_property", None):
            add(writer, name, value)
