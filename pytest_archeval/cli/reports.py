"""The subcommands that read stored runs."""

import gc
import shutil
import sys
import textwrap
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ..agents.llm import check_model
from ..analysis.conditions import parse_gate
from ..analysis.gates import decide
from ..engine.judging import judge_all
from ..engine.loading import Run, load_run, load_trial, merge
from ..reporters import terminal
from ..reporters.publish import publish
from ..reporters.tables import Report
from ..reporters.text import clip, one_line
from ..reporters.timeline import facts, timeline
from ..schema.documents import abridge
from ..schema.errors import BadInput
from ..store.directories import RunDirectory, TrialDirectory

SHOWN_CHARACTERS = 2000


@contextmanager
def _uncollected() -> Iterator[None]:
    """Stored trials hold no cycles, and looking for some takes a third of the time in a large run."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_uncollected()
def report(arguments: Namespace) -> int:
    try:
        conditions = [] if arguments.gate is None else parse_gate(",".join(arguments.gate))
    except ValueError as error:
        raise BadInput(f"--gate: {error}") from None
    if arguments.out:
        RunDirectory(arguments.out).require_unused("choose another directory for --out")
    earlier = load_run(arguments.against) if arguments.against else None
    run = merge(arguments.runs)
    summary = run.summary
    decision = decide(run, summary, conditions, earlier) if conditions or earlier else None
    if arguments.out:
        run = _copy(run, arguments.out)
    own = arguments.runs[0] if len(arguments.runs) == 1 else None
    _conclude(Report(run, summary, decision), arguments.out or own)
    return 1 if decision and not decision.passed else 0


def compare(arguments: Namespace) -> int:
    earlier, run = load_run(arguments.earlier), merge([arguments.run])
    decision = decide(run, run.summary, [], earlier)
    print(terminal.gate(decision))
    return 0 if decision.passed else 1


def regrade(arguments: Namespace) -> int:
    if arguments.judge:
        check_model(arguments.judge)
    run, warning = load_run(arguments.run, afresh=True), None
    if arguments.judge:
        run, warning = judge_all(run, arguments.judge)
    _conclude(Report(run, run.summary), arguments.run)
    if warning:
        print(f"archeval: {one_line(warning, 500)}", file=sys.stderr)
    return 1 if warning else 0


def show(arguments: Namespace) -> int:
    directory = _find_trial(arguments.path, arguments.trial)
    limit = sys.maxsize if arguments.full else SHOWN_CHARACTERS
    try:
        rows = list(facts(load_trial(directory.read_result(), directory), limit))
    except BadInput as error:
        rows = [("outcome", f"ERROR: {one_line(str(error), 500)}")]
    for name, text in rows:
        print(f"{name:<17}" + text.replace("\n", "\n" + " " * 15 + "| "))
    print()
    for moment in timeline(directory):
        print(f"{moment.time:7.1f} s  {moment.kind} {moment.heading}")
        if moment.body:
            print(textwrap.indent(clip(moment.body, limit), " " * 11 + "| ", lambda _: True))
    return 0


def _copy(run: Run, path: Path) -> Run:
    """A run of its own, which can be resumed and compared with."""
    target = RunDirectory(path)
    target.save_plan(run.plan)
    trials = [replace(trial, directory=target.trial(trial.result)) for trial in run.trials]
    for old, new in zip(run.trials, trials, strict=True):
        if old.directory.path.is_dir():
            shutil.copytree(old.directory.path, new.directory.path, symlinks=True)
    return replace(run, trials=trials)


def _conclude(report: Report, directory: Path | None) -> None:
    """The tables are printed even if the directory is read-only."""
    try:
        if directory:
            publish(report, directory)
    finally:
        print(terminal.render(report))
    print(f"\nstored in {directory}" if directory else "\nAdd --out=DIR to store the merged run with its reports.")


def _find_trial(path: Path, part: str) -> TrialDirectory:
    path = path.parent if path.name == "result.json" else path
    if (directory := TrialDirectory(path)).result.exists() or directory.events.exists():
        return directory
    if not (names := sorted(RunDirectory(path).trial_names())):
        raise BadInput(f"{path} is neither a trial's directory nor a run with trials")
    match [part] if part in names else [name for name in names if part in name]:
        case [name]:
            return TrialDirectory(path / "trials" / name)
        case []:
            raise BadInput(f"{path} has no trial `{part}`, only {abridge(names, 20)}")
        case several:
            raise BadInput(f"name one of these trials: {abridge(several, 20)}")
