"""The life of a trial."""

import threading
import traceback
from contextlib import ExitStack
from datetime import UTC, datetime
from importlib.metadata import version

from ..schema.errors import Fault
from ..schema.events import Ended, Prompt
from ..schema.result import AgentIdentity, Budget, Result, TrialKey
from ..store.atif import save_trajectory
from ..store.directories import TrialDirectory
from ..store.redaction import Redactor
from ..verifier.configuration import check_configuration
from ..verifier.verifier import Verifier
from .conclusion import conclude, prepare_conclusion
from .connector import Connector
from .monitor import Monitor
from .prompt import write_prompt
from .run_control import RunControl
from .shell import serve_shell
from .state import TrialState
from .submissions import Submissions
from .trial import Trial
from .workspace import Workspace

VERSION = version("pytest-archeval")


class Orchestrator:
    """Making one opens the trial. An agent then acts on `trial`, and `finish` scores it.

    Whatever is not the agent's doing raises Fault. `close` must follow in any case, and may come from another thread.
    """

    def __init__(
        self,
        key: TrialKey,
        identity: AgentIdentity,
        workspace: Workspace,
        verifier: Verifier,
        directory: TrialDirectory,
        budget: Budget,
        run: RunControl,
    ) -> None:
        self._key, self._identity, self._directory = key, identity, directory
        self._workspace, self._verifier = workspace, verifier
        self._closing = threading.Lock()
        with ExitStack() as opened:
            opened.enter_context(verifier.evaluator.in_use())
            opened.callback(workspace.close)
            check_configuration(verifier, key.setting, workspace.sandbox)
            prepare_conclusion(verifier, key.setting)
            self._started = datetime.now(UTC).isoformat(timespec="seconds")
            self.state = state = TrialState(budget, verifier.card.minutes(budget.tier), run)
            self._monitor = monitor = opened.enter_context(Monitor(directory, workspace))
            self._submissions = Submissions(workspace, verifier, monitor, state)
            connector = Connector(self._submissions, verifier.visibility.browsable(key.setting.rules), monitor, state)
            serve_shell(workspace.sandbox, connector)
            source, tools = verifier.visibility.policy, connector.tools
            prompt = write_prompt(verifier.challenge, verifier.tree, source, key.setting, tools, state.seconds, budget)
            monitor.record(Prompt(text=prompt))
            self.trial = Trial(key, verifier.card, prompt, workspace, connector, monitor, state)
            opened.callback(self._record_end)
            opened.callback(workspace.hang_up)
            opened.enter_context(state.cleanups)
            self._opened = opened.pop_all()

    def finish(self, raised: BaseException | None) -> Result:
        """Call when the agent has stopped, with what it raised. Returns the stored result."""
        self.state.cleanups.close()
        agent_error = self._note_stop(raised)
        # Calls that closing the workspace cuts off are no faults, so look before it closes.
        fault = self.state.fault
        self._workspace.hang_up()
        self._submissions.finish()
        seconds = self._monitor.now
        with self._closing:
            self._opened.close()
        fault = fault or self._submissions.fault
        if fault:
            raise fault
        result = conclude(self._key, self._verifier, self._submissions, self.state)
        circumstances = {
            "started": self._started,
            "seconds": seconds,
            "agent_error": agent_error,
            "agent_identity": self._identity,
            "version": VERSION,
            "sandbox": self._verifier.simulator.backend.name,
        }
        self.trial.result = self._directory.save(result.model_copy(update=circumstances))
        return self.trial.result

    def close(self) -> None:
        """A trial that has not finished is interrupted, and leaves no process."""
        if not self.trial.result:
            interruption = Fault("the trial was interrupted")
            self.state.fail(interruption)
            with self._closing:
                self._opened.__exit__(Fault, interruption, None)

    def _note_stop(self, raised: BaseException | None) -> str | None:
        """End the trial as the way in which the agent stopped demands. Returns the traceback of its own error."""
        fault = _fault_in(raised)
        if fault:
            self.state.fail(fault)
            return None
        if raised is None or self.state.is_normal_stop(raised):
            self.state.end(self.state.ending or "the agent finished")
            return None
        if not isinstance(raised, Exception | SystemExit):
            raise raised
        # Redacted before it is cut, so that no part of a key is left.
        message = Redactor().text(str(raised))
        self.state.end(f"the agent raised {type(raised).__name__}: {message:.200}")
        return "".join(traceback.format_exception(raised))

    def _record_end(self) -> None:
        self._monitor.record(Ended(reason=self.state.ending or ""))
        save_trajectory(self._directory, self._key, self._identity.version, self._started)


def _fault_in(raised: BaseException | None) -> Fault | None:
    """An agent that uses `asyncio.TaskGroup` raises its tasks' exceptions as a group."""
    if isinstance(raised, BaseExceptionGroup):
        return next(filter(None, map(_fault_in, raised.exceptions)), None)
    return raised if isinstance(raised, Fault) else None
