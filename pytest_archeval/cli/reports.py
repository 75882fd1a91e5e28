"""The subcommands that read stored runs."""

import atexit
import gc
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..analysis.releases import releases
from ..engine.ending import Ending, store_merged
from ..engine.loading import load_named, load_run, load_trial, merge
from ..engine.options import Options
from ..reporters import releases as release_reports
from ..reporters import terminal
from ..reporters.details import Details
from ..reporters.publish import publish
from ..reporters.tables import Report
from ..reporters.text import MAX_MESSAGE, one_line
from ..reporters.timeline import timeline
from ..schema.documents import abridge
from ..schema.errors import BadInput
from ..store.directories import RunDirectory, StillRunning, TrialDirectory

SHOWN_CHARACTERS = 2000


@contextmanager
def _uncollected() -> Iterator[None]:
    """Stored trials hold no cycles, and looking for some takes a third of the time in a large run."""
    gc.disable()
    try:
        yield
    finally:
        # Python would make up for it at once, and again when it exits. This marks all that is there as old instead.
        gc.freeze()
        gc.unfreeze()
        gc.enable()
        atexit.register(gc.freeze)


@_uncollected()
def report(arguments: Namespace) -> int:
    if arguments.out:
        RunDirectory(arguments.out).require_unused("choose another directory for --out")
    options = _options(gate=arguments.gate, against=arguments.against, accept_change=arguments.accept_change)
    ending = Ending(options)
    run = merge(arguments.runs, options.accept_change)
    for part in arguments.details:
        if not any(part in trial.result.id for trial in run.trials):
            raise BadInput(f"--details: no trial's id contains `{part}`")
    if arguments.out:
        run = store_merged(run, arguments.runs, arguments.out)
    own = arguments.runs[0] if len(arguments.runs) == 1 else None
    made = ending.report(run)
    _conclude(made, arguments.out or own, arguments.details)
    return 1 if made.decision and not made.decision.passed else 0


def compare(arguments: Namespace) -> int:
    options = _options(against=arguments.earlier, accept_change=arguments.accept_change)
    decision = Ending(options).report(merge([arguments.run], options.accept_change)).decision
    assert decision
    print(terminal.gate(decision))
    return 0 if decision.passed else 1


@_uncollected()
def history(arguments: Namespace) -> int:
    RunDirectory(arguments.out).require_unused("choose another directory for --out")
    found = releases(load_named(arguments.runs), _options(accept_change=arguments.accept_change).accept_change)
    table = release_reports.table(found)
    print(terminal.table(table) if table else "No agent played the same challenge in all of its runs.", end="\n\n")
    for warning in found.warnings:
        print(f"warning: {one_line(warning, MAX_MESSAGE)}", end="\n\n")
    release_reports.publish(found, arguments.out)
    print(f"the page is {arguments.out / 'index.html'}")
    return 0


def regrade(arguments: Namespace) -> int:
    ending = Ending(_options(judge=arguments.judge), arguments.run)
    _conclude(ending.report(load_run(arguments.run, afresh=True)), arguments.run)
    if ending.judge_failure:
        print(f"archeval: {one_line(ending.judge_failure, 500)}", file=sys.stderr)
    return 1 if ending.judge_failure else 0


def audit(arguments: Namespace) -> int:
    from ..engine.audit import audit_run
    from .context import project, verifier_pool

    checked = differences = 0
    noted: dict[str, list[str]] = {}
    with verifier_pool(arguments) as pool:
        for finding in audit_run(arguments.run, project(arguments), pool, arguments.paths):
            for line in finding.differences:
                print(one_line(f"{finding.subject}: {line}", 500), flush=True)
            for note in finding.notes:
                noted.setdefault(note, []).append(finding.subject)
            checked, differences = checked + finding.trials, differences + len(finding.differences)
    for note, subjects in noted.items():
        print(one_line(f"note: {abridge(subjects, 3)}: {note}", 500))
    trials = "1 scored trial was" if checked == 1 else f"{checked} scored trials were"
    print(f"{trials} audited: {differences or 'no'} difference{'' if differences == 1 else 's'}")
    return 1 if differences else 0


def show(arguments: Namespace) -> int:
    directory = _find_trial(arguments.path, arguments.trial)
    limit = sys.maxsize if arguments.full else SHOWN_CHARACTERS
    try:
        print(terminal.trial(Details(load_trial(directory.read_result(), directory)), limit))
    except BadInput as error:
        outcome = "RUNNING" if isinstance(error, StillRunning) else "ERROR"
        print(terminal.facts([("outcome", f"{outcome}: {one_line(str(error), 500)}")], limit), end="\n\n")
        print(terminal.moments(timeline(directory, {}), limit))
    return 0


def _options(**given: object) -> Options:
    """A stored run is judged by the command line alone, whatever project it is read from."""
    return Options.combine({}, Path.cwd(), given, Path.cwd())


def _conclude(report: Report, directory: Path | None, wanted: Sequence[str] = ()) -> None:
    """The tables are printed even if the directory is read-only."""
    try:
        if directory:
            publish(report, directory, wanted)
    finally:
        print(terminal.render(report))
    print(f"\nstored in {directory}" if directory else "\nAdd --out=DIR to store the merged run with its reports.")


def _find_trial(path: Path, part: str) -> TrialDirectory:
    path = path.parent if path.name == "result.json" else path
    directory = TrialDirectory(path)
    if directory.result.exists() or directory.events.exists():
        return directory
    names = sorted(RunDirectory(path).trial_names())
    if not names:
        raise BadInput(f"{path} is neither a trial's directory nor a run with trials")
    match [part] if part in names else [name for name in names if part in name]:
        case [name]:
            return TrialDirectory(path / "trials" / name)
        case []:
            raise BadInput(f"{path} has no trial `{part}`, only {abridge(names, 20)}")
        case several:
            raise BadInput(f"name one of these trials: {abridge(several, 20)}")
