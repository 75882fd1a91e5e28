"""Designs as text: in a line, in full, and as the change from one to the next."""

import difflib
import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..analysis.aggregates import split
from ..analysis.runs import AssessedTrial
from ..schema.documents import parse_json
from ..schema.result import differing

MAX_JSON_BYTES = 20_000
"""A longer JSON file is treated as code is."""
MAX_DEPTH = 4
MAX_DIFF_LINES = 2000
"""difflib can take minutes on longer files."""


@dataclass(frozen=True)
class SubmittedFile:
    name: str
    data: bytes

    @cached_property
    def _json_object(self) -> dict[str, object] | None:
        if not self.name.endswith(".json") or len(self.data) > MAX_JSON_BYTES:
            return None
        try:
            value = parse_json(self.data)
        except ValueError:
            return None
        return value if isinstance(value, dict) else None

    @cached_property
    def knobs(self) -> dict[str, str]:
        """Empty unless it is a JSON object."""
        return dict(_flattened(self._json_object, ())) if self._json_object else {}

    @cached_property
    def text(self) -> str:
        """JSON has one knob on each line, so that designs can be compared line by line."""
        if self._json_object:
            return _laid_out(self._json_object, 0)
        return self.data.decode(errors="replace").replace("\r\n", "\n")

    @property
    def choices(self) -> dict[str, str]:
        """Its knobs, or else its length and digest."""
        digest = hashlib.sha256(self.data).hexdigest()[:6]
        return self.knobs or {self.name: f"{len(self.data.splitlines())} lines #{digest}"}


Files = Mapping[str, SubmittedFile]


def read_design(trial: AssessedTrial, number: int) -> Files:
    """The deliverables of one submission."""
    files = trial.directory.read_submission(number, trial.result.deliverables)
    return {name: SubmittedFile(name, files[name]) for name in trial.result.deliverables if name in files}


def describe_designs(trials: Sequence[AssessedTrial]) -> dict[str, str]:
    """The final designs, by trial id. The knobs on which the designs of one challenge differ come first."""
    lines = {}
    for rivals in split(trials, lambda trial: trial.result.challenge).values():
        designs = {trial.result.id: _choices(read_design(trial, trial.result.final or 0)) for trial in rivals}
        for trial_id, choices in designs.items():
            common = {name for name in choices if all(other.get(name) == choices[name] for other in designs.values())}
            names = sorted(choices, key=common.__contains__)
            lines[trial_id] = ", ".join(f"{name}={choices[name]}" for name in names)
    return lines


def describe_change(before: Files | None, after: Files) -> tuple[str, str]:
    """In a line, and as a diff. A first design has nothing before it, and no diff."""
    if before is None:
        return ", ".join(f"{name}={value}" for name, value in _choices(after).items()) or "no deliverable", ""
    parts, diff = [], []
    for name in dict.fromkeys([*after, *before]):
        old, new = (files.get(name, SubmittedFile(name, b"")) for files in (before, after))
        if old.text == new.text:
            continue
        old_lines, new_lines = old.text.splitlines(), new.text.splitlines()
        if max(len(old_lines), len(new_lines)) > MAX_DIFF_LINES:
            parts.append(f"{name} changed, and is too long to compare")
            continue
        lines = list(difflib.unified_diff(old_lines, new_lines, name, name, lineterm=""))
        added, removed = (sum(line[0] == sign for line in lines[2:]) for sign in "+-")
        knobs = differing(old.knobs, new.knobs) if old.knobs and new.knobs else []
        changed = [f"{knob} {old.knobs.get(knob, 'unset')} → {new.knobs.get(knob, 'unset')}" for knob in knobs]
        parts += changed or [f"{name} +{added} −{removed} lines"]
        diff += lines
    return ", ".join(parts) or "the same design again", "\n".join(diff)


def _choices(files: Files) -> dict[str, str]:
    return {
        f"{file.name}:{name}" if file.knobs and len(files) > 1 else name: value
        for file in files.values()
        for name, value in file.choices.items()
    }


def _flattened(value: object, path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and len(path) < MAX_DEPTH:
        for name, member in value.items():
            yield from _flattened(member, (*path, name))
    else:
        yield ".".join(path), value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def _laid_out(value: object, depth: int) -> str:
    """Unlike `json.dumps` with an indent, it keeps a list on one line."""
    if not (isinstance(value, dict) and value):
        return json.dumps(value, ensure_ascii=False)
    indent = "  " * depth
    members = [f"{indent}  {_laid_out(name, 0)}: {_laid_out(member, depth + 1)}" for name, member in value.items()]
    return "{\n" + ",\n".join(members) + f"\n{indent}}}"
