"""The contract that every kind of sandbox keeps."""

import os
import socket
from contextlib import closing
from dataclasses import replace
from shutil import which

import pytest

from pytest_archeval.sandbox.backend import Spec
from pytest_archeval.sandbox.choice import Sandboxes
from pytest_archeval.sandbox.client import OUTPUT_LIMIT, File, Sandbox
from pytest_archeval.sandbox.environments import base_tree
from pytest_archeval.sandbox.ports import serve
from pytest_archeval.sandbox.runtime import USER_BASE, runtime_tree
from pytest_archeval.sandbox.spares import Spares
from pytest_archeval.schema.errors import Fault
from tests.system import eventually

pytest_plugins = ["tests.engine"]

DETACH = """python3 -Sc 'import os, sys; os.fork() or (os.setsid(), os.execlp("bash", "bash", "-c", sys.argv[1]))'"""
"""Runs a command without a parent, in a session of its own."""


@pytest.fixture(params=["bwrap", "bwrap as a user", pytest.param("docker", marks=pytest.mark.xdist_group("docker"))])
def backend(request, tmp_path):
    if request.param == "docker":
        request.getfixturevalue("engine")
    with closing(Sandboxes(request.param.split()[0])) as sandboxes:
        if request.param != "bwrap as a user":
            yield sandboxes.backend
        elif sandboxes.backend.as_root:
            yield as_nobody(sandboxes.backend, tmp_path / "bwrap")
        else:
            pytest.skip("`bwrap` has tested this")


def as_nobody(backend, launcher):
    """That user cannot enter root's home, so the cache's trees are shown to it at /mnt."""
    launcher.write_text(f"""#!/bin/bash
        trees={base_tree().parent}
        [ "$1" = apart ] || exec {which("unshare")} --mount "$0" apart {backend.program} "$@"
        shift
        {which("mount")} --bind $trees /mnt
        exec {which("setpriv")} --reuid=65534 --regid=65534 --clear-groups "${{@/#$trees//mnt}}"
    """)
    launcher.chmod(0o755)
    return replace(backend, program=str(launcher), as_root=False)


def start(backend):
    return Sandbox(backend, Spec({"/opt/base": base_tree(), "/opt/archeval": runtime_tree()}, memory_mb=200, disk_mb=8))


@pytest.fixture
def sandbox(backend):
    with start(backend) as started:
        yield started


def bash(sandbox, command, seconds=120, **limits):
    return sandbox.run(["/opt/base/bin/bash", "-c", command], seconds=seconds, **limits)


def running(sandbox):
    """The names of the processes in the background."""
    listing = "for p in /proc/[0-9]*; do read -r pid name state _ <$p/stat; echo $pid $name $state; done; echo $$"
    *rows, (own,) = map(str.split, bash(sandbox, f"exec 2>/dev/null; {listing}").output.splitlines())
    return [name.strip("()") for pid, name, state in rows if pid not in ("1", own) and state != "Z"]


def test_commands_share_a_workspace(sandbox):
    sandbox.write(
        {"a/run": File(b"#!/usr/bin/env bash\necho out; echo err >&2; echo made >b; exit 3", executable=True)}
    )
    done = bash(sandbox, "pwd; a/run")
    assert (done.exit_code, done.output) == (3, "/workspace\nout\nerr\n")
    assert sandbox.read(["b"], file_limit=9).files == {"b": File(b"made\n")}


def test_nothing_of_the_host_is_there(backend, tmp_path, monkeypatch):
    monkeypatch.setenv("HOST_ONLY", "1")
    with socket.create_server(("127.0.0.1", 0)) as server, start(backend) as sandbox:
        assert bash(sandbox, f"ls {tmp_path}").exit_code
        assert bash(sandbox, "command -v g++ git").output == ""
        assert "HOST_ONLY" not in bash(sandbox, "env").output
        assert "refused" in bash(sandbox, f"echo >/dev/tcp/127.0.0.1/{server.getsockname()[1]}").output
        assert not sandbox.ask("survey")[0]["network"]


def test_processes_have_no_privileges_and_only_scratch_is_writable(sandbox):
    assert bash(sandbox, "grep CapEff /proc/self/status").output.split()[1] == "0" * 16
    assert bash(sandbox, "id -u").output != "0\n"
    for directory in ("/", "/dev", "/opt/base/bin", "/opt/archeval"):
        assert bash(sandbox, f"touch {directory}/x").exit_code


def test_the_supervisor_cannot_be_stopped_or_read(sandbox):
    bash(sandbox, "for s in INT TERM STOP KILL; do kill -$s 1; done; kill -9 -1")
    assert bash(sandbox, "ls /proc/1/fd/ || cat /proc/1/environ").exit_code
    assert bash(sandbox, "echo alive").output == "alive\n"


