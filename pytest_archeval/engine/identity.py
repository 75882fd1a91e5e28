"""What stands behind an agent's name: its version, model, options and program files."""

import inspect
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path

from ..sandbox.trees import file_digest, list_files
from ..schema.result import AgentIdentity
from ..verifier.fingerprint import entry_digests

_OURS = Path(__file__).parents[1]


def identify(agent: object) -> AgentIdentity:
    """From the attributes of its callable. One of the user's that names no files is known by its source file."""
    version, model = (getattr(agent, name, None) for name in ("version", "model"))
    options, directory = getattr(agent, "options", None), getattr(agent, "files", None)
    has_files = isinstance(directory, str | Path) and Path(directory).is_dir()
    return AgentIdentity(
        version=None if version is None else str(version),
        model=model if isinstance(model, str) else None,
        options={str(name): str(value) for name, value in options.items()} if isinstance(options, Mapping) else {},
        files=entry_digests(list_files(Path(str(directory)))) if has_files else _source(agent),
    )


def _source(agent: object) -> dict[str, str]:
    while isinstance(agent, partial):
        agent = agent.func
    function = agent if inspect.isroutine(agent) else type(agent).__call__
    code = getattr(inspect.unwrap(function), "__code__", None)
    path = Path(code.co_filename if code else "")
    if not path.is_file() or path.is_relative_to(_OURS):
        return {}
    return {path.name: _as_first_seen(path, code)}


@cache
def _as_first_seen(path: Path, _code: object) -> str:
    """An edit of the file does not change the code that this process has loaded."""
    return file_digest(path)[:32]
