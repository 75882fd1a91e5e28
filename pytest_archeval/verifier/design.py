"""Designs, and the checks of their format that need no sandbox."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from ..sandbox.cache import digest
from ..schema.card import Card
from ..schema.documents import FENCED, decode, parse_json, rename_hint
from ..schema.space import accept_design
from ..schema.verdict import Outcome

_COMPILED = {".c", ".cc", ".cpp", ".sv", ".v"}
_PROSE = {".md", ".txt"}
_OTHER_TEXT = {".cfg", ".csv", ".h", ".hpp", ".ini", ".py", ".sdc", ".sh", ".tcl", ".toml", ".yaml", ".yml"}
TEXT = _COMPILED | _PROSE | _OTHER_TEXT


class Invalid(Exception):
    """A stage of the verifier found the design invalid. `detail` must hold no simulated figure; `log` may."""

    def __init__(self, detail: str, log: str = "", outcome: Outcome = Outcome.VALIDATION_REJECT) -> None:
        super().__init__(detail)
        self.detail, self.log, self.outcome = detail, log, outcome
        self.measured = False
        """Whether it tells on which side of a measured constraint the design lies."""


class GateFailed(Invalid):
    def __init__(self, gate: str, log: str = "") -> None:
        super().__init__(f"the gate `{gate}` failed", log)
        self.gate = gate
        self.measured = True


@dataclass(frozen=True)
class Design:
    """The deliverables at one moment, and why any of them could not be taken."""

    files: dict[str, bytes]
    problems: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, directory: Path, card: Card) -> "Design":
        """From a directory of the user's."""
        design = cls({})
        limit = card.limits.deliverable_kb * 1024
        for name in card.deliverables:
            path = directory / name
            if not path.is_file():
                design.problems[name] = "is not a regular file" if path.exists() else f"is missing{rename_hint(path)}"
            elif path.stat().st_size > limit:
                design.problems[name] = f"is too large: {path.stat().st_size} bytes, where the limit is {limit}"
            else:
                design.files[name] = path.read_bytes()
        return design

    @classmethod
    def among(cls, files: Mapping[str, bytes], card: Card, problems: Mapping[str, str] | None = None) -> "Design":
        """From files that were frozen with others."""
        return cls({name: files[name] for name in card.deliverables if name in files}, dict(problems or {}))

    def write(self, directory: Path) -> None:
        for name, data in self.files.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_bytes(data)

    @property
    def digest(self) -> str:
        return digest(*(part for name in sorted(self.files) for part in (name, self.files[name])))

    def canonical(self, card: Card, exempt: bool = False) -> "Design":
        """The same design however it was saved. Raises Invalid."""
        files = {}
        for name in card.deliverables:
            if name not in self.files:
                raise Invalid(f"{name} {self.problems.get(name, 'is missing')}")
            try:
                files[name] = _canonical(name, self.files[name], card, exempt)
            except json.JSONDecodeError as error:
                raise Invalid(f"{name} is not valid JSON: {error}") from None
            except ValueError as error:
                raise Invalid(f"{name}: {error}") from None
        return Design(files)


def _canonical(name: str, data: bytes, card: Card, exempt: bool) -> bytes:
    suffix = PurePosixPath(name).suffix.lower()
    if suffix in TEXT:
        text = decode(data)
        if suffix not in _PROSE and text.lstrip().startswith("```"):
            raise ValueError(FENCED)
        # One of several files, or a file of settings, may be meant to be empty.
        if suffix in _COMPILED and card.deliverables == [name] and not text.strip():
            raise ValueError("the file is empty")
        return text.encode()
    if suffix != ".json":
        return data
    value = parse_json(data)
    if card.space and name == card.deliverables[0] and not exempt:
        value = accept_design(value, card.space)
    return json.dumps(value).encode()