@pytest.mark.parametrize("command", ["while :; do :; done", "while :; do timeout 0.2 sha256sum /dev/zero; done"])
def test_cpu_time_is_limited_across_processes(sandbox, command):
    assert bash(sandbox, command, cpu_seconds=0.3).exceeded == "cpu"


def test_the_cpu_time_of_a_process_that_detaches_itself_counts(sandbox):
    assert bash(sandbox, f"{DETACH} 'while :; do :; done'; sleep 600", cpu_seconds=0.5).exceeded == "cpu"


def test_so_does_that_of_detached_processes_that_have_ended(sandbox):
    """Each stays far below the limit, and `cat` waits for its end."""
    sandbox.write({"burn.py": File(b"import os, time\nos.setsid()\nwhile time.process_time() < 0.1: pass")})
    command = "for _ in {1..8}; do (python3 -S burn.py &) | cat; done"
    assert bash(sandbox, command, cpu_seconds=0.5).exceeded == "cpu"


@pytest.mark.parametrize("escape", ["", "ulimit -x 5;"])
def test_a_timeout_ends_all_that_its_command_started_and_nothing_else(sandbox, escape):
    bash(sandbox, f"{DETACH} 'exec sleep 600'; until grep -qsx sleep /proc/*/comm; do sleep 0.01; done")
    command = f"{DETACH} 'touch late; {escape} exec tail -f /dev/null'; sleep 600"

    def clock():
        return len(sandbox.read(["late"], file_limit=0).files)

    assert bash(sandbox, command, seconds=1, clock=clock).exceeded == "wall"
    assert running(sandbox) == ["sleep"]


def test_nothing_goes_on_after_a_job_that_is_limited_in_cpu_time(sandbox):
    assert bash(sandbox, f"{DETACH} 'exec sleep 600'", cpu_seconds=60).exit_code == 0
    assert running(sandbox) == []


def test_sleeping_spends_wall_time_but_no_cpu_time(sandbox):
    assert bash(sandbox, "sleep 0.8", cpu_seconds=0.4).exceeded is None
    assert bash(sandbox, "sleep 600", seconds=0.2).exceeded == "wall"
    assert bash(sandbox, "sleep 600", seconds=2, cpu_seconds=60).exceeded == "wall"


def test_a_job_that_cannot_get_its_cpu_time_is_a_fault_and_not_a_timeout(sandbox):
    bash(sandbox, "true")
    with pytest.raises(Fault, match="too busy"):
        bash(sandbox, "while :; do :; done", seconds=2, cpu_seconds=60)
    assert bash(sandbox, "while :; do :; done", seconds=0.5).exceeded == "wall"


def test_memory_is_limited_for_one_process_and_for_several(sandbox):
    assert "MemoryError" in bash(sandbox, "python3 -c 'bytearray(300 << 20)'").output
    hog = "python3 -c 'import time; x = b\"x\" * (120 << 20); time.sleep(600)'"
    assert bash(sandbox, f"{hog} & {hog}").exceeded == "memory"


def test_the_memory_of_a_process_that_detaches_itself_counts(sandbox):
    sandbox.write({"hog.py": File(b"import time; x = b'x' * (120 << 20); time.sleep(600)")})
    assert bash(sandbox, f"{DETACH} 'exec python3 hog.py'; python3 hog.py").exceeded == "memory"
    assert running(sandbox) == []


MAPPED = """
shared = mmap.mmap(-1, 300 << 20)
for _ in range(300): shared.write(bytes(1 << 20))
"""
DETACHED_SEGMENTS = """
libc.shmat.restype = ctypes.c_void_p
for _ in range(30):
    address = ctypes.c_void_p(libc.shmat(libc.shmget(0, 10 << 20, 0o600), None, 0))
    ctypes.memset(address, 1, 10 << 20)
    libc.shmdt(address)
"""


@pytest.mark.parametrize("hoard", [MAPPED, DETACHED_SEGMENTS], ids=["mapped", "detached segments"])
def test_shared_memory_counts(sandbox, hoard):
    program = f"import ctypes, mmap, time; libc = ctypes.CDLL(None){hoard}time.sleep(600)"
    sandbox.write({"hog.py": File(program.encode())})
    assert bash(sandbox, "python3 hog.py").exceeded == "memory"
    assert bash(sandbox, "sleep 0.5").exceeded is None


@pytest.mark.parametrize(
    "call", ["'keyctl', 0, -3, 0", "'add_key', b'user', b'k', b'v', 1, -2", "'memfd_create', b'm', 0"]
)
def test_keyrings_and_files_without_a_limit_are_absent(sandbox, call):
    done = bash(sandbox, f'python3 -c "from pytest_archeval.guest.kernel import call; call({call})"')
    assert "Function not implemented" in done.output


