"""The figures and the gate's decision as properties of the JUnit test suite."""

from collections.abc import Iterator

from ..analysis.conditions import figures, look_up
from .tables import Report


def properties(report: Report) -> Iterator[tuple[str, str]]:
    summary, decision = report.summary, report.decision
    if summary.label:
        yield "label", summary.label
    yield from (("version", version) for version in summary.versions)
    yield from (("sandbox", sandbox) for sandbox in summary.sandboxes)
    yield from (("warning", warning) for warning in summary.warnings)
    if decision:
        yield "gate", "passed" if decision.passed else "failed"
        yield from (("gate.failure", check.text) for check in decision.checks if not check.passed)
    for group in summary.groups:
        for path in figures():
            value = look_up(group, path)
            if value is not None:
                yield ".".join([group.agent, group.setting, *path]), f"{value:.12g}"
