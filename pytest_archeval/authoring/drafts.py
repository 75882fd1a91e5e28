"""A challenge that exists only in memory, until it has proved sound."""

import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from ..schema.challenge import CARD, Adapters, Challenge
from ..schema.errors import BadInput
from ..verifier.pool import VerifierPool
from ..verifier.verifier import Verifier
from .soundness import examine


@dataclass(frozen=True)
class Draft:
    card: Mapping[str, Any]
    files: Mapping[str, bytes]
    executable: Collection[str] = ()
    header: str = ""
    """Comments above the card."""

    def install(self, directory: Path, verifiers: VerifierPool, adapters: Adapters) -> list[str]:
        """Write the challenge if it passes `archeval check`. Otherwise write nothing, and return the problems."""
        with self.written(directory.name) as scratch:
            try:
                verifier = verifiers.verifier(Challenge.load(scratch, adapters))
            except BadInput as error:
                return [_without_path(str(error), scratch)]
            return copy_if_sound(verifier, directory)

    @contextmanager
    def written(self, name: str) -> Iterator[Path]:
        """In a temporary directory."""
        card = (self.header + _as_yaml(self.card)).encode()
        with TemporaryDirectory() as temporary:
            scratch = Path(temporary, "challenges", name)
            for path, data in {**self.files, CARD: card}.items():
                try:
                    (scratch / path).parent.mkdir(parents=True, exist_ok=True)
                    (scratch / path).write_bytes(data)
                    if path in self.executable:
                        (scratch / path).chmod(0o755)
                except OSError as error:
                    raise BadInput(f"cannot write {path}: {error.strerror}") from None
            yield scratch


def copy_if_sound(verifier: Verifier, directory: Path) -> list[str]:
    """Copy a written draft there if it passes `archeval check`. Otherwise return the problems."""
    scratch = verifier.challenge.directory
    try:
        problems = examine(verifier).problems
    except BadInput as error:
        problems = [str(error)]
    if not problems:
        require_new(directory)
        shutil.copytree(scratch, directory)
    return [_without_path(problem, scratch) for problem in problems]


def _without_path(problem: str, scratch: Path) -> str:
    return problem.replace(f"{scratch}/", "").replace(f"{scratch}: ", "")


class _CardDumper(yaml.SafeDumper):
    """Writes a text of several lines as a block, as a person would."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_CardDumper.add_representer(str, _CardDumper.represent_text)


def _as_yaml(card: Mapping[str, Any]) -> str:
    return yaml.dump(
        dict(card), Dumper=_CardDumper, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120
    )


def require_new(directory: Path) -> None:
    if directory.exists():
        raise BadInput(f"{directory} exists already: choose another name")
