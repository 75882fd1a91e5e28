"""Every use of pytest-xdist's private parts. `tests/test_internals.py` fails when one of them changes."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import pytest
from xdist import workermanage
from xdist.scheduler import LoadScheduling

from .scheduler import LongestFirst

DEFAULT_DIRECTORY = "pyexecnetcache"
"""xdist makes this in the home of a remote user, and works there."""


def worker_count(config: pytest.Config) -> int:
    return len(workermanage.parse_tx_spec_config(config))


def stop_run(config: pytest.Config, reason: str) -> None:
    _session(config).shouldstop = reason


def guard_replacement(config: pytest.Config, attempt: Callable[[Any, Callable[[], object]], bool], reason: str) -> None:
    """xdist ends the whole run if it cannot replace a lost worker, and has no hook with which to prevent that.

    `attempt(spec, replace)` says whether it replaced one. If the run cannot do without, it stops for `reason`.
    """
    session = _session(config)
    replace = session._clone_node

    def replace_if_possible(node: Any) -> None:
        if attempt(node.gateway.spec, lambda: replace(node)):
            return
        was_the_last = session._active_nodes == {node} and not session.sched.tests_finished
        if was_the_last or not session.sched.collection_is_completed:
            stop_run(config, reason)

    session._clone_node = replace_if_possible


def send_arguments_as_they_are(config: pytest.Config, arguments: list[str]) -> None:
    """xdist would copy pytest, which is installed there, and refuse every path that it has not copied itself."""
    manager = _session(config).nodemanager
    manager.roots = [root for root in manager.roots if root.name not in ("pytest", "_pytest")]
    patch = pytest.MonkeyPatch()
    patch.setattr(workermanage, "make_reltoroot", lambda *_: arguments)
    config.add_cleanup(patch.undo)


def serve_items(session: pytest.Session, run: Callable[[pytest.Item], object]) -> None:
    """In place of a worker's loop, which holds an item back until the worker has been given the next one too."""
    plugins = session.config.pluginmanager.get_plugins()
    worker: Any = next(plugin for plugin in plugins if type(plugin).__name__ == "WorkerInteractor")
    for command, arguments in worker.channel:
        for index in arguments.get("indices", ()):
            worker.item_index, start = index, time.perf_counter()
            run(session.items[index])
            worker.sendevent("runtest_protocol_complete", item_index=index, duration=time.perf_counter() - start)
        if command == "shutdown" or session.shouldfail or session.shouldstop:
            break


class OneAtATime(LoadScheduling):  # type: ignore[misc]
    """Gives a worker one item when it has none. Needs workers that use `serve_items`."""

    def __init__(self, config: pytest.Config, log: Any, queue: LongestFirst) -> None:
        super().__init__(config, log)
        self._queue = queue

    def schedule(self) -> None:
        if self.collection is None:
            if not self._check_nodes_have_same_collection():
                return
            self.collection: list[str] = next(iter(self.node2collection.values()))
            self._add(range(len(self.collection)))
        for node in self.nodes:
            self.check_schedule(node)

    def mark_test_pending(self, item: str) -> None:
        self._add([self.collection.index(item)])
        self.schedule()

    def check_schedule(self, node: Any, duration: float = 0) -> None:
        if self.pending and node in self.node2collection and not (node.shutting_down or self.node2pending[node]):
            self.node2pending[node].append(self.pending.pop(self._queue.take(node)))
            node.send_runtest_some(self.node2pending[node])

    def _add(self, indices: Sequence[int]) -> None:
        waiting = [*self.pending, *indices]
        order = self._queue.refill([self.collection[index] for index in waiting])
        self.pending[:] = [waiting[position] for position in order]


def _session(config: pytest.Config) -> Any:
    return config.pluginmanager.get_plugin("dsession")
