"""The table of running jobs, and ending those that break a limit that the kernel applies only to single processes."""

from __future__ import annotations

import _thread
import os
import resource
import time

SIGKILL = 9
_TICKS = os.sysconf("SC_CLK_TCK")


class Task:
    def __init__(self, name: int, cpu_seconds: float | None) -> None:
        self.name = name
        self.cpu_seconds = cpu_seconds
        self.exceeded: str | None = None
        self.runnable_surplus = 0
        """The patrols that found it ready to run, less those that found it asleep."""


jobs: dict[int, Task] = {}
"""By process id, which is also the id of the job's session."""
table = _thread.allocate_lock()
memory_limit = 0


def kill(name: int) -> None:
    """End a job whose wall-clock time is up. One that wanted a core and has CPU time left was starved, not hung."""
    with table:
        for pid, job in jobs.items():
            if job.name == name:
                job.exceeded = job.exceeded or ("starved" if job.cpu_seconds and job.runnable_surplus > 0 else "wall")
                end(pid, -pid, *(row.pid for row in _processes() if row.session == pid))


def kill_all() -> None:
    end(-1)


def watch(memory_mb: int) -> None:
    """Patrol from now on, and reap orphans."""
    global memory_limit
    memory_limit = memory_mb << 20

    def loop() -> None:
        while True:
            time.sleep(0.2)
            with table:
                _patrol()

    _thread.start_new_thread(loop, ())


class _Process:
    def __init__(self, pid: int) -> None:
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
        self.pid = pid
        self.runnable = fields[0] == b"R"
        self.orphaned_zombie = fields[0] == b"Z" and fields[1] == b"1"
        self.session = int(fields[3])
        self.cpu_seconds = sum(map(int, fields[11:15])) / _TICKS
        with open(f"/proc/{pid}/statm", "rb") as file:
            resident, shared = map(int, file.read().split()[1:3])
        self.memory = (resident - shared) * resource.getpagesize()

    def share_of_memory(self) -> int:
        """Like `memory`, but pages that forks share count once. It is slower, and a process can keep it private."""
        try:
            with open(f"/proc/{self.pid}/smaps_rollup", "rb") as file:
                return int(file.read().partition(b"Pss_Anon:")[2].split()[0]) << 10
        except PermissionError:
            return self.memory
        except (OSError, IndexError):
            return 0


def _processes() -> list[_Process]:
    found = []
    for entry in os.listdir("/proc"):
        if entry.isdigit() and entry != "1":
            try:
                found.append(_Process(int(entry)))
            except (OSError, IndexError, ValueError):
                continue
    return found


def _patrol() -> None:
    groups: dict[Task | None, list[_Process]] = {}
    for process in _processes():
        if process.orphaned_zombie and process.pid not in jobs:
            try:
                os.waitpid(process.pid, os.WNOHANG)
            except ChildProcessError:
                continue
        # Processes that outlive their job, or leave it, share one allowance.
        groups.setdefault(jobs.get(process.session), []).append(process)
    for job, members in groups.items():
        if job:
            job.runnable_surplus += 1 if any(process.runnable for process in members) else -1
        suspect = sum(process.memory for process in members) > memory_limit
        if suspect and sum(process.share_of_memory() for process in members) > memory_limit:
            exceeded = "memory"
        elif job and job.cpu_seconds and sum(process.cpu_seconds for process in members) > job.cpu_seconds:
            exceeded = "cpu"
        else:
            continue
        if job:
            job.exceeded = exceeded
        end(*(process.pid for process in members))


def end(*pids: int) -> None:
    for pid in pids:
        try:
            os.kill(pid, SIGKILL)
        except ProcessLookupError:
            continue
