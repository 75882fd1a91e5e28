"""Read the changes of a trial back from its history."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile

from ..schema.errors import Fault

MAX_DIFF = 64 * 1024
_COMMIT = re.compile(rb"[0-9a-f]{40}\n")
# A run may come from elsewhere, so its repository's configuration must start no program.
_COMMAND = ["git", "-c", "core.fsmonitor=false", "diff-tree", "--stdin", "-p", "--no-ext-diff", "--no-textconv"]


def read_diffs(repository: Path, commits: Iterable[str]) -> dict[str, str]:
    """The beginning of each commit's patch. A commit that changed nothing, or that is lost, has none."""
    lines = [line for commit in commits if _COMMIT.fullmatch(line := f"{commit}\n".encode())]
    if not (lines and repository.is_dir()):
        return {}
    if not shutil.which("git"):
        raise Fault("git is needed to read the workspace's history: install it")
    env = {"PATH": os.environ.get("PATH", ""), "GIT_DIR": str(repository), "GIT_ALLOW_PROTOCOL": "none"}
    patches: dict[str, bytearray] = {}
    patch = bytearray()
    with TemporaryFile() as names:
        names.writelines(lines)
        names.seek(0)
        with subprocess.Popen(_COMMAND, stdin=names, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=env) as git:
            for line in git.stdout or ():
                if _COMMIT.fullmatch(line):
                    patch = patches[line.decode().strip()] = bytearray()
                elif not line.startswith((b"diff --git", b"index ", b"new file mode", b"\\ No newline")):
                    patch += line[: MAX_DIFF - len(patch)]
    return {
        commit: text.decode(errors="replace") + "\n[the rest is in workspace.git]" * (len(text) == MAX_DIFF)
        for commit, text in patches.items()
    }
