"""Run an agent's function, and decide what the way in which it stopped means."""

import asyncio
import inspect
import threading
import traceback
from concurrent.futures import Future, wait

from ..schema.errors import Fault, TrialOver
from .state import TrialState
from .trial import Agent, Trial

GRACE_SECONDS = 2
"""How long past its time limit an agent has to return before it is left behind."""


def supervise(agent: Agent, trial: Trial, state: TrialState) -> str | None:
    """Run the agent until it stops or its time is up. Returns the traceback of an exception of its own."""
    outcome: Future[None] = Future()

    def work() -> None:
        try:
            if inspect.iscoroutine(returned := agent(trial)):
                asyncio.run(returned)
            outcome.set_result(None)
        except BaseException as error:  # noqa: BLE001 - handed to the supervising thread
            outcome.set_exception(error)

    # A thread, because an agent that hangs in Python cannot be stopped, only left behind.
    threading.Thread(target=work, name="agent", daemon=True).start()
    while not outcome.done() and (patience := state.seconds_left + GRACE_SECONDS) > 0:
        # Briefly, since a Ctrl-C that another thread receives does not wake this one.
        wait([outcome], timeout=min(patience, 0.5))
    match outcome.exception() if outcome.done() else None:
        case Fault() as fault:
            state.fail(fault)
        case None | TrialOver():
            state.end(state.ending or "the agent finished")
        case (Exception() | SystemExit()) as error:
            state.end(f"the agent raised {type(error).__name__}: {error!s:.200}")
            return "".join(traceback.format_exception(error))
        case BaseException() as interruption:
            raise interruption
    return None
