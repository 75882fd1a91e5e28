"""Check a stored run: measure its final designs again, and name every stored score or figure that differs."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..analysis.comparability import refusals
from ..schema.challenge import CARD
from ..schema.documents import abridge
from ..schema.errors import BadInput, Fault
from ..schema.events import Verified
from ..schema.result import Result, differing, final_submission
from ..schema.verdict import Outcome, Verdict
from ..store.directories import TrialDirectory
from ..store.redaction import REDACTED
from ..trial.conclusion import assess
from ..trial.orchestrator import VERSION
from ..trial.prompt import fingerprint_parts
from ..verifier.design import Design
from ..verifier.pool import VerifierPool
from ..verifier.verifier import Verifier
from .loading import Run, load_run
from .planning import agent_info
from .project import SHIPPED_CHALLENGES, Project

_AUDITED = {"outcome", "score", "reward", "accepted", "metrics", "holdout", "attainment", "modeling", "metric"} | {
    *("baseline_metrics", "baseline_workloads", "reference_score", "reference_holdout_score"),
    *("search_score", "starter_as_final"),
}
_PROSE = {"detail", "reason", "unmeasured", "unpredicted", "problems", "warnings"}
"""Fields whose wording may change between releases."""
_LASTING_RESULT = {"outcome", "score", "reward", "accepted", "reference_score"}
_LASTING_FIGURES = {"trials", "valid", "wins", "hard_failures", "errors", "geomean", "median", "win_rate"}
"""These two hold what every release computes in the same way."""
_SINCE_FIRST_RELEASE = {"version", "attainment", "fingerprint_parts", "reference_holdout_score", "search_score"}
"""A result with none of these fields was stored by release 0.1.0."""


@dataclass
class AuditEntry:
    """What the audit found about the run as a whole, or about one trial."""

    subject: str
    differences: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    trials: int = 0


def audit_run(path: Path, project: Project, pool: VerifierPool, places: Sequence[Path]) -> Iterator[AuditEntry]:
    """The challenges are those in `places`, else the project's or the shipped ones of the same names."""
    run = load_run(path, afresh=True)
    named = {directory.name: directory for directory in project.find_challenges(places)}
    mixed = refusals(run.changes, run.plan.accepted_changes)
    yield AuditEntry(str(path), [*run.flaws, *mixed, *_summary_differences(run, path)])
    with TemporaryDirectory() as nothing_measured_yet:
        pool.measure_afresh(Path(nothing_measured_yet))
        for trial in sorted(run.trials, key=lambda each: each.result.challenge):
            result, entry = trial.result, AuditEntry(trial.result.id)
            if result.outcome.scored:
                try:
                    challenge = project.load(named.get(result.challenge) or _find_by_name(project, result.challenge))
                    entry = _audit_trial(trial.directory, pool.verifier(challenge))
                except Fault as fault:
                    entry.differences.append(f"cannot be measured again: {fault}")
            elif trial.directory.result.exists() and not _is_readable(trial.directory):
                entry.differences.append(result.detail)
            else:
                entry.notes.append(f"was not scored: {result.outcome}")
            yield entry


def _find_by_name(project: Project, name: str) -> Path:
    """The run may come from anywhere, so the name is never taken for a path."""
    for place in (project.default_challenges(), SHIPPED_CHALLENGES):
        for card in place.rglob(CARD):
            if card.parent.name == name:
                return card.parent
    raise BadInput(f"there is no challenge `{name:.80}` here: name its directory after the run's")


def _is_readable(directory: TrialDirectory) -> bool:
    try:
        directory.read_result()
    except BadInput:
        return False
    return True


