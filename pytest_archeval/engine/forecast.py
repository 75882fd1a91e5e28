"""What a run can cost, said before its first call of a model."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..agents.builtin import BUILT_IN
from ..analysis.summary import Summary
from ..schema.result import TrialKey
from ..store.directories import RunDirectory, read_derived
from .options import Options
from .planning import agent_name

MAX_EARLIER_RUNS = 20


def forecast_cost(keys: Sequence[TrialKey], options: Options, run: RunDirectory) -> str | None:
    """None if no trial that is still to be made can call a model."""
    paying = [key for key in keys if _may_call_model(key.agent, options)]
    if options.resume:
        paying = [key for key in paying if not run.trial(key).load(key).outcome.scored]
    if not paying:
        return None
    budget = options.trial_budget
    most = len(paying) * budget.cost
    limit = f"${most:,.2f}, at ${budget.cost:g} a trial"
    if options.max_run_cost and options.max_run_cost < most:
        limit = f"${options.max_run_cost:,.2f}, by --archeval-max-run-cost"
    text = f"models can cost at most {limit}, plus the last call of each trial"
    if options.judge and not options.max_run_cost:
        text += ", and a call of the judge for each"
    text += f". A model without a known price is held only to {budget.tokens:,} tokens a trial"
    wanted = Counter((key.agent, key.setting) for key in paying)
    for path in _earlier_runs(options, run):
        summary = read_derived(path / "summary.json", Summary)
        groups = [group for group in (summary.groups if summary else []) if group.coverage == 1]
        means = {(group.agent, group.setting): group.cost / group.trials for group in groups if group.cost}
        if wanted.keys() <= means.keys():
            estimate = sum(count * means[group] for group, count in wanted.items())
            return f"{text}. Going by {path}, expect about ${estimate:,.2f}"
    return text


def _may_call_model(agent: str, options: Options) -> bool:
    if agent_name(agent) == "command":
        return bool(options.agent_model)
    built_in = BUILT_IN.get(agent_name(agent))
    return not built_in or built_in.calls_model


def _earlier_runs(options: Options, run: RunDirectory) -> Iterator[Path]:
    """The one that this run is compared with, and then the latest that lie beside it."""
    if options.against:
        yield options.against
    summaries = sorted(run.path.parent.glob("*/summary.json"), key=lambda path: -path.stat().st_mtime)
    yield from (path.parent for path in summaries[:MAX_EARLIER_RUNS])
