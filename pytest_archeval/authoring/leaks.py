"""Whether an agent would see what is meant to be hidden. The configuration checker finds copies of scored inputs."""

from collections.abc import Iterator
from functools import lru_cache

from ..sandbox.trees import list_files
from ..schema.documents import read_text
from ..verifier.copies import copies
from ..verifier.verifier import Verifier

_SHORTEST_QUOTE = 12
_LONGEST_QUOTE = 1 << 20


def leaks(verifier: Verifier) -> Iterator[str]:
    challenge, visibility = verifier.challenge, verifier.visibility
    designs = list_files(challenge.baseline, "baseline/") | list_files(challenge.directory / "reference", "reference/")
    designs |= list_files(challenge.directory / "probes", "probes/")
    # A starter may equal the baseline, and may share one of several deliverables with any design.
    given_away = copies(designs, list_files(challenge.directory / "starter"))
    secret = {name: path for name, path in designs.items() if name not in given_away}
    for name, original in copies(visibility.everything, secret).items():
        yield f"the agent would see {name}, which is a copy of {original}"
    for original, path in {**secret, **visibility.scored_inputs}.items():
        if path.stat().st_size < _LONGEST_QUOTE:
            for name in quoting(verifier, path.read_bytes()):
                yield f"the agent would see {name}, which quotes {original}"


def quoting(verifier: Verifier, data: bytes) -> list[str]:
    """Which of the prompt and the workspace's files hold this text, however it is spaced. Deliverables may."""
    quote = _unspaced(data)
    if len(quote) < _SHORTEST_QUOTE:
        return []
    return [name for name, text in _visible_texts(verifier).items() if quote in text]


@lru_cache(maxsize=1)
def _visible_texts(verifier: Verifier) -> dict[str, bytes]:
    files = verifier.visibility.files
    texts = {name: path.read_bytes() for name, path in files.items() if name not in verifier.card.deliverables}
    texts["prompt.md"] = read_text(verifier.tree / "prompt.md").encode()
    return {name: _unspaced(text) for name, text in texts.items()}


def _unspaced(data: bytes) -> bytes:
    return b"".join(data.split())
