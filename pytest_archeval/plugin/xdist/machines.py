"""The controller's part for workers that cannot see its files: send them the project, and store their trials."""

import tarfile
from collections.abc import Generator, Sequence
from functools import cached_property
from typing import Any

import execnet
import pytest

from ...engine.loading import load_run
from ...schema.errors import BadInput, RunStopped
from ...schema.result import TrialKey
from ...trial.orchestrator import VERSION
from ..context import Context
from . import bootstrap, internals
from .project_copy import pack_project, remote_arguments
from .transfer import Inbox

UNREACHABLE = (execnet.HostNotFound, EOFError, ConnectionError)
_SSH_TIMEOUTS = "-o ConnectTimeout=20 -o ServerAliveInterval=15"
"""Else ssh waits for ever on a machine that has gone silent. Options in the user's `ssh=` come first, and win."""


class Machines:
    def __init__(self, config: pytest.Config, context: Context) -> None:
        self._config, self._runner = config, context.runner
        self._project = b""
        self._runs: dict[str, str] = {}
        """The run directories of the remote workers, by their ids."""

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionstart(self) -> Generator[None, None, None]:
        try:
            return (yield)
        except BadInput as error:
            raise pytest.UsageError(str(error)) from None
        except UNREACHABLE as error:
            raise pytest.UsageError(f"--tx: cannot start a worker: check its address and python=. {error}") from None

    def pytest_xdist_setupnodes(self, specs: Sequence[Any]) -> None:
        if not any(map(_is_remote, specs)):
            return
        for spec in specs:
            spec.ssh = spec.ssh and f"{spec.ssh} {_SSH_TIMEOUTS}"
            if spec.chdir == internals.DEFAULT_DIRECTORY and not spec.popen:
                spec.chdir = None
        self._project, arguments = pack_project(self._config), remote_arguments(self._config)
        internals.send_arguments_as_they_are(self._config, arguments)

    def pytest_xdist_newgateway(self, gateway: Any) -> None:
        if _is_remote(gateway.spec):
            channel = gateway.remote_exec(bootstrap)
            channel.send(self._project)
            release, self._runs[gateway.id] = channel.receive()
            channel.waitclose()
            if release != VERSION:
                theirs = f"release {release}" if release else "no release"
                raise pytest.UsageError(
                    f"--tx {gateway.spec}: that Python has {theirs} of pytest-archeval: "
                    f"install {VERSION} there, or name another with //python=PATH"
                )

    @pytest.hookimpl(trylast=True)
    def pytest_configure_node(self, node: Any) -> None:
        if node.gateway.id not in self._runs:
            return
        inbox, trials = Inbox(self._runner.run), node.gateway.newchannel()
        self._config.add_cleanup(inbox.close)

        def receive(message: bytes | str) -> None:
            try:
                if key := inbox.receive(message):
                    self._charge(key)
            except (OSError, tarfile.TarError) as error:
                internals.stop_run(self._config, f"cannot store a trial in {self._runner.run.path}: {error}")
            except RunStopped as stop:
                internals.stop_run(self._config, f"the run has stopped, and can be resumed: {stop}")

        trials.setcallback(receive)
        node.workerinput.update(
            archeval_run=self._runs[node.gateway.id], archeval_scored=self._scored, archeval_trials=trials
        )

    def _charge(self, key: TrialKey) -> None:
        """What a worker on another machine spends is known here only once its trial has arrived."""
        usage = self._runner.run.trial(key).usage()
        if usage and usage.cost:
            self._runner.control.charge(usage.cost)
            self._runner.control.require_going()

    @cached_property
    def _scored(self) -> list[str]:
        """The results that a resumed run keeps."""
        results = load_run(self._runner.run.path).brief_results if self._runner.options.resume else []
        return [result.model_dump_json() for result in results if result.outcome.scored]


def _is_remote(spec: Any) -> bool:
    return bool(not spec.popen or spec.chdir or spec.via)
