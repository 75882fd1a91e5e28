"""The end of a run: the judge, the gate and the reports."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..analysis.gates import decide
from ..reporters.tables import Report
from ..schema.errors import BadInput
from ..store.directories import RunDirectory
from ..trial.run_control import RunControl
from .loading import Run, load_run
from .options import Options

if TYPE_CHECKING:
    from .planning import Planner  # It imports all that plays a trial, which a report does not need.


class Ending:
    """Made before the first trial, so that a judge or an earlier run that cannot be used costs nothing."""

    def __init__(self, options: Options, own: Path | None = None) -> None:
        self._options, self._own = options, own
        self._earlier = _load_earlier(options.against, own) if options.against else None
        self.gated = bool(options.gate or self._earlier)
        self.judge_failure: str | None = None
        if options.judge:
            from ..agents.llm import check_model

            check_model(options.judge)

    def report(self, run: Run, faults: Sequence[str] = (), complete: bool = True) -> Report:
        """`faults` fail a gate although no stored trial tells of them."""
        options = self._options
        if options.judge and self._own and complete:
            from .judging import judge_all  # The gateway is slow to import, and most reports have no judge.

            run, self.judge_failure = judge_all(run, options.judge, RunControl(self._own, options.max_run_cost))
        reasons = [*faults] if complete else ["the run was cut short", *faults]
        summary = run.summary
        if not self.gated:
            return Report(run, summary)
        return Report(run, summary, decide(run, summary, options.gate, self._earlier, reasons, options.accept_change))


def load_own(path: Path, planner: "Planner") -> Run:
    """The run that this process has made, with what made it now in its plan."""
    run = load_run(path)
    return replace(run, plan=planner.record_provenance(run.brief_results))


def store_merged(run: Run, sources: Sequence[Path], path: Path) -> Run:
    """A run of its own, which can be resumed and compared with."""
    target = RunDirectory(path)
    for source in map(RunDirectory, sources):
        # Without its plan, a run must not gain one that is made of whatever trials are left.
        source.load_plan()
    target.save_plan(run.plan)
    trials = [replace(trial, directory=target.trial(trial.result)) for trial in run.trials]
    copies = [(old.directory.path, new.directory.path) for old, new in zip(run.trials, trials, strict=True)]
    # Other attempts at the trials are kept for what they spent.
    copies += [(RunDirectory(source).superseded, target.superseded) for source in sources]
    copies += [(other.path, target.superseded_place(trial.result)) for trial in run.trials for other in trial.displaced]
    for old, new in copies:
        if old.is_dir():
            shutil.copytree(old, new, symlinks=True, dirs_exist_ok=True)
    return replace(run, trials=trials)


def _load_earlier(path: Path, own: Path | None) -> Run:
    if own and path.resolve() == own.resolve():
        raise BadInput("--archeval-against names this run itself: name an earlier one")
    try:
        return load_run(path)
    except BadInput as error:
        raise BadInput(f"--archeval-against: {error}") from None