def _audit_trial(directory: TrialDirectory, verifier: Verifier) -> AuditEntry:
    stored = directory.read_result()
    entry = AuditEntry(stored.id, list(_contradictions(stored, directory)), trials=1)
    final = final_submission(stored.submissions)
    files = directory.read_submission(final.number) if final else None
    verdict = Verdict(outcome=Outcome.NO_SUBMISSION)
    if final and files is not None:
        evaluation = verifier.verify(Design.among(files, verifier.card))
        verdict = evaluation.verdict(stored.setting.rules.feedback)
        as_submitted = {f"submission {final.number}": final.model_dump(mode="json", include=_LASTING_RESULT)}
        measured = {f"submission {final.number}": verdict.model_dump(mode="json")}
        entry.differences += _differences(as_submitted, measured, "measures")
    again = assess(stored, verifier, verdict, files).model_dump(mode="json")
    written = json.loads(directory.result.read_bytes())
    if written.keys() & _SINCE_FIRST_RELEASE:
        # A field that was deleted claims its default.
        claimed = stored.model_dump(mode="json", include=_AUDITED)
        claimed |= {name: written[name] for name in _AUDITED & written.keys()}
    else:
        claimed = stored.model_dump(mode="json", include=_LASTING_RESULT, exclude_none=True)
        claimed["holdout"] = stored.holdout and stored.holdout.model_dump(mode="json", include=_LASTING_RESULT)
        entry.notes.append("release 0.1.0 made it, so only its outcome, scores and rewards are compared")
    entry.differences += _differences(claimed, again, "measures")
    changed = differing(stored.fingerprint_parts, fingerprint_parts(verifier)) if stored.fingerprint_parts else []
    if changed:
        entry.notes.append(f"the challenge here differs from the run's in {abridge(changed)}")
    if entry.differences and any(REDACTED.encode() in data for data in (files or {}).values()):
        entry.notes.append("a key was removed from its stored files, so they are not quite what was measured")
    return entry


def _contradictions(stored: Result, directory: TrialDirectory) -> Iterator[str]:
    """Between a result and the rest of its trial's record."""
    final = final_submission(stored.submissions)
    verdicts = [event.verdict for event in directory.read_events() if isinstance(event, Verified)]
    usage = directory.usage()
    claimed = stored.model_dump(mode="json", include={"final", "contestant", "usage"})
    claimed["submissions"] = [each.model_dump(mode="json", include=_LASTING_RESULT) for each in stored.submissions]
    recorded = {
        "final": final and final.number,
        "contestant": stored.contestant and agent_info(stored.agent).contestant,
        "usage": usage and usage.model_dump(mode="json"),
        "submissions": [verdict.model_dump(mode="json") for verdict in verdicts],
    }
    return _differences(claimed, recorded, "the trial's record gives")


def _summary_differences(run: Run, path: Path) -> Iterator[str]:
    try:
        stored = json.loads((path / "summary.json").read_bytes())["groups"]
        claimed = {f"{group['agent']} {group['setting']}": group for group in stored}
    except FileNotFoundError:
        return iter(())
    except (ValueError, LookupError, TypeError):
        return iter(["summary.json is damaged"])
    if run.plan.version != VERSION:
        claimed = {name: {figure: group.get(figure) for figure in _LASTING_FIGURES} for name, group in claimed.items()}
    computed = {f"{group.agent} {group.setting}": group.model_dump(mode="json") for group in run.summary.groups}
    return _differences(
        {"summary.json": dict.fromkeys(computed) | claimed}, {"summary.json": computed}, "the trials give"
    )


def _differences(claimed: Any, found: Any, source: str, path: tuple[str, ...] = ()) -> Iterator[str]:
    """Of all that is claimed."""
    if isinstance(claimed, Mapping) and isinstance(found, Mapping):
        for name in (name for name in claimed if name not in _PROSE and not name.endswith("_reason")):
            yield from _differences(claimed[name], found.get(name), source, (*path, name))
    elif isinstance(claimed, list) and isinstance(found, list) and len(claimed) == len(found):
        for number, pair in enumerate(zip(claimed, found, strict=True), 1):
            yield from _differences(*pair, source, (*path, str(number)))
    elif claimed != found and not _close(claimed, found):
        yield f"{'.'.join(path)} is stored as {json.dumps(claimed):.80}, but {source} {json.dumps(found):.80}"


def _close(one: object, other: object) -> bool:
    """Another machine's mathematics library may round differently."""
    numbers = isinstance(one, int | float) and isinstance(other, int | float)
    return numbers and math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-12)  # type: ignore[arg-type]
