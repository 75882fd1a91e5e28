"""A challenge with one thing changed: half of its budget, or longer workloads."""

import json
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ...schema.card import LENGTHS, Baseline, Constraint
from ...schema.challenge import CARD, Challenge
from ...schema.documents import parse_json
from ...schema.errors import BadInput
from ...verifier.verifier import Verifier


def with_constraint(verifier: Verifier, constraint: Constraint) -> closing[Verifier]:
    """A design that breaks the added constraint is rejected as early as any other, often before it is simulated."""
    card = verifier.card
    baseline = card.baseline and card.baseline.model_copy(update={"exempt": "it was made for the card's constraints"})
    changed = card.model_copy(update={"constraints": [*card.constraints, constraint], "baseline": baseline})
    return closing(Verifier(replace(verifier.challenge, card=changed), verifier.simulator))


def length_name(challenge: Challenge) -> str | None:
    """The parameter, or the key of every workload, that says how long a workload runs."""
    named = challenge.card.deep.length
    workloads = _json_workloads(challenge).values()
    for name in [named] if named else LENGTHS:
        if _has_number(challenge.card.parameters, name) or all(_has_number(each, name) for each in workloads):
            return name
    if named:
        problem = f"`{named}` is not a number in `parameters`, nor in every workload"
        raise BadInput(f"{challenge.directory / CARD}: deep.length: {problem}")
    return None


@contextmanager
def lengthened(verifier: Verifier, name: str, factor: int) -> Iterator[Verifier]:
    """The limit on CPU time grows with the length."""
    challenge, card = verifier.challenge, verifier.card
    with TemporaryDirectory() as temporary:
        directory = Path(temporary, challenge.name)
        shutil.copytree(verifier.tree, directory)
        shutil.copytree(challenge.baseline, directory / "baseline")
        for entry, workload in _json_workloads(challenge).items():
            if _has_number(workload, name):
                (directory / "workloads" / entry).write_text(json.dumps(_multiplied(workload, name, factor)))
        changes = {
            "parameters": _multiplied(card.parameters, name, factor),
            "limits": card.limits.model_copy(update={"cpu_seconds": card.limits.cpu_seconds * factor}),
            "baseline": Baseline(description="", exempt=card.exempt),
        }
        changed = replace(challenge, directory=directory, card=card.model_copy(update=changes))
        with closing(Verifier(changed, verifier.simulator)) as longer:
            yield longer


def _json_workloads(challenge: Challenge) -> dict[str, Any]:
    """None stands for a workload of another kind."""
    paths = [challenge.directory / "workloads" / entry for entry in challenge.inputs("workloads")]
    return {path.name: _read_json(path) for path in paths}


def _read_json(path: Path) -> Any:
    try:
        return parse_json(path.read_bytes()) if path.suffix.lower() == ".json" else None
    except (OSError, ValueError):
        return None


def _has_number(document: Any, name: str) -> bool:
    return isinstance(document, dict) and type(document.get(name)) in (int, float)


def _multiplied(document: dict[str, Any], name: str, factor: int) -> dict[str, Any]:
    return document | {name: document[name] * factor} if _has_number(document, name) else document
