"""Which design each agent chose for each challenge, in a line."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence

from ..analysis.aggregates import split
from ..analysis.runs import AssessedTrial
from ..schema.documents import parse_json

MAX_BYTES = 20_000
"""A longer JSON file is described as code is."""
MAX_DEPTH = 4

Choices = Mapping[str, str]
"""The value of each knob of a JSON design, and for any other file its length and digest."""


def describe_designs(trials: Sequence[AssessedTrial]) -> dict[str, str]:
    """By trial id. The knobs on which the designs of one challenge differ come first."""
    lines = {}
    for rivals in split(trials, lambda trial: trial.result.challenge).values():
        designs = {trial.result.id: _choices(trial) for trial in rivals}
        for trial_id, choices in designs.items():
            common = {name for name in choices if all(other.get(name) == choices[name] for other in designs.values())}
            names = sorted(choices, key=common.__contains__)
            lines[trial_id] = ", ".join(f"{name}={choices[name]}" for name in names)
    return lines


def _choices(trial: AssessedTrial) -> Choices:
    result = trial.result
    files = trial.directory.read_submission(result.final) if result.final else {}
    choices: dict[str, str] = {}
    for name in filter(files.__contains__, result.deliverables):
        knobs = _knobs(files[name]) if name.endswith(".json") else {}
        if not knobs:
            choices[name] = f"{len(files[name].splitlines())} lines #{hashlib.sha256(files[name]).hexdigest()[:6]}"
        prefix = f"{name}:" if len(result.deliverables) > 1 else ""
        choices |= {prefix + knob: value for knob, value in knobs.items()}
    return choices


def _knobs(data: bytes) -> Choices:
    try:
        design = parse_json(data) if len(data) <= MAX_BYTES else None
    except ValueError:
        return {}
    return dict(_flattened(design, ())) if isinstance(design, dict) else {}


def _flattened(value: object, path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and len(path) < MAX_DEPTH:
        for name, member in value.items():
            yield from _flattened(member, (*path, name))
    else:
        yield ".".join(path), value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
