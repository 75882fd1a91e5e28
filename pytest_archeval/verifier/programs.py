"""With `adapter: script`: which deliverables are programs, and whether the challenge runs any."""

from pathlib import Path, PurePosixPath

from ..guest.untrusted import REMEDY
from ..sandbox.trees import list_files, without
from ..schema.card import Card
from ..schema.errors import BadInput

_SCRIPTS = "awk bash groovy jl js lua m mjs php pl py pyc r rb sed sh tcl ts zsh"
_COMPILED = "asm c c++ cc cpp cs cu cxx f90 go h hh hpp hs inc java kt ml rs s scala zig"
_HARDWARE = "bsv sv svh v vh vhd vhdl"
_BUILDS_AND_BINARIES = "a cmake elf exe jar mk o out pickle pkl so wasm"
PROGRAM_SUFFIXES = {"", *f"{_SCRIPTS} {_COMPILED} {_HARDWARE} {_BUILDS_AND_BINARIES}".split()}


def guarded_programs(card: Card, challenge_tree: Path) -> list[str]:
    """The deliverables that only `untrusted` may open. Raises BadInput if the challenge never uses that."""
    if card.adapter != "script":
        return []
    programs = [name for name in card.deliverables if _is_program(name, challenge_tree) and name not in card.never_run]
    if programs and not mentions_untrusted(challenge_tree):
        raise BadInput(
            f"the deliverable {programs[0]} is a program, which could read the workloads and write its own result. "
            f"In evaluate.sh: {REMEDY.format(programs[0])}"
        )
    return programs


def mentions_untrusted(challenge_tree: Path) -> bool:
    files = without(list_files(challenge_tree), "workloads", "holdout", "evidence", "starter", "prompt.md")
    return any(b"untrusted" in path.read_bytes() for path in files.values())


def _is_program(name: str, challenge_tree: Path) -> bool:
    starter = challenge_tree / "starter" / name
    has_interpreter = starter.is_file() and starter.read_bytes().startswith(b"#!")
    return has_interpreter or PurePosixPath(name).suffix.lower().removeprefix(".") in PROGRAM_SUFFIXES
