"""The frames that the host and a sandbox exchange: two lengths, a JSON header and a body of bytes."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import IO, Any

    Header = dict[str, Any]
    Emit = Callable[[Header, bytes], None]

MAX_HEADER = 16 << 20
MAX_BODY = 1 << 30
END = b"\xff" * 8


def send(stream: IO[bytes], header: str, body: bytes) -> None:
    text = header.encode()
    stream.write(len(text).to_bytes(4) + len(body).to_bytes(4) + text)
    stream.write(body)
    stream.flush()


def receive(stream: IO[bytes]) -> tuple[str, bytes] | None:
    """The next frame, or None once the stream has ended or holds something else."""
    lengths = stream.read(8)
    header_size, body_size = int.from_bytes(lengths[:4]), int.from_bytes(lengths[4:])
    if len(lengths) < 8 or header_size > MAX_HEADER or body_size > MAX_BODY:
        return None
    text, body = stream.read(header_size), stream.read(body_size)
    return (text.decode(), body) if len(text) + len(body) == header_size + body_size else None
