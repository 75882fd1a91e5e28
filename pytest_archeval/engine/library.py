"""`Engine`: make trials from your own program, and store them as pytest would."""

import sys
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Self

from ..agents.builtin import BUILT_IN
from ..agents.info import AgentInfo
from ..reporters.publish import publish
from ..sandbox.cache import log
from ..schema.challenge import Challenge
from ..schema.documents import suggest
from ..schema.errors import BadInput, Fault, RunStopped
from ..schema.result import AgentIdentity, TrialKey
from ..schema.setting import Setting
from ..trial.trial import Agent, Trial
from ..trial.workspace import Workspace
from ..verifier.cores import CORES
from .ending import Ending, load_own
from .forecast import forecast_cost
from .loading import Run
from .options import parse_settings
from .planning import Planner, agent_info, agent_name, agent_request, run_directory, trial_key, trial_keys
from .progress import Progress
from .project import SHIPPED_SUITES, Project, require_distinct_names
from .runner import AgentFactory, Runner

MAX_CONCURRENCY = 4096


class Engine:
    """One run. All methods may be called from several threads. Closing it writes the reports.

    `options` are pytest's, without `--archeval-`, as in `max_steps=20`. They override the project's ini file.
    """

    def __init__(self, directory: str | Path | None = None, **options: Any) -> None:
        self._project = Project.find()
        self._options = self._project.options({"dir": directory, **options})
        if self._options.shard:
            raise BadInput("only pytest divides a run into shards: give each engine its own challenges")
        self._run = run_directory(self._project.root, self._options)
        self.directory = self._run.path
        self._planner = Planner(self._run, self._options)
        self._ending = Ending(self._options, self.directory)
        self._runner = Runner(self._project, self._options, self._run)
        self._lock = threading.RLock()
        self._closed = self._unreported = False
        self._challenges: dict[str, Challenge] = {}
        self._agents: dict[str, object] = {}
        self._repeats: Counter[tuple[str, str, Setting]] = Counter()
        """The highest repeat so far of each challenge, agent and setting."""
        self._note_planned(self._run.load_plan().trials if self._options.resume else [])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Trials that are still open become errors. No process is left."""
        with self._lock:
            self._closed = True
        with closing(self._planner):
            self._runner.close()
            if self._unreported:
                self._report()

    def challenges(self, *names: str | Path) -> list[str]:
        """The names of the challenges that these names, suites or paths stand for. Default: as for pytest."""
        return [challenge.name for challenge in self._find(names)]

    @contextmanager
    def trial(
        self, challenge: str | Path, setting: str, agent: str = "library", version: str | None = None
    ) -> Iterator[Trial]:
        """Open the next repeat of a trial, in which the block is the agent. Afterwards `trial.result` is set.

        An exception of the block's own is recorded as the agent's, and raised again once the trial is scored.
        Fault is raised for what is not the agent's doing, and the trial is then stored as an error.
        """
        loaded, chosen = self._one(challenge), _one_setting(setting)
        key = self._plan_next(loaded, agent, chosen)
        runner, raised = self._runner, None
        with self._run.running(), ExitStack() as opened:
            runner.begin(key)
            try:
                verifier = runner.verifiers.verifier(loaded)
                workspace = opened.enter_context(Workspace(verifier, chosen))
                with runner.open(key, AgentIdentity(version=version), verifier, workspace) as orchestrator:
                    try:
                        yield orchestrator.trial
                    except Exception as error:  # noqa: BLE001 - raised again below
                        raised = error
                    orchestrator.finish(raised)
            except BaseException as error:
                runner.store_unscored(key, loaded, error)
                raise
        if raised and not orchestrator.state.is_normal_stop(raised):
            raise raised

    def evaluate(
        self,
        agent: Agent | str,
        challenges: Iterable[str | Path] = (),
        settings: Iterable[str] = (),
        repeats: int | None = None,
        concurrency: int = CORES,
        name: str | None = None,
    ) -> Run:
        """Let a function of the trial, or a built-in agent, take each challenge. Returns the whole run so far.

        A trial that ends in an error is stored as one. A run that had to stop raises RunStopped.
        """
        if not 1 <= concurrency <= MAX_CONCURRENCY or (repeats is not None and repeats < 1):
            raise BadInput(f"`repeats` must be at least 1, and `concurrency` from 1 to {MAX_CONCURRENCY}")
        name, info, make_agent = self._resolve(agent, name)
        wanted = _settings(settings) or self._options.setting
        repeats = repeats or self._options.repeats
        found = self._find([challenges] if isinstance(challenges, str | Path) else challenges)
        trials = [(key, each) for each in found for key in trial_keys(each, name, info, wanted, repeats)]
        keys = [key for key, _ in trials]
        with self._lock:
            self._require_open()
            self._planner.add(keys)
            self._note_planned(keys)
            self._unreported = True
        if forecast := forecast_cost(keys, self._options, self._run):
            log.info("%s", forecast)
        progress = Progress(self._run, len(keys), sys.stderr if sys.stderr.isatty() else None)
        ended = self._runner.take_all(trials, make_agent, concurrency, progress.start)
        with self._run.running(), progress, closing(ended):
            for key, future in ended:
                progress.end(key)
                if not isinstance(future.exception(), Fault | OSError):
                    future.result()  # Raises what is no mere error of one trial, such as Ctrl-C.
        run = self._report()
        if reason := self._runner.control.stopped:
            raise RunStopped(reason)
        return run

    def _resolve(self, agent: Agent | str, name: str | None) -> tuple[str, AgentInfo, AgentFactory]:
        name = name or (agent if isinstance(agent, str) else getattr(agent, "__name__", type(agent).__name__))
        if self._agents.setdefault(name, agent) != agent:
            raise BadInput(f"this run has another agent that is named `{name}`: give this one a `name`")
        if callable(agent):
            return name, AgentInfo(name), lambda *_: agent
        built_in = BUILT_IN.get(agent_name(agent))
        if not built_in:
            fix = suggest(agent_name(agent), BUILT_IN)
            raise BadInput(f"there is no built-in agent `{agent_name(agent)}`: {fix} (or pass a function)")
        request = agent_request(agent, self._options)
        built_in.check(request)
        return name, agent_info(agent), lambda _, verifier: built_in.make(request, verifier)

    def _find(self, names: Iterable[str | Path]) -> list[Challenge]:
        project, found = self._project, []
        for name in list(names) or [project.default_challenges()]:
            if name in self._challenges:
                found.append(self._challenges[str(name)])
            elif name in SHIPPED_SUITES:
                everything = map(project.load, project.find_challenges([project.default_challenges([str(name)])]))
                found += [each for each in everything if name in each.card.markers]
            else:
                found += map(project.load, project.find_challenges([name]))
        with self._lock:
            require_distinct_names(each.directory for each in (*self._challenges.values(), *found))
            self._challenges |= {each.name: each for each in found}
        return list({each.name: each for each in found}.values())

    def _one(self, name: str | Path) -> Challenge:
        challenge, *others = self._find([name])
        if others:
            raise BadInput(f"{name} stands for several challenges: name one")
        return challenge

    def _plan_next(self, challenge: Challenge, agent: str, setting: Setting) -> TrialKey:
        with self._lock:
            self._require_open()
            if not self._planner.begun:
                self._planner.add([])
            repeat = self._repeats[challenge.name, agent, setting] + 1
            key = trial_key(challenge, agent, setting, repeat)
            self._run.add_to_plan(key)
            self._note_planned([key])
            self._unreported = True
        return key

    def _note_planned(self, keys: Iterable[TrialKey]) -> None:
        for key in keys:
            group = (key.challenge, key.agent, key.setting)
            self._repeats[group] = max(self._repeats[group], key.repeat)

    def _require_open(self) -> None:
        if self._closed:
            raise BadInput("the engine has been closed")

    def _report(self) -> Run:
        with self._lock:
            run = load_own(self.directory, self._planner)
            report = self._ending.report(run)
            publish(report, self.directory)
            self._unreported = self._run.is_running
        if self._ending.judge_failure:
            log.warning("%s", self._ending.judge_failure)
        return run


def _settings(names: str | Iterable[str]) -> list[Setting]:
    try:
        return parse_settings(names)
    except ValueError as error:
        raise BadInput(str(error)) from None


def _one_setting(name: str) -> Setting:
    settings = _settings(name)
    if len(settings) != 1:
        raise BadInput(f"a trial has one setting, and `{name}` names {len(settings)}")
    return settings[0]
