"""The names under which an agent's files are stored: any file system takes them, and no test runner runs them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath
from urllib.parse import unquote

MAX_NAME_BYTES = 250
_UNPORTABLE = re.compile(
    r"""
    [%"<>:|*?\\\x00-\x1f\x7f]
    | ^\. | [. ]$                                     # Uploads leave hidden files out, and Windows drops these endings.
    | ^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)).   # Windows's devices
    """,
    re.IGNORECASE | re.VERBOSE,
)
_TAKEN_BY_PYTEST = re.compile(r"conftest\.py|__init__\.py|test.*\.(py|txt)|.*_test\.py", re.IGNORECASE)
_CODE_OR_CONFIGURATION = {".py", ".pyc", ".pth", ".ini", ".cfg", ".toml"}


def stored_names(names: Collection[str], asked_for: Collection[str] = ()) -> dict[str, str]:
    """Paths with the troublesome characters written as in a URL, such as `candidates/l2%3A256k/test_x%2Epy`.

    A Python file keeps its ending only if the task asked for a file of that name, and pytest would not look for it.
    """
    expected = {PurePosixPath(name).name for name in asked_for}
    spellings = Counter(path.casefold() for path in _with_parents(names))
    return {name: _stored(name, expected, spellings) for name in names}


def original_name(stored: str) -> str:
    return unquote(stored)


def is_storable(name: str) -> bool:
    """Whether the name fits a file system even if all of it has to be escaped."""
    parts = name.split("/")
    return name.isprintable() and len(name) < 200 and all(3 * len(part.encode()) <= MAX_NAME_BYTES for part in parts)


def _stored(name: str, expected: Collection[str], spellings: Counter[str]) -> str:
    parts = name.split("/")
    escaped = []
    for depth, part in enumerate(parts, 1):
        twin_in_another_case = spellings["/".join(parts[:depth]).casefold()] > 1 and part != part.casefold()
        escaped.append(_escape(part) if twin_in_another_case else _UNPORTABLE.sub(lambda m: _escape(m[0]), part))
    file = PurePosixPath(parts[-1])
    unexpected_code = file.suffix.lower() in _CODE_OR_CONFIGURATION and file.name not in expected
    if unexpected_code or _TAKEN_BY_PYTEST.fullmatch(file.name):
        escaped[-1] = escaped[-1].replace(".", _escape("."))
    return "/".join(escaped)


def _with_parents(names: Iterable[str]) -> set[str]:
    return {str(path) for name in names for path in (name, *PurePosixPath(name).parents)}


def _escape(text: str) -> str:
    return "".join(f"%{byte:02X}" for byte in text.encode())
