"""A challenge that exists only in memory, until it has proved sound."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from ..schema.challenge import CARD, Adapters, Challenge
from ..schema.errors import BadInput
from ..verifier.pool import VerifierPool
from .soundness import examine


@dataclass(frozen=True)
class Draft:
    card: Mapping[str, Any]
    files: Mapping[str, bytes]

    def install(self, directory: Path, verifiers: VerifierPool, adapters: Adapters) -> list[str]:
        """Write the challenge if it passes `archeval check`. Otherwise write nothing, and return the problems."""
        with self._written(directory.name) as scratch:
            try:
                problems = examine(verifiers.verifier(Challenge.load(scratch, adapters))).problems
            except BadInput as error:
                problems = [str(error)]
            if not problems:
                require_new(directory)
                shutil.copytree(scratch, directory)
        return [problem.replace(f"{scratch}/", "").replace(f"{scratch}: ", "") for problem in problems]

    @contextmanager
    def _written(self, name: str) -> Iterator[Path]:
        card = yaml.safe_dump(dict(self.card), sort_keys=False, allow_unicode=True).encode()
        with TemporaryDirectory() as temporary:
            scratch = Path(temporary, "challenges", name)
            for path, data in {**self.files, CARD: card}.items():
                try:
                    (scratch / path).parent.mkdir(parents=True, exist_ok=True)
                    (scratch / path).write_bytes(data)
                except OSError as error:
                    raise BadInput(f"cannot write {path}: {error.strerror}") from None
            yield scratch


def require_new(directory: Path) -> None:
    if directory.exists():
        raise BadInput(f"{directory} exists already: choose another name")
