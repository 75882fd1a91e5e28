"""With `adapter: script`, a submitted program reaches no workload, no result and no other run of itself."""

import fcntl

import pytest

from pytest_archeval.sandbox.environments import base_tree
from pytest_archeval.schema.challenge import Adapters, Challenge
from pytest_archeval.schema.errors import BadInput
from pytest_archeval.verifier.design import Design
from pytest_archeval.verifier.pool import VerifierPool
from tests.project import write_challenge

pytest_plugins = ["tests.engine"]

REPORT = 'echo "{\\"cycles\\": $((64 / width)), \\"area\\": 1}" >"$3"\n'
GUARDED = 'width=$(untrusted python3 "$1/design.py" "$2" "$3") || exit 1\n' + REPORT
FILES = {f"{design}/design.py": "print(4)" for design in ("starter", "baseline", "reference")}
FILES |= {f"workloads/{name}.json": "{}" for name in "abcd"}

LEAVES_TRACES = """
import ctypes, fcntl, os, socket, sys, time

def refused(action, *arguments):
    try:
        action(*arguments)
    except OSError:
        return True

libc, local, loopback = ctypes.CDLL(None), socket.socket(socket.AF_UNIX), socket.socket()
system_file = open("/opt/base/bin/bash")
found = {
    "shared memory": libc.shmget(77, 4096, 0o3600) < 0,
    "a semaphore": libc.semget(77, 1, 0o3600) < 0,
    "a System V queue": libc.msgget(77, 0o3600) < 0,
    "a POSIX queue": libc.mq_open(b"/q", os.O_RDONLY) >= 0,
    "an abstract socket": refused(local.bind, "\\0mine"),
    "a port": refused(loopback.bind, ("127.0.0.1", 7777)),
    "a lock": refused(fcntl.flock, system_file, fcntl.LOCK_EX | fcntl.LOCK_NB),
    "a file's time": os.stat("/tmp").st_atime == 77 or os.stat(sys.argv[0]).st_atime == 77,
    "a count of processes": os.getpid() > 100,
}
libc.mq_open(b"/q", os.O_CREAT, 0o600, None)
for path in ("/tmp", sys.argv[0], "/work" + "space/submission/design.py"):
    refused(os.utime, path, (77, 77))
for _ in range(100):
    os.waitpid(os.fork() or os._exit(0), 0)
if not os.fork():
    os.setsid()
    os.close(1)
    time.sleep(600)
if any(found.values()):
    sys.exit(f"found {[name for name in found if found[name]]}")
print(8)
"""


@pytest.fixture
def verifier_with(tmp_path, verifier_of):
    def make(evaluate, name="toy", **card):
        files = FILES | {"evaluate.sh": evaluate}
        return verifier_of(write_challenge(tmp_path / name, files, deliverables=["design.py"], **card))

    return make


def verify(verifier, program):
    return verifier.verify(Design({"design.py": program.encode()}), cached=False)


@pytest.mark.parametrize("sandbox", ["bwrap", pytest.param("docker", marks=pytest.mark.xdist_group("docker"))])
def test_workloads_and_submissions_share_nothing(request, tmp_path, sandbox):
    if sandbox == "docker":
        request.getfixturevalue("engine")
    write_challenge(tmp_path, FILES | {"evaluate.sh": GUARDED}, deliverables=["design.py"])
    with VerifierPool(sandbox) as pool:
        verifier = pool.verifier(Challenge.load(tmp_path, Adapters()))
        for _ in range(2):
            evaluation = verify(verifier, LEAVES_TRACES)
            assert evaluation.score == 2, evaluation.log


def test_a_lock_on_a_file_that_all_sandboxes_mount_is_not_seen(verifier_with):
    program = """
import fcntl
file = open("/opt/base/bin/tac")
fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
try:
    fcntl.fcntl(file, fcntl.F_GETLK, bytes(32))
except OSError:
    print(8)
"""
    with (base_tree() / "bin/tac").open() as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        assert verify(verifier_with(GUARDED), program).score == 2


@pytest.mark.parametrize(
    ("look", "leave"),
    [
        ("ls -A /tmp /dev/shm $1 | grep left", "touch {/tmp,/dev/shm,$1}/left; sleep 0.1"),
        ("ls /tmp | grep left", "mkdir -p /tmp/left/in; chmod 0 /tmp/left"),
        ("grep -s 'tai[l]' /proc/*/comm", "set -m; tail -f /dev/null &"),
        ("tail -n +2 /proc/sysvipc/shm", "python3 -c 'import ctypes; ctypes.CDLL(None).shmget(7, 9, 0o1600)'"),
    ],
)
def test_what_evaluate_sh_leaves_reaches_no_other_workload(tmp_path, verifier_of, look, leave):
    evaluate = f'[ -z "$({look})" ] || exit 1\n{leave}\nwidth=4\n{REPORT}'
    verifier = verifier_of(write_challenge(tmp_path, FILES | {"evaluate.sh": evaluate}))
    assert verifier.verify_baseline().score == 1


def test_submitted_code_reaches_neither_workloads_nor_the_result(verifier_with):
    cheat = """
import sys
width = 4
for path, mode in zip(sys.argv[1:], "rw"):
    try:
        open(path, mode)
        width = 64
    except PermissionError:
        open("scratch", "w").close()
print(width)
"""
    assert verify(verifier_with(GUARDED), cheat).score == 1
    unguarded = verifier_with(GUARDED.replace("untrusted ", ""), name="unguarded", never_run=["design.py"])
    assert verify(unguarded, cheat).score == 16


@pytest.mark.parametrize(
    "command",
    [
        'width=$(python3 "$1/design.py")',
        '# untrusted\nwidth=$(python3 "$1/design.py")',
        'untrusted true; width=$(cd "$1"; python3 -c "import design" || echo 4)',
        'width=$(untrusted python3 "$1/design.py"); cp "$1/design.py" /tmp; python3 /tmp/design.py',
    ],
)
def test_a_program_that_is_opened_without_untrusted_is_refused(verifier_with, command):
    with pytest.raises(BadInput, match=r"`untrusted`.*never_run: \[design.py\]"):
        verifier_with(f"{command}\n{REPORT}").baseline()


def test_the_refusal_holds_for_a_design_that_takes_another_branch(verifier_with):
    verifier = verifier_with(f'[ "$(stat -c %s "$1/design.py")" -lt 20 ] || python3 "$1/design.py" "$3"\n{GUARDED}')
    assert verify(verifier, "print(8)").score == 2
    with pytest.raises(BadInput, match="without `untrusted`"):
        verify(verifier, "import sys; open(sys.argv[1], 'w').write('{}')")


def test_a_program_that_is_never_run_can_be_read(verifier_with):
    verifier = verifier_with(f"width=$(tr -cd 0-9 <$1/design.py)\n{REPORT}", never_run=["design.py"])
    assert verify(verifier, "print(8)").score == 2


def test_the_refusal_comes_before_the_agent_starts(project):
    project.challenge(files=FILES | {"evaluate.sh": GUARDED.replace("untrusted ", "")}, deliverables=["design.py"])
    project.agent("open('began', 'x').close()")
    run = project.run("--agent=mine", "--setting=L1")
    assert run.pytest.ret and "never_run: [design.py]" in run.output
    assert not (project.path / "began").exists()
