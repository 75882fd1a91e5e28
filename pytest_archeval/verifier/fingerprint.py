"""What identifies a challenge: all of it in named parts, and the part of it that decides measurements."""

from pathlib import Path
from typing import Any

from ..sandbox.cache import digest
from ..sandbox.trees import Listing, tree_digest
from ..schema.card import Card
from ..schema.challenge import CARD
from .design import Design

PROTOCOL = "2"
"""Raise it with any change to the host's side of the harness that can change a measurement."""

_UNDESCRIBED = {"__all__": {"description"}}
_MEASURED_FIELDS: dict[str, Any] = {
    **dict.fromkeys(["adapter", "deliverables", "never_run", "metric", "constraints", "parameters", "space"], True),
    "limits": {"cpu_seconds", "memory_mb", "disk_mb", "deliverable_kb"},
}


def challenge_parts(card: Card, files: Listing, baseline: Design) -> dict[str, str]:
    """A part for each entry of the challenge's directory."""
    return {
        **entry_digests(files),
        CARD: digest(card.model_dump_json(exclude_defaults=True, exclude={"suites", "deep"})),
        "baseline": baseline.digest,
    }


def entry_digests(files: Listing) -> dict[str, str]:
    """Of each file and directory at the top."""
    entries: dict[str, dict[str, Path]] = {}
    for name, path in files.items():
        entries.setdefault(name.partition("/")[0], {})[name] = path
    return {entry: tree_digest(listing) for entry, listing in entries.items()}


def definition(card: Card, files: Listing, baseline: Design) -> str:
    """Changes with whatever of the challenge can change a measurement or a score, and not with its wording."""
    fields = card.model_dump_json(
        include=_MEASURED_FIELDS,
        exclude={"constraints": _UNDESCRIBED, "space": _UNDESCRIBED, "metric": {"unit"}},
        exclude_defaults=True,
    )
    read = {name: path for name, path in files.items() if not _is_wording(name) and not name.startswith("probes/")}
    return digest(PROTOCOL, fields, *card.gates, str(bool(card.exempt)), tree_digest(read), baseline.digest)


def _is_wording(name: str) -> bool:
    return name in (CARD, "prompt.md") or (name.startswith("evidence/") and name.endswith(".md"))
