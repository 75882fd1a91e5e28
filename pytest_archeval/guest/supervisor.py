"""Process 1 of every sandbox. It serves the host's requests from standard input, each in a thread.

Nothing inside the sandbox can signal process 1, and when it exits the kernel ends every other process. So a
sandbox cannot outlive the pipe from its host. Each trial pays for this program's start, which is why the
modules here import little, and `typing` only for the type checker.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found,unused-ignore]
import _thread
import os
import sys

from . import executions, files, kernel, ports, processes, quick_json, watchdog, wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .wire import Header

PR_SET_DUMPABLE = 4
KEYRINGS = ("add_key", "request_key", "keyctl")
"""No namespace separates these from the host's."""
UNCOUNTED_MEMORY = ("memfd_create", "memfd_secret")
"""Without these, programs use `/dev/shm`, which has a size."""


def survey() -> Header:
    """What can be reached from here, for the configuration checker."""
    with open("/proc/net/route") as routes:
        networked = len(routes.readlines()) > 1
    return {
        "entries": [f"{top}/{name}" for top in ("", "/opt") for name in os.listdir(top or "/")],
        "network": networked,
    }


def preload(module: str) -> None:
    """Import an adapter, so that the forks that run its stages need not."""
    __import__("pytest_archeval.guest.stages")
    __import__(module)


def reset() -> Header:
    """Remove what a stage has left. Its processes ended with it. Says whether the sandbox is as good as new."""
    files.wipe()
    return {"clean": not any(map(watchdog.system_v_objects, ("shm", "msg", "sem")))}


OPERATIONS: dict[str, Callable[..., Header | tuple[Header, bytes] | None]] = {
    function.__name__: function
    for function in (
        *(survey, preload, reset, processes.run, watchdog.kill, executions.watch, executions.executed),
        *(files.read, files.write, files.changes, files.watch_reads),
        *(ports.listen, ports.accept, ports.receive, ports.send, ports.close),
    )
}


def main() -> None:
    user, memory_mb = map(int, sys.argv[1:])
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(null, 1)
    _protect(user)
    watchdog.configure(memory_mb)
    sending = _thread.allocate_lock()

    def serve(text: str, body: bytes) -> None:
        request = quick_json.loads(text)

        def emit(header: Header, data: bytes) -> None:
            with sending:
                wire.send(replies, quick_json.dumps({**header, "id": request["id"]}), data)

        operation = OPERATIONS[request["operation"]]
        wanted = operation.__code__.co_varnames[: operation.__code__.co_argcount]
        extras = {name: value for name, value in (("emit", emit), ("body", body)) if name in wanted}
        try:
            reply = operation(**request["arguments"], **extras) or {}
        except OSError as error:
            reply = {"errno": error.errno, "error": error.strerror or str(error)}
        except BaseException as error:  # noqa: BLE001 - the host is waiting, and turns this into a fault
            reply = {"error": f"{type(error).__name__}: {error}"}
        header, data = reply if isinstance(reply, tuple) else (reply, b"")
        emit({**header, "last": True}, data)

    while frame := wire.receive(requests):
        _thread.start_new_thread(serve, frame)
    os._exit(0)


def _protect(user: int) -> None:
    """Leave root, keep the other processes of this user out of our memory and our pipes, and give up some calls."""
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    os.umask(0o022)
    if user:
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
    kernel.call("prctl", PR_SET_DUMPABLE, 0, 0, 0, 0)
    kernel.filter_calls(dict.fromkeys((*KEYRINGS, *UNCOUNTED_MEMORY), kernel.ABSENT))
