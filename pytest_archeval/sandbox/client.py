"""The host's side of a sandbox. Every backend is driven through this one class."""

import itertools
import json
import queue
import resource
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, NamedTuple, Self

from ..guest import wire
from ..schema.errors import Fault
from .backend import Backend, Spec

OUTPUT_LIMIT = 64 * 1024
OPEN_FILES = 65_536
Frame = tuple[dict[str, Any], bytes]


class File(NamedTuple):
    data: bytes
    executable: bool = False


@dataclass(frozen=True)
class Snapshot:
    """Files that were read from a sandbox, and why others could not be."""

    files: dict[str, File] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Done:
    exit_code: int
    output: str
    """Standard output and standard error together. The middle of a long one is left out."""
    cpu_seconds: float = 0
    exceeded: Literal["cpu", "wall", "memory"] | None = None
    reply: str = ""
    """An adapter stage's answer, which comes on a channel of its own."""


class Sandbox:
    """Paths are relative to `/workspace`. All methods may be called from several threads."""

    def __init__(self, backend: Backend, spec: Spec) -> None:
        _allow_many_files()
        self.spec = spec
        self._guest = backend.start(spec)
        self._numbers = itertools.count()
        self._waiting: dict[int, queue.SimpleQueue[Frame | None]] = {}
        self._sending = threading.Lock()
        self._closing = threading.Lock()
        self._gone = self._hung_up = False
        self._error_output: str | None = None
        self._reader = threading.Thread(target=self._read_replies, daemon=True)
        self._reader.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def hang_up(self) -> None:
        """Tell the sandbox to end. `close` must follow."""
        with self._sending, suppress(OSError, ValueError):
            if not self._hung_up:
                self._gone = self._hung_up = True
                # Closing the pipe is not enough if a fork of this process holds it too.
                self._guest.requests.write(wire.END)
                self._guest.requests.flush()

    def close(self) -> None:
        """Returns once no process of the sandbox is left."""
        with self._closing:
            if self._error_output is None:
                self.hang_up()
                self._error_output = self._guest.stop()
                self._reader.join()
                self._guest.replies.close()

    @property
    def alive(self) -> bool:
        return not self._gone

    def run(
        self,
        argv: Sequence[str] = (),
        *,
        seconds: float,
        stage: Mapping[str, Any] | None = None,
        env: Mapping[str, str] | None = None,
        cpu_seconds: float | None = None,
        clock: Callable[[], float] = time.monotonic,
        on_output: Callable[[bytes], None] | None = None,
    ) -> Done:
        """Run a program, given by its full path, or an adapter's stage. It is killed after `seconds` on `clock`."""
        name, deadline = next(self._numbers), clock() + seconds

        def tick() -> None:
            if clock() >= deadline:
                self.ask("kill", name=name)

        limits = {"cpu_seconds": cpu_seconds, "output_limit": OUTPUT_LIMIT, "stream": bool(on_output)}
        arguments = {"name": name, "argv": list(argv), "stage": stage, "env": dict(env or {}), **limits}
        for header, body in self._exchange("run", arguments, tick=tick):
            if on_output and "last" not in header:
                on_output(body)
        if header["exceeded"] == "starved":
            raise Fault(
                f"the machine is too busy: a job got less than {cpu_seconds:g} CPU seconds in {seconds:g} s. "
                "Resume the run with fewer workers"
            )
        output = body.decode(errors="replace")
        return Done(header["exit_code"], output, header["cpu_seconds"], header["exceeded"], header["reply"])

    def write(self, files: Mapping[str, File]) -> None:
        entries = [(name, len(file.data), file.executable) for name, file in files.items()]
        self.ask("write", b"".join(file.data for file in files.values()), files=entries)

    def read(
        self,
        paths: Iterable[str] = (),
        trees: Iterable[str] = (),
        *,
        file_limit: int,
        total_limit: int = wire.MAX_BODY,
        count_limit: int = 100_000,
    ) -> Snapshot:
        """Read the regular files among `paths`, and up to `count_limit` below the directories `trees`."""
        limits = {"file_limit": file_limit, "total_limit": total_limit, "count_limit": count_limit}
        snapshot = Snapshot()
        for header, body in self._exchange("read", {"paths": list(paths), "trees": list(trees), **limits}):
            if "problem" in header:
                snapshot.problems[header["path"]] = header["problem"]
            elif "path" in header:
                snapshot.files[header["path"]] = File(body, header["executable"])
        return snapshot

    def ask(self, operation: str, body: bytes = b"", **arguments: Any) -> Frame:
        """Perform one of the supervisor's operations. Raises OSError as it would inside, or Fault."""
        return list(self._exchange(operation, arguments, body))[-1]

    def require_alive(self) -> None:
        if self._gone:
            self.close()
            raise Fault(f"the sandbox has ended. {self._error_output or ''}".strip())

    def _exchange(
        self, operation: str, arguments: Mapping[str, Any], body: bytes = b"", tick: Callable[[], None] | None = None
    ) -> Iterator[Frame]:
        number = next(self._numbers)
        replies = self._waiting[number] = queue.SimpleQueue()
        try:
            self.require_alive()
            request = json.dumps({"id": number, "operation": operation, "arguments": arguments})
            # If the pipe is broken, the reader notices too, and wakes us.
            with self._sending, suppress(OSError, ValueError):
                wire.send(self._guest.requests, request, body)
            header: dict[str, Any] = {}
            while "last" not in header:
                with suppress(queue.Empty):
                    frame = replies.get(timeout=0.1 if tick else None)
                    if frame is None:
                        self.require_alive()
                        continue
                    header = frame[0]
                    if "errno" in header:
                        raise OSError(header["errno"], header["error"])
                    if "error" in header:
                        raise Fault(f"the sandbox failed to {operation}: {header['error']}")
                    yield frame
                if tick and "last" not in header:
                    tick()
        finally:
            del self._waiting[number]

    def _read_replies(self) -> None:
        try:
            with suppress(OSError, ValueError):
                while frame := wire.receive(self._guest.replies):
                    header, body = json.loads(frame[0]), frame[1]
                    if replies := self._waiting.get(header["id"]):
                        replies.put((header, body))
        finally:
            self._gone = True
            for replies in list(self._waiting.values()):
                replies.put(None)


@cache
def _allow_many_files() -> None:
    """An open trial holds about eight files, so the usual soft limit of 1,024 would stop a run at 128 trials."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, OPEN_FILES)
    if 0 <= soft < wanted:
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
