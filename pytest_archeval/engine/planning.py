"""Which trials a run sets out to make, and whether a stored run may be continued."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock, Timeout

from ..agents.builtin import BUILT_IN, AgentRequest
from ..agents.info import AgentInfo
from ..analysis.runs import missing_shards
from ..schema.challenge import Challenge
from ..schema.errors import BadInput
from ..schema.result import Plan, Result, Shard, TrialKey
from ..schema.setting import Setting
from ..store.directories import RunDirectory
from ..trial.orchestrator import VERSION
from ..trial.run_control import RunControl
from .options import Options


def agent_name(agent: str) -> str:
    """Without its argument. `_` and `-` are the same."""
    return agent.partition(":")[0].replace("_", "-")


def agent_request(agent: str, options: Options) -> AgentRequest:
    return AgentRequest(agent.partition(":")[2] or None, options.agent_files, options.agent_model)


def agent_info(agent: str, described: Iterable[AgentInfo] = ()) -> AgentInfo:
    """What the user says of an agent, else what we know of a built-in one."""
    infos = (*described, *(each.info for each in BUILT_IN.values()))
    return next((info for info in infos if agent_name(info.name) == agent_name(agent)), AgentInfo(agent))


def agent_settings(agent: str, info: AgentInfo, wanted: Sequence[Setting]) -> list[Setting]:
    settings = [setting for setting in wanted or Setting if setting in info.settings]
    if not settings:
        raise BadInput(f"--agent={agent} runs only at {', '.join(info.settings)}: change --setting")
    return settings


def trial_key(challenge: Challenge, agent: str, setting: Setting, repeat: int, contestant: bool = True) -> TrialKey:
    return TrialKey(
        challenge=challenge.name,
        instance_of=challenge.card.instance_of,
        agent=agent,
        setting=setting,
        repeat=repeat,
        contestant=contestant,
    )


def trial_keys(
    challenge: Challenge, agent: str, info: AgentInfo, wanted: Sequence[Setting], repeats: int
) -> list[TrialKey]:
    return [
        trial_key(challenge, agent, setting, repeat, info.contestant)
        for setting in agent_settings(agent, info, wanted)
        for repeat in range(1, repeats + 1)
    ]


def shard_trials(keys: Iterable[TrialKey], shard: Shard) -> set[TrialKey]:
    """They are dealt out in turn, whatever order a machine finds them in."""
    ordered = sorted(keys, key=lambda key: (key.challenge, key.agent, key.setting, key.repeat))
    return set(ordered[shard.index - 1 :: shard.count])


def run_directory(root: Path, options: Options) -> RunDirectory:
    return RunDirectory(options.dir) if options.dir else RunDirectory.unique(root / "reports")


class Planner:
    """Owns `run.json`. Making one refuses a directory that cannot be used, and writes nothing."""

    def __init__(self, run: RunDirectory, options: Options) -> None:
        self._run, self._options = run, options
        self._held = ExitStack()
        self.begun = False
        if options.resume:
            self._check_resumable(run.load_plan())
        else:
            run.require_unused("choose another directory, or add --archeval-resume")

    def add(self, keys: Sequence[TrialKey], uncollected: Iterable[str] = (), shard: Shard | None = None) -> None:
        """Store the plan before its trials run, so that one that never finishes is still counted."""
        options = self._options
        try:
            if not self.begun:
                self._claim()
            known = self.begun or options.resume
            plan = self._run.load_plan() if known else Plan(budget=options.trial_budget, version=VERSION)
            collected = {key.challenge for key in keys}
            still_missing = {card for card in plan.uncollected if Path(card).parent.name not in collected}
            additions = {
                "trials": list(dict.fromkeys([*plan.trials, *keys])),
                "shards": _with_shard(plan.shards, shard),
                "uncollected": sorted(still_missing.union(uncollected)),
                "accepted_changes": sorted({*plan.accepted_changes, *options.accept_change}),
                "label": options.label or plan.label,
            }
            self._run.save_plan(plan.model_copy(update=additions))
        except OSError as error:
            raise BadInput(f"cannot write to {self._run.path}: {error.strerror}") from None
        RunControl(self._run.path).restart()
        self.begun = True

    def record_provenance(self, results: Sequence[Result]) -> Plan:
        """Add to the plan what only the trials could tell."""
        found = {
            "agents": {result.agent: result.agent_identity for result in results if result.agent_identity},
            "sandboxes": sorted({result.sandbox for result in results if result.sandbox}),
            "fingerprints": {each.challenge: each.fingerprint_parts for each in results if each.fingerprint_parts},
        }
        plan = self._run.load_plan().model_copy(update=found)
        self._run.save_plan(plan)
        return plan

    def close(self) -> None:
        self._held.close()

    def _claim(self) -> None:
        taken = BadInput(f"another run is using {self._run.path}")
        self._run.path.mkdir(parents=True, exist_ok=True)
        try:
            self._held.enter_context(FileLock(self._run.path / ".lock", blocking=False, thread_local=False))
        except Timeout:
            raise taken from None
        if self._run.plan.exists() and not self._options.resume:
            raise taken

    def _check_resumable(self, plan: Plan) -> None:
        if plan.budget != self._options.trial_budget:
            raise BadInput(f"the run in {self._run.path} had other limits ({plan.budget}): pass the same ones")
        if not self._options.shard and any(missing_shards(plan.shards)):
            shard = f"{plan.shards[0].index}/{plan.shards[0].count}"
            raise BadInput(f"the run in {self._run.path} is a shard: pass --archeval-shard={shard} again")


def _with_shard(stored: list[Shard], shard: Shard | None) -> list[Shard]:
    """Resuming a part of a shard does not change what the shard is."""
    known = [(each.index, each.count, each.lineup) for each in stored]
    if not shard or (shard.index, shard.count, shard.lineup) in known:
        return stored
    return [*stored, shard]
