"""Run an agent's function until it stops, or until it has to be left behind."""

import asyncio
import concurrent.futures.thread
import inspect
import math
import threading
import time
from collections.abc import Coroutine
from concurrent.futures import Future, wait
from typing import Any

from .state import TrialState
from .trial import Agent, Trial

GRACE_SECONDS = 2
"""How long an agent has to return once its time is up or its trial has failed."""


def supervise(agent: Agent, trial: Trial, state: TrialState) -> BaseException | None:
    """Returns what the agent raised."""
    outcome: Future[None] = Future()
    abandoned: Future[None] = Future()

    def work() -> None:
        try:
            returned = agent(trial)
            if inspect.iscoroutine(returned):
                asyncio.run(_until(returned, abandoned))
            outcome.set_result(None)
        except BaseException as error:  # noqa: BLE001 - handed to the supervising thread
            outcome.set_exception(error)

    # A thread, because an agent that hangs in Python cannot be stopped, only left behind.
    threading.Thread(target=work, name="agent", daemon=True).start()
    deadline = math.inf
    try:
        # Briefly, since a Ctrl-C that another thread receives does not wake this one.
        while not wait([outcome], timeout=0.5).done and time.monotonic() < deadline:
            if state.fault or state.seconds_left <= 0:
                deadline = min(deadline, time.monotonic() + GRACE_SECONDS)
        return outcome.exception() if outcome.done() else None
    finally:
        if not outcome.done():
            abandoned.set_result(None)
            _let_python_exit()


async def _until(agent: Coroutine[Any, Any, object], abandoned: Future[None]) -> None:
    """When this returns, `asyncio.run` cancels what is still running."""
    task = asyncio.create_task(agent)
    either: list[asyncio.Future[Any]] = [task, asyncio.wrap_future(abandoned)]
    await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
    if task.done():
        task.result()


def _let_python_exit() -> None:
    """At exit Python waits for the threads of every executor, such as `asyncio.to_thread`'s, even for daemons.

    Those that an agent started are daemons, as its own thread is. There is no public way to excuse them.
    """
    awaited: Any = concurrent.futures.thread._threads_queues
    for thread in list(awaited):
        if thread.daemon:
            awaited.pop(thread, None)
