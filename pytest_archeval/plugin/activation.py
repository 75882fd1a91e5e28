"""Turn a pytest run into an evaluation: register the objects that `--agent` asks for."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pytest

from ..sandbox.cache import log
from ..schema.challenge import Adapters
from ..schema.documents import suggest
from ..schema.errors import BadInput
from ..store.directories import RunDirectory
from ..verifier.pool import VerifierPool
from . import agents, fixtures
from .choices import Choices
from .collection import Collection, choose_paths
from .execution import Execution
from .lineup import line_up
from .state import STATE, State


def activate(config: pytest.Config) -> None:
    plugins = config.pluginmanager
    plugins.register(agents, "archeval-agents")
    worker = getattr(config, "workerinput", None)
    try:
        choices = Choices.read(config)
        hooked = [Path(root) for roots in config.hook.pytest_archeval_adapters() for root in roots]
        adapters = Adapters([config.rootpath / "adapters", *hooked])
        for name in choices.sim.keys() - adapters.directories.keys():
            raise BadInput(f"--archeval-sim: there is no simulator `{name}`: {suggest(name, adapters.directories)}")
        run = RunDirectory(Path(worker["archeval_run"])) if worker else _run_directory(config, choices)
        verifiers = VerifierPool(choices.sandbox, choices.sim, choices.image)
        state = config.stash[STATE] = State(choices, line_up(config, choices), adapters, verifiers, run)
        choose_paths(config)
        if not worker:
            from .controller import Controller

            plugins.register(Controller(config, state), "archeval-controller")
        _distribute(config, state, worker)
    except BadInput as error:
        raise pytest.UsageError(str(error)) from None
    plugins.register(fixtures, "archeval-fixtures")
    plugins.register(Collection(state), "archeval-collection")
    plugins.register(Execution(state), "archeval-execution")
    config.add_cleanup(verifiers.close)
    _show_progress(config)


def _distribute(config: pytest.Config, state: State, worker: Mapping[str, Any] | None) -> None:
    register = config.pluginmanager.register
    if worker:
        from .xdist.worker import Remote, Scheduled

        if "archeval_allowances" in worker:
            register(Scheduled(state, worker["archeval_allowances"]), "archeval-scheduled")
        if "archeval_trials" in worker:
            register(Remote(state, worker["archeval_scored"], worker["archeval_trials"]), "archeval-remote")
    elif config.getoption("tx", None):
        from .xdist.distribution import Distribution

        register(Distribution(config, state), "archeval-distribution")


def _run_directory(config: pytest.Config, choices: Choices) -> RunDirectory:
    if choices.dir:
        return RunDirectory(config.invocation_params.dir / choices.dir.expanduser())
    return RunDirectory.unique(config.rootpath / "reports")


def _show_progress(config: pytest.Config) -> None:
    """Through a copy of standard error, which neither pytest's capture nor xdist holds back."""
    stream = os.fdopen(os.dup(2), "w")
    handler = logging.StreamHandler(stream)
    handler.setFormatter(logging.Formatter("archeval: %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    config.add_cleanup(stream.close)
    config.add_cleanup(lambda: log.removeHandler(handler))
