"""`untrusted COMMAND...`: lets an `evaluate.sh` run submitted code where it cannot reach workloads or the result.

With Landlock, the command can read only the system and the submission, and write only to its own new working
directory. It keeps its standard streams. Without Landlock it is not run.
"""

import fcntl
import os
import struct
import sys

from . import kernel

SUBMISSION = "/workspace/submission"
WHOLE_SUBMISSION = "/workspace/untrusted"
"""If the submission holds programs, they are only here, and `SUBMISSION` has stand-ins for them."""
REMEDY = (
    'Put `untrusted` before each command that runs, compiles or reads it, as in `untrusted python3 "$1/{0}"`. '
    "If it is never run, add `never_run: [{0}]` to challenge.yaml"
)

PR_SET_NO_NEW_PRIVS = 38
ASK_VERSION, PATH_RULE = 1, 1
TRUNCATION_ABI = 3
READ = 0b1101
"""Execute, read files, list directories."""
READ_AND_WRITE_FILE = 0b110
EVERYTHING = (1 << 15) - 1
SYSTEM = ("/opt", "/usr", "/bin", "/lib", "/lib64")
DEVICES = ("/dev/null", "/dev/zero", "/dev/urandom")


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit("usage: untrusted COMMAND...")
    submission = WHOLE_SUBMISSION if os.path.isdir(WHOLE_SUBMISSION) else SUBMISSION
    scratch = f"/tmp/untrusted-{os.urandom(8).hex()}"
    os.mkdir(scratch)
    try:
        _confine_files(submission, scratch)
        _hide_other_sandboxes()
    except OSError as error:
        sys.exit(f"untrusted: needs Landlock, from Linux 6.2 ({error.strerror})")
    os.chdir(scratch)
    argv = [word.replace(SUBMISSION, submission) for word in sys.argv[1:]]
    env = {name: value.replace(SUBMISSION, submission) for name, value in os.environ.items()}
    os.execvpe(argv[0], argv, {**env, "HOME": scratch, "TMPDIR": scratch})


def _confine_files(submission: str, scratch: str) -> None:
    if kernel.call("landlock_create_ruleset", None, 0, ASK_VERSION) < TRUNCATION_ABI:
        raise OSError(0, "this kernel's is too old")
    ruleset = kernel.call("landlock_create_ruleset", struct.pack("Q", EVERYTHING), 8, 0)
    rules = {**dict.fromkeys((*SYSTEM, submission), READ), **dict.fromkeys(DEVICES, READ_AND_WRITE_FILE)}
    for path, access in {**rules, scratch: EVERYTHING}.items():
        if os.path.exists(path):
            rule = struct.pack("=Qi", access, os.open(path, os.O_PATH))
            kernel.call("landlock_add_rule", ruleset, PATH_RULE, rule, 0)
    kernel.call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    kernel.call("landlock_restrict_self", ruleset, 0)


def _hide_other_sandboxes() -> None:
    """All sandboxes mount the same files, so locks and watches on those would carry messages between them."""
    watches = ("inotify_init", "inotify_init1", "fanotify_init", "mincore", "cachestat")
    # Compilers and databases give up if they cannot have a lock.
    locking = (fcntl.F_SETLK, fcntl.F_SETLKW, fcntl.F_OFD_SETLK, fcntl.F_OFD_SETLKW)
    asking = (fcntl.F_GETLK, fcntl.F_OFD_GETLK, fcntl.F_SETLEASE, fcntl.F_NOTIFY)
    kernel.filter_calls(
        {"flock": kernel.PRETEND, **dict.fromkeys(watches, kernel.ABSENT)},
        {**dict.fromkeys(locking, kernel.PRETEND), **dict.fromkeys(asking, kernel.ABSENT)},
    )
