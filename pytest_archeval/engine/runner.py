"""Make the trials of one run in this process. Each trial that begins here ends with a stored result."""

import threading
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress

from ..schema.challenge import Challenge
from ..schema.documents import abridge
from ..schema.errors import Fault, Unavailable
from ..schema.result import AgentIdentity, Result, TrialKey, differing
from ..schema.verdict import Outcome
from ..store.directories import RunDirectory
from ..trial.orchestrator import Orchestrator
from ..trial.prompt import fingerprint_parts
from ..trial.run_control import RunControl
from ..trial.supervision import supervise
from ..trial.trial import Agent
from ..trial.workspace import Workspace
from ..verifier.verifier import Verifier
from .identity import identify
from .options import Options
from .project import Project

AgentFactory = Callable[[TrialKey, Verifier], Agent]


class Runner:
    """All methods may be called from several threads."""

    def __init__(self, project: Project, options: Options, run: RunDirectory) -> None:
        self.options, self.run = options, run
        self.verifiers = project.verifiers(options)
        self.verifiers.sandboxes.protect(run.path)
        self.control = RunControl(run.path, options.max_run_cost)
        self._lock = threading.Lock()
        self._open: dict[TrialKey, Orchestrator] = {}
        self._closed = False
        self._earlier: dict[tuple[str, str], Result] | None = None

    def begin(self, key: TrialKey) -> Result | None:
        """The trial's result if it has been scored already. Otherwise its directory is made ready."""
        directory = self.run.trial(key)
        stored = directory.load(key) if directory.result.exists() else None
        if stored and stored.outcome.scored:
            return stored
        self.run.begin(key)
        return None

    def require_unchanged(self, key: TrialKey, verifier: Verifier, identity: AgentIdentity) -> None:
        """Stop a resumed run whose scored trials had another version of this challenge, or of this agent."""
        if not self.options.resume:
            return
        earlier = self._scored_before("challenge", key.challenge)
        if earlier:
            stored = earlier.fingerprint_parts
            # Release 0.1.0 stored its fingerprint as a whole, and no later one equals it.
            parts = differing(stored, fingerprint_parts(verifier)) if stored else ["fingerprint"]
            self._refuse_change(key.challenge, parts, parts)
        earlier = self._scored_before("agent", key.agent)
        changes = earlier.agent_identity.differences(identity) if earlier and earlier.agent_identity else []
        if changes:
            self._refuse_change(f"the agent {key.agent}", changes, ["agent"])

    @contextmanager
    def open(
        self, key: TrialKey, identity: AgentIdentity, verifier: Verifier, workspace: Workspace
    ) -> Iterator[Orchestrator]:
        """After `begin`. The trial is interrupted unless it has finished within the block."""
        self.require_unchanged(key, verifier, identity)
        self.control.require_going()
        directory, budget = self.run.trial(key), self.options.trial_budget
        orchestrator = Orchestrator(key, identity, workspace, verifier, directory, budget, self.control)
        try:
            with self._lock:
                if self._closed:
                    raise Fault("the engine has been closed")
                self._open[key] = orchestrator
            yield orchestrator
        finally:
            try:
                orchestrator.close()
            finally:
                self._open.pop(key, None)

    def play(self, key: TrialKey, agent: Agent, verifier: Verifier, workspace: Workspace) -> Result:
        """After `begin`: let an agent take the trial. Raises what is not its doing."""
        if requirements := getattr(agent, "requirements", None):
            workspace.provide(requirements)
        with self.open(key, identify(agent), verifier, workspace) as orchestrator:
            return orchestrator.finish(supervise(agent, orchestrator.trial, orchestrator.state))

    def store_unscored(
        self, key: TrialKey, challenge: Challenge, error: BaseException, skipped: bool = False
    ) -> Result:
        """After `begin`: the result of a trial that `error` ended, with what it had spent."""
        directory = self.run.trial(key)
        outcome = Outcome.SKIPPED if skipped or isinstance(error, Unavailable) else Outcome.ERROR
        known = {"domain": challenge.card.domain, "adapter": challenge.card.adapter, "usage": directory.usage()}
        result = Result.unscored(key, outcome, str(error) or type(error).__name__).model_copy(update=known)
        # If even this cannot be written, the trial counts as an error that did not finish.
        with suppress(OSError):
            result = directory.save(result)
        return result

    def take_all(
        self,
        trials: Sequence[tuple[TrialKey, Challenge]],
        make_agent: AgentFactory,
        concurrency: int,
        on_start: Callable[[TrialKey], object] = lambda key: None,
    ) -> Generator[tuple[TrialKey, Future[Result]], None, None]:
        """Make trials in threads, and yield each as it ends. Once the run is stopped, no further one begins."""
        waiting = deque(trials)
        under_way: dict[Future[Result], TrialKey] = {}
        with ThreadPoolExecutor(concurrency, thread_name_prefix="trial") as pool:
            try:
                while True:
                    while waiting and len(under_way) < concurrency and not self.control.stopped:
                        key, challenge = waiting.popleft()
                        on_start(key)
                        under_way[pool.submit(self._take, key, challenge, make_agent)] = key
                    if not under_way:
                        return
                    # Briefly, since a Ctrl-C that another thread receives does not wake this one.
                    for future in wait(under_way, timeout=0.5, return_when=FIRST_COMPLETED).done:
                        yield under_way.pop(future), future
            finally:
                # A trial that is still starting cannot be interrupted yet, so ask until all have ended.
                while wait(under_way, timeout=0.05).not_done:
                    self._interrupt(set(under_way.values()))

    def close(self) -> None:
        """Open trials are interrupted. Returns once no sandbox is left."""
        with self._lock:
            self._closed = True
        try:
            self._interrupt(set(self._open))
        finally:
            self.verifiers.close()

    def _take(self, key: TrialKey, challenge: Challenge, make_agent: AgentFactory) -> Result:
        kept = self.begin(key)
        try:
            verifier = self.verifiers.verifier(challenge)
            agent = make_agent(key, verifier)
            if kept:
                self.require_unchanged(key, verifier, identify(agent))
                return kept
            with Workspace(verifier, key.setting) as workspace:
                return self.play(key, agent, verifier, workspace)
        except BaseException as error:
            if not kept:
                self.store_unscored(key, challenge, error)
            raise

    def _interrupt(self, keys: Collection[TrialKey]) -> None:
        for key in keys:
            if orchestrator := self._open.get(key):
                with suppress(Fault):
                    orchestrator.close()

    def _scored_before(self, field: str, name: str) -> Result | None:
        """One of the trials of this challenge, or agent, that the run had scored when it was resumed."""
        with self._lock:
            if self._earlier is None:
                results = (self.run.trial(key).load(key) for key in self.run.load_plan().trials)
                scored = (result for result in results if result.outcome.scored)
                self._earlier = {(by, getattr(each, by)): each for each in scored for by in ("challenge", "agent")}
        return self._earlier.get((field, name))

    def _refuse_change(self, subject: str, changes: Sequence[str], parts: Sequence[str]) -> None:
        if refused := [part for part in parts if part not in self.options.accept_change]:
            self.control.stop(
                f"{subject} has changed since this run scored it ({abridge(changes)}): "
                f"start a new run, or add --archeval-accept-change={','.join(refused)}"
            )
            self.control.require_going()
