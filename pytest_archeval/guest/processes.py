"""Run programs and adapter stages within limits on CPU time, memory, processes and output."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found,unused-ignore]
import _thread
import os
import resource
import select

from . import watchdog

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from .wire import Emit, Header

MAX_PROCESSES = 512
MAX_REPLY = 1 << 20


class _Output:
    """Keeps the head and the tail of a stream of any length."""

    def __init__(self, limit: int) -> None:
        self.half = limit // 2
        self.kept = bytearray()
        self.dropped = 0

    def add(self, data: bytes) -> None:
        self.kept += data
        excess = len(self.kept) - 2 * self.half
        if excess > 0:
            del self.kept[self.half : self.half + excess]
            self.dropped += excess

    def value(self) -> bytes:
        gap = b"\n[%d bytes left out]\n" % self.dropped if self.dropped else b""
        return bytes(self.kept[: self.half] + gap + self.kept[self.half :])


def run(
    emit: Emit,
    name: int,
    argv: list[str],
    stage: Header | None,
    env: dict[str, str],
    cpu_seconds: float | None,
    output_limit: int,
    stream: bool,
) -> tuple[Header, bytes]:
    """Run `argv`, or else a `stage` in a fork of this process. A stage answers on a pipe that no program inherits."""
    (output, output_end), (reply, reply_end), (exited, exited_end) = os.pipe(), os.pipe(), os.pipe()
    with watchdog.table:
        job = watchdog.Task(name, cpu_seconds)
        pid = os.fork()
        if pid == 0:
            _become(job, argv, stage, env, output_end, reply_end)
        watchdog.admit(job, pid)
    os.close(output_end)
    os.close(reply_end)
    ending: Header = {}

    def wait() -> None:
        _, status, usage = os.wait4(pid, 0)
        code = os.waitstatus_to_exitcode(status)
        ending.update(exit_code=code if code >= 0 else 128 - code, cpu_seconds=usage.ru_utime + usage.ru_stime)
        os.write(exited_end, b".")

    _thread.start_new_thread(wait, ())
    kept = {output: _Output(output_limit), reply: _Output(MAX_REPLY)}
    pipes = select.poll()
    for pipe in (output, reply, exited):
        pipes.register(pipe, select.POLLIN)
    ready: list[int] = []
    while exited not in ready:
        ready = [pipe for pipe, _ in pipes.poll()]
        if exited in ready:
            ready = [pipe for pipe, _ in pipes.poll(0)]
        for pipe in kept.keys() & ready:
            data = os.read(pipe, 1 << 20)
            if not data:
                pipes.unregister(pipe)
            elif stream and pipe == output:
                emit({}, data)
            kept[pipe].add(data)
    with watchdog.table:
        # What went on in the background could spend CPU time that nobody counts.
        if cpu_seconds:
            watchdog.end_job(job)
        del watchdog.jobs[job.tag]
    ending["cpu_seconds"] += job.orphans_cpu_seconds
    for pipe in (reply, exited, exited_end):
        os.close(pipe)
    _thread.start_new_thread(_drain, (output,))
    if cpu_seconds and ending["cpu_seconds"] > cpu_seconds:
        job.exceeded = "cpu"
    return {**ending, "exceeded": job.exceeded, "reply": kept[reply].value().decode("latin-1")}, kept[output].value()


def _drain(pipe: int) -> None:
    """Let processes in the background go on printing."""
    while os.read(pipe, 1 << 16):
        pass
    os.close(pipe)


def _become(
    job: watchdog.Task, argv: list[str], stage: Header | None, env: dict[str, str], output: int, reply: int
) -> NoReturn:
    try:
        _limit(watchdog.RLIMIT_LOCKS, job.tag)
        os.setsid()
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.closerange(3, reply)
        os.closerange(reply + 1, max(map(int, os.listdir("/proc/self/fd"))) + 1)
        _limit(resource.RLIMIT_CORE, 0)
        _limit(resource.RLIMIT_DATA, watchdog.memory_limit)
        _limit(resource.RLIMIT_NPROC, MAX_PROCESSES)
        if job.cpu_seconds:
            _limit(resource.RLIMIT_CPU, int(job.cpu_seconds) + 2)
        os.environ.update(env)
        if stage:
            from .stages import perform

            with open(reply, "w") as answer:
                answer.write(perform(**stage))
            os._exit(0)
        for ignored_by_python in (_signal.SIGPIPE, _signal.SIGXFSZ):
            _signal.signal(ignored_by_python, _signal.SIG_DFL)
        os.chdir("/workspace")
        os.execve(argv[0], argv, os.environ)
    except (OSError, ValueError) as error:
        os.write(2, f"cannot start the command: {error}\n".encode(errors="replace"))
    finally:
        os._exit(126)


def _limit(kind: int, value: int) -> None:
    hard = resource.getrlimit(kind)[1]
    value = value if hard == resource.RLIM_INFINITY else min(value, hard)
    resource.setrlimit(kind, (value, value))
