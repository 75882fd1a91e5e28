"""Write the files of a report."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..analysis.gates import Decision
from ..sandbox.cache import write_atomically
from ..store.directories import RunDirectory, read_derived, write_record
from . import markdown, page, spreadsheet
from .charts import run_charts
from .drawing import write_charts
from .tables import Report


def publish(report: Report, directory: Path, wanted: Sequence[str] = ()) -> None:
    """Without a gate of its own, the report shows the latest decision on these trials.

    The page holds the details of the trials whose ids contain one of `wanted` before any others.
    """
    write_record(directory / "summary.json", report.summary)
    if report.decision:
        write_record(RunDirectory(directory).decision, report.decision)
    else:
        report = replace(report, decision=read_derived(RunDirectory(directory).decision, Decision))
    write_atomically(directory / "summary.md", markdown.render(report))
    write_atomically(directory / "trials.csv", spreadsheet.render(report))
    for trial in report.run.trials:
        if trial.unsaved:
            write_record(trial.directory.assessment, trial.assessment)
    charts = run_charts(report)
    write_charts(charts, directory)
    write_atomically(directory / "index.html", page.render(report, list(filter(None, charts.values())), wanted))
