"""The table of running jobs, and ending those that break a limit that the kernel applies only to single processes.

A process can leave its session and its parent, so a job's processes are known by a tag that they cannot shed: their
hard limit on file locks. Linux hands that limit down, never applies it, and lets nobody raise it. Each job gets a
lower tag than all before it, and a process whose tag is lower than any that was given out is killed.
"""

from __future__ import annotations

import _thread
import os
import resource
import time

from . import kernel

RLIMIT_LOCKS = 10
SIGKILL = 9
IPC_RMID = 0
PATROL_SECONDS = 0.2
_TICKS = os.sysconf("SC_CLK_TCK")


class Task:
    """A running job. Make it while holding `table`."""

    def __init__(self, name: int, cpu_seconds: float | None) -> None:
        global _lowest_tag
        _lowest_tag -= 1
        self.tag = _lowest_tag
        self.name = name
        self.pid = 0
        self.cpu_seconds = cpu_seconds
        self.orphans_cpu_seconds = 0.0
        """Of its processes that have ended without a parent to count them."""
        self.exceeded: str | None = None
        self.runnable_surplus = 0
        """The patrols that found it ready to run, less those that found it asleep."""


jobs: dict[int, Task] = {}
"""By tag."""
table = _thread.allocate_lock()
memory_limit = 0
_lowest_tag = 1 << 30
_patrolling = False


class _Process:
    def __init__(self, pid: int) -> None:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            fields = file.read().rpartition(b")")[2].split()
        self.pid = pid
        self.tag = resource.prlimit(pid, RLIMIT_LOCKS)[1]
        self.runnable = fields[0] == b"R"
        self.zombie = fields[0] == b"Z"
        self.orphan = fields[1] == b"1"
        self.cpu_seconds = sum(map(int, fields[11:15])) / _TICKS
        self.resident = int(fields[21]) * resource.getpagesize()

    @property
    def retagged(self) -> bool:
        return self.tag != resource.RLIM_INFINITY and self.tag < _lowest_tag

    def memory(self) -> tuple[int, int]:
        """Its private and its shared memory. Pages that several processes hold count once among them."""
        try:
            return self._sizes("smaps_rollup", b"Pss_Anon:", b"Pss_Shmem:")
        except PermissionError:
            return self._sizes("status", b"RssAnon:", b"RssShmem:")

    def _sizes(self, name: str, private: bytes, shared: bytes) -> tuple[int, int]:
        try:
            with open(f"/proc/{self.pid}/{name}", "rb") as file:
                words = file.read().split()
            return int(words[words.index(private) + 1]) << 10, int(words[words.index(shared) + 1]) << 10
        except (FileNotFoundError, ProcessLookupError, ValueError):
            return 0, 0


def configure(memory_mb: int) -> None:
    global memory_limit, _lowest_tag
    memory_limit = memory_mb << 20
    inherited = resource.getrlimit(RLIMIT_LOCKS)[1]
    if inherited != resource.RLIM_INFINITY:
        _lowest_tag = min(_lowest_tag, inherited)


def admit(job: Task, pid: int) -> None:
    """Call while holding `table`. Patrols go on for as long as there is a process to watch."""
    global _patrolling
    job.pid = pid
    jobs[job.tag] = job
    if not _patrolling:
        _patrolling = True
        _thread.start_new_thread(_patrol_until_idle, ())


def kill(name: int) -> None:
    """End a job whose wall-clock time is up. One that wanted a core and has CPU time left was starved, not hung."""
    with table:
        for job in jobs.values():
            if job.name == name:
                job.exceeded = job.exceeded or ("starved" if job.cpu_seconds and job.runnable_surplus > 0 else "wall")
                end_job(job)


def end_job(job: Task) -> None:
    """Call while holding `table`. Returns when none of the job's processes runs any more."""
    killed: set[int] = set()
    while True:
        members = [each for each in _processes() if each.tag == job.tag or each.pid == job.pid or each.retagged]
        # One that has not been seen before may have forked just before it ended.
        if all(each.zombie and each.pid in killed for each in members):
            break
        killed.update(each.pid for each in members)
        _kill(members)
        time.sleep(0.001)
    _reap(members)


def shared_segments() -> dict[int, int]:
    """The bytes in each System V segment, which needs no process to hold it."""
    return {int(row[1]): int(row[14]) for row in system_v_objects("shm")}


def system_v_objects(kind: str) -> list[list[bytes]]:
    try:
        with open(f"/proc/sysvipc/{kind}", "rb") as file:
            return [line.split() for line in file.readlines()[1:]]
    except FileNotFoundError:
        return []


def _patrol_until_idle() -> None:
    global _patrolling
    while True:
        time.sleep(PATROL_SECONDS)
        with table:
            processes = _processes()
            _patrol(processes)
            if not processes and not jobs:
                _patrolling = False
                return


def _patrol(processes: list[_Process]) -> None:
    _kill([each for each in processes if each.retagged])
    # Processes that outlive their jobs share one allowance.
    groups: dict[Task | None, list[_Process]] = {None: []}
    for process in _reap(processes):
        groups.setdefault(jobs.get(process.tag), []).append(process)
    segments = shared_segments()
    for job, members in groups.items():
        exceeded = None
        if _over_memory_limit(members, sum(segments.values())):
            exceeded = "memory"
            _remove(segments)
        elif job and job.cpu_seconds:
            job.runnable_surplus += 1 if any(each.runnable for each in members) else -1
            if job.orphans_cpu_seconds + sum(each.cpu_seconds for each in members) > job.cpu_seconds:
                exceeded = "cpu"
        if exceeded and job:
            job.exceeded = exceeded
            end_job(job)
        elif exceeded:
            _kill(members)


def _over_memory_limit(members: list[_Process], in_segments: int) -> bool:
    # This bound is quick to read, and the true figure is not.
    if in_segments + sum(each.resident for each in members) <= memory_limit:
        return False
    sizes = [each.memory() for each in members]
    mapped = sum(shared for _, shared in sizes)
    return sum(private for private, _ in sizes) + max(mapped, in_segments) > memory_limit


def _processes() -> list[_Process]:
    found = []
    for entry in os.listdir("/proc"):
        if entry.isdigit() and entry != "1":
            try:
                found.append(_Process(int(entry)))
            except (OSError, IndexError, ValueError):
                continue
    return found


def _reap(processes: list[_Process]) -> list[_Process]:
    """Charge the orphans that have ended to their jobs, and return the other processes."""
    awaited = {job.pid for job in jobs.values()}
    others = []
    for process in processes:
        if process.zombie and process.orphan and process.pid not in awaited:
            reaped, _, usage = os.wait4(process.pid, os.WNOHANG)
            if reaped:
                if job := jobs.get(process.tag):
                    job.orphans_cpu_seconds += usage.ru_utime + usage.ru_stime
                continue
        others.append(process)
    return others


def _kill(processes: list[_Process]) -> None:
    for process in processes:
        try:
            os.kill(process.pid, SIGKILL)
        except ProcessLookupError:
            continue


def _remove(segments: dict[int, int]) -> None:
    for identifier in segments:
        try:
            kernel.call("shmctl", identifier, IPC_RMID, None)
        except OSError:
            continue
