"""The command line of a challenge's `generate.py`, and the files that it writes. Every generator can import this."""

import argparse
import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

PUBLIC_SEED = 0


class Instance:
    """Reads the command line: OUT --seed=N [--quick]."""

    def __init__(self) -> None:
        parser = argparse.ArgumentParser()
        parser.add_argument("out", type=Path)
        parser.add_argument("--seed", type=int, required=True)
        parser.add_argument("--quick", action="store_true")
        arguments = parser.parse_args()
        self.out: Path = arguments.out
        self.seed: int = arguments.seed
        self.quick: bool = arguments.quick
        self.public = self.seed == PUBLIC_SEED
        """Whether to write the challenge's own files again. `archeval generate` never asks for that."""
        self.chance = Random(self.seed)

    def path(self, name: str) -> Path:
        """Where a file of the instance goes. Its directory exists."""
        path = self.out / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, name: str, document: object) -> None:
        self.path(name).write_text(json.dumps(document, indent=1) + "\n")

    def write_table(self, name: str, rows: Sequence[Mapping[str, Any]]) -> None:
        with self.path(name).open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)

    def write_search(self, guesses: Iterable[object], verdicts: int) -> None:
        """Good guesses at `design.json`, and how many more designs the search for a reference may simulate."""
        for number, guess in enumerate(guesses):
            self.write(f"candidates/{number:02}/design.json", guess)
        self.write("search.json", {"verdicts": verdicts})
