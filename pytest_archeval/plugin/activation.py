"""Turn a pytest run into an evaluation: register the objects that `--agent` asks for."""

import logging
import os
from itertools import pairwise
from pathlib import Path

import pytest

from ..engine.options import Options
from ..engine.planning import agent_info, agent_settings, run_directory
from ..engine.project import Project
from ..engine.runner import Runner
from ..sandbox.cache import log
from ..schema.errors import BadInput, Fault
from ..store.directories import RunDirectory
from . import agent_fixtures, fixtures, options
from .collection import Collection, choose_paths
from .context import CONTEXT, Context
from .execution import Execution


def activate(config: pytest.Config) -> None:
    plugins = config.pluginmanager
    plugins.register(agent_fixtures.built_in(), agent_fixtures.BUILT_IN_PLUGIN)
    _show_log(config)
    try:
        _refuse_misuse(config)
        context = config.stash[CONTEXT] = _read_context(config)
        config.add_cleanup(context.runner.close)
        choose_paths(config, context.project)
        if hasattr(config, "workerinput"):
            from .xdist.worker import register_worker

            register_worker(config, context)
        else:
            _register_controller(config, context)
    except Fault as fault:
        raise pytest.UsageError(str(fault)) from None
    plugins.register(fixtures, "archeval-fixtures")
    plugins.register(Collection(context), "archeval-collection")
    plugins.register(Execution(context), "archeval-execution")


def _read_context(config: pytest.Config) -> Context:
    hook_adapters = [root for roots in config.hook.pytest_archeval_adapters() for root in roots]
    project = Project(config.rootpath, options.configured(config), hook_adapters)
    chosen = project.options(options.given(config), config.invocation_params.dir)
    described = [info for infos in config.hook.pytest_archeval_agents() for info in infos]
    agents = [(agent, agent_info(agent, described)) for agent in chosen.agent]
    for agent, info in agents:
        agent_settings(agent, info, chosen.setting)
    return Context(project, chosen, Runner(project, chosen, _run_directory(config, chosen)), agents)


def _run_directory(config: pytest.Config, chosen: Options) -> RunDirectory:
    if worker := getattr(config, "workerinput", None):
        return RunDirectory(Path(worker["archeval_run"]))
    return run_directory(config.rootpath, chosen)


def _register_controller(config: pytest.Config, context: Context) -> None:
    from .controller import Controller
    from .threads import Threads, suits_threads

    register = config.pluginmanager.register
    register(Controller(config, context), "archeval-controller")
    if not config.getoption("tx", None):
        return
    if "human" in context.options.agent:
        raise BadInput("--agent=human needs this terminal: leave out -n and --tx")
    if suits_threads(config, context):
        register(Threads(config, context), "archeval-threads")
    else:
        from .xdist.distribution import Distribution

        register(Distribution(config, context), "archeval-distribution")


def _refuse_misuse(config: pytest.Config) -> None:
    if config.option.setuponly or config.option.setupplan:
        raise BadInput("a trial runs during set-up, so --setup-only and --setup-plan would run it: use --co")
    # pytest chooses its root directory before it knows our options, and takes their values for test paths.
    here = config.invocation_params.dir
    for flag, value in pairwise(map(str, config.invocation_params.args)):
        ours = flag.startswith("--archeval-") and "=" not in flag and flag != "--archeval-resume"
        if ours and os.path.exists(here / value) and not (here / value).resolve().is_relative_to(here.resolve()):
            raise BadInput(f"pytest takes {value} for the project's directory: write {flag}={value}")


def _show_log(config: pytest.Config) -> None:
    """Through a copy of standard error, which neither pytest's capture nor xdist holds back."""
    stream = os.fdopen(os.dup(2), "w")
    handler = logging.StreamHandler(stream)
    handler.setFormatter(logging.Formatter("archeval: %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    config.add_cleanup(stream.close)
    config.add_cleanup(lambda: log.removeHandler(handler))
