"""The pytest entry point. It loads in every pytest run. Without `--agent` it only guards against two mistakes."""

from argparse import ArgumentError
from collections.abc import Generator
from pathlib import Path

import pytest

from . import hookspecs, options
from .stored_runs import is_submissions, refuse_paths_inside


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hookspecs)


def pytest_addoption(parser: pytest.Parser) -> None:
    options.declare(parser)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, None, None]:
    arguments = early_config.known_args_namespace
    refuse_paths_inside(early_config.invocation_params.dir, arguments.file_or_dir)
    if "human" in (arguments.archeval_agent or ()):
        arguments.capture = "no"
    try:
        return (yield)
    except (ValueError, ArgumentError) as error:
        options.explain_clash(error)
        raise


def pytest_configure(config: pytest.Config) -> None:
    if not options.wants_evaluation(config):
        return
    from .internals import without_assertion_rewriting

    with without_assertion_rewriting(config):
        from .activation import activate

    activate(config)


def pytest_ignore_collect(collection_path: Path) -> bool | None:
    return is_submissions(collection_path) or None