def test_programs_and_imports_are_seen_however_they_are_started(sandbox):
    sandbox.ask("watch")
    sandbox.write({"d/mine.py": File(b"import subprocess; subprocess.run(['sort', '/dev/null'], env={})")})
    bash(sandbox, "cd d; echo tac; missing; env python3 -c 'import mine'; true", env={"PYTHONUSERBASE": USER_BASE})
    seen = sandbox.ask("executed")[0]
    assert [program["argv"][0] for program in seen["programs"]] == ["env", "python3", "sort"]
    assert seen["programs"][1] == {"file": "/opt/base/bin/python3", "argv": ["python3", "-c", "import mine"]}
    assert seen["modules"] == {"mine": "/workspace/d/mine.py"}
    assert sandbox.ask("executed")[0]["programs"] == []


def test_memory_that_forks_share_counts_once(sandbox):
    """If one ends between the patrol's two looks, the memory counts one and a half times, which is still allowed."""
    forks = "import os, time; x = b'x' * (110 << 20); os.fork(); time.sleep(0.7)"
    done = bash(sandbox, f'python3 -c "{forks}"')
    assert (done.exit_code, done.exceeded) == (0, None)


def test_disk_output_and_processes_are_limited(sandbox):
    for directory in ("/workspace", "/tmp", "/dev/shm"):
        assert "No space left" in bash(sandbox, f"head -c 9M /dev/zero >{directory}/big").output
    flood = bash(sandbox, "echo first; head -c 20M /dev/zero | tr '\\0' '\\377'; echo last").output
    assert flood.startswith("first") and flood.endswith("last\n") and len(flood) < OUTPUT_LIMIT + 100
    spawn = "import os\nfor _ in range(600): os.fork() or os.execlp('sleep', 'sleep', '600')"
    assert "BlockingIOError" in bash(sandbox, f'python3 -c "{spawn}"').output


def test_a_background_process_does_not_hold_up_its_command(sandbox):
    background = "until [ -e go ]; do sleep 0.05; done; echo late; touch done; sleep 600"
    assert bash(sandbox, f"({background}) & echo early").output == "early\n"
    assert bash(sandbox, "touch go; until [ -e done ]; do sleep 0.05; done").exit_code == 0


def test_only_small_regular_files_leave(sandbox):
    bash(sandbox, "mkdir d; touch d/f Upper; ln -s d/f link; ln -s d via; mkfifo pipe; truncate -s 1T big")
    causes = {"d": "not a regular", "link": "link", "via/f": "link", "pipe": "not a regular", "big": "too large"}
    causes |= {"none": "is missing", "upper": "rename Upper"}
    snapshot = sandbox.read(causes, file_limit=100)
    assert not snapshot.files
    assert {name: cause in snapshot.problems[name] for name, cause in causes.items()} == dict.fromkeys(causes, True)


def test_a_served_port_is_private_to_its_sandbox(backend, sandbox):
    serve(sandbox, 4000, lambda connection: connection.write(connection.readline().upper()))
    call = "exec 3<>/dev/tcp/127.0.0.1/4000 && echo hello >&3 && cat <&3"
    assert bash(sandbox, call).output == "HELLO\n"
    with start(backend) as other:
        assert "refused" in bash(other, call).output


def test_large_files_cross_intact(sandbox):
    file = File(bytes(range(256)) * 24_000)
    sandbox.write({"large": file})
    assert sandbox.read(["large"], file_limit=8 << 20).files == {"large": file}


def test_each_sandbox_starts_empty(backend):
    for _ in range(4):
        with start(backend) as sandbox:
            assert bash(sandbox, "ls -A . /tmp /dev/shm | grep left; touch {.,/tmp,/dev/shm}/left").output == ""


def test_a_sandbox_that_was_booted_ahead_is_new_and_ends_with_its_keeper(verifiers):
    spec = Spec({"/opt/base": base_tree(), "/opt/archeval": runtime_tree()})
    before = len(os.listdir("/proc/self/fd"))
    with closing(Spares(verifiers.backend)) as spares:
        for _ in range(4):
            with spares.take(spec) as sandbox:
                assert bash(sandbox, "ls; touch left").output == ""
    assert eventually(lambda: len(os.listdir("/proc/self/fd")) <= before)


def test_closed_sandboxes_leave_no_file_open(backend):
    before = len(os.listdir("/proc/self/fd"))
    with closing(Sandboxes(backend.name)) as sandboxes:
        for _ in range(12):
            with start(sandboxes.backend) as sandbox:
                assert bash(sandbox, "true").exit_code == 0

    assert eventually(lambda: len(os.listdir("/proc/self/fd")) <= before)


def test_a_supervisor_that_cannot_start_is_a_fault_with_the_cause(backend):
    with Sandbox(backend, Spec({"/opt/base": base_tree()})) as sandbox, pytest.raises(Fault, match="No module named"):
        bash(sandbox, "true")


def test_a_closed_sandbox_is_a_fault(sandbox):
    sandbox.close()
    with pytest.raises(Fault, match="has ended"):
        bash(sandbox, "true")
