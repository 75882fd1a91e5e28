"""The contract that every kind of sandbox keeps."""

import os
import socket
from contextlib import closing

import pytest

from pytest_archeval.sandbox.backend import Spec
from pytest_archeval.sandbox.choice import Sandboxes
from pytest_archeval.sandbox.client import OUTPUT_LIMIT, File, Sandbox
from pytest_archeval.sandbox.environments import base_tree
from pytest_archeval.sandbox.ports import serve
from pytest_archeval.sandbox.runtime import runtime_tree
from pytest_archeval.schema.errors import Fault
from tests.system import eventually

pytest_plugins = ["tests.engine"]


@pytest.fixture(params=["bwrap", pytest.param("docker", marks=pytest.mark.xdist_group("docker"))])
def backend(request):
    if request.param == "docker":
        request.getfixturevalue("engine")
    with closing(Sandboxes(request.param)) as sandboxes:
        yield sandboxes.backend


def start(backend):
    return Sandbox(backend, Spec({"/opt/base": base_tree(), "/opt/archeval": runtime_tree()}, memory_mb=200, disk_mb=8))


@pytest.fixture
def sandbox(backend):
    with start(backend) as started:
        yield started


def bash(sandbox, command, seconds=120, **limits):
    return sandbox.run(["/opt/base/bin/bash", "-c", command], seconds=seconds, **limits)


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


def test_memory_that_forks_share_counts_once(sandbox):
    forks = "import os, time; x = b'x' * (120 << 20); os.fork(); os.fork(); time.sleep(0.7)"
    assert bash(sandbox, f'python3 -c "{forks}"').exceeded is None


def test_disk_output_and_processes_are_limited(sandbox):
    for directory in ("/workspace", "/tmp", "/dev/shm"):
        assert "No space left" in bash(sandbox, f"head -c 9M /dev/zero >{directory}/big").output
    flood = bash(sandbox, "echo first; head -c 20M /dev/zero | tr '\\0' '\\377'; echo last").output
    assert flood.startswith("first") and flood.endswith("last\n") and len(flood) < OUTPUT_LIMIT + 100
    spawn = "import os\nfor _ in range(600): os.fork() or os.execlp('sleep', 'sleep', '600')"
    assert "BlockingIOError" in bash(sandbox, f'python3 -c "{spawn}"').output


def test_a_background_process_does_not_hold_up_its_command(sandbox):
    assert bash(sandbox, "(sleep 0.2; echo late; touch done; sleep 600) & echo early").output == "early\n"
    assert bash(sandbox, "until [ -e done ]; do sleep 0.05; done").exit_code == 0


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


def test_closed_sandboxes_leave_no_file_open(backend):
    before = len(os.listdir("/proc/self/fd"))
    with closing(Sandboxes(backend.name)) as sandboxes:
        for _ in range(12):
            with start(sandboxes.backend) as sandbox:
                assert bash(sandbox, "true").exit_code == 0

    assert eventually(lambda: len(os.listdir("/proc/self/fd")) <= before, seconds=30)


def test_a_supervisor_that_cannot_start_is_a_fault_with_the_cause(backend):
    with Sandbox(backend, Spec({"/opt/base": base_tree()})) as sandbox, pytest.raises(Fault, match="No module named"):
        bash(sandbox, "true")


def test_a_closed_sandbox_is_a_fault(sandbox):
    sandbox.close()
    with pytest.raises(Fault, match="has ended"):
        bash(sandbox, "true")
