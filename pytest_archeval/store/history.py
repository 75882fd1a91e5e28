"""The workspace's history as a bare git repository, outside the sandbox, with each verdict as a note."""

import os
import subprocess
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..sandbox.client import File
from ..schema.errors import Fault

# Like the other files of a trial, these are not forced to the disk.
_CONFIG = "[core]\n\tbare = true\n\tfsync = none\n[fastimport]\n\tunpackLimit = 0\n"


class History:
    """One `git fast-import` serves the whole trial. It saves what it has when its input ends, even if we are killed."""

    def __init__(self, repository: Path) -> None:
        for directory in ("objects", "refs"):
            (repository / directory).mkdir(parents=True)
        (repository / "HEAD").write_text("ref: refs/heads/main\n")
        (repository / "config").write_text(_CONFIG)
        self._commits = 0
        self._marks: dict[str, int] = {}
        self._env = {"PATH": os.environ.get("PATH", ""), "GIT_CONFIG_NOSYSTEM": "1", "GIT_DIR": str(repository)}
        pipe, env, command = subprocess.PIPE, self._env, ["git", "fast-import", "--quiet"]
        try:
            self._git = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=env, start_new_session=True)
        except FileNotFoundError:
            raise Fault("git is needed to keep the workspace's history: install it") from None

    def commit(self, message: str, files: Mapping[str, File], deleted: Iterable[str] = ()) -> str:
        """Returns the commit's id."""
        assert self._git.stdout
        self.send_commit(message, files, deleted)
        self._send(b"get-mark :%d\n" % self._commits)
        commit = self._git.stdout.readline().decode().strip()
        if not commit:
            self.close()
        self._marks[commit] = self._commits
        return commit

    def send_commit(self, message: str, files: Mapping[str, File], deleted: Iterable[str] = ()) -> None:
        """Commit without waiting for git."""
        self._commits += 1
        lines = [_header("refs/heads/main", message, f"mark :{self._commits}\n")]
        lines += [b"D %s\n" % _quoted(name) for name in deleted if _storable(name)]
        for name, file in files.items():
            if _storable(name):
                lines.append(b"M %d inline %s\n%s" % (755 if file.executable else 644, _quoted(name), _data(file.data)))
        self._send(b"".join(lines) + b"\n")

    def note(self, commit: str, text: str) -> None:
        change = b"N inline :%d\n%s\n" % (self._marks[commit], _data(text.encode()))
        self._send(_header("refs/notes/commits", "Verdict") + change)

    def log(self, since: str | None) -> str:
        """The commits after `since`, oldest first, each with its note and the size of its change."""
        assert self._git.stdout
        self._send(b"checkpoint\nget-mark :1\n")
        self._git.stdout.readline()
        command = ["git", "log", "--reverse", "--shortstat", "--format=commit %h: %B%n%N"]
        commits = f"{since}..main" if since in self._marks else "main"
        done = subprocess.run([*command, commits], capture_output=True, env=self._env)
        if done.returncode:
            raise Fault(f"git cannot read the workspace's history: {done.stderr.decode(errors='replace')}")
        return done.stdout.decode(errors="replace")

    def close(self) -> None:
        if self._git.returncode is None:
            self._errors = self._git.communicate(b"done\n")[1].decode(errors="replace").strip()
        if self._git.returncode:
            raise Fault(f"git cannot store the workspace's history: {self._errors}")

    def _send(self, commands: bytes) -> None:
        assert self._git.stdin
        try:
            self._git.stdin.write(commands)
            self._git.stdin.flush()
        except (BrokenPipeError, ValueError):
            self.close()


def _header(ref: str, message: str, mark: str = "") -> bytes:
    return f"commit {ref}\n{mark}committer archeval <> {int(time.time())} +0000\n".encode() + _data(message.encode())


def _data(data: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(data), data)


def _quoted(name: str) -> bytes:
    return b'"%s"' % b"".join(b"\\%03o" % byte for byte in name.encode(errors="surrogateescape"))


def _storable(name: str) -> bool:
    """A checkout of the history must not bring an agent's hooks to life."""
    return not any(part.lower().rstrip(". ") in (".git", "git~1") for part in name.split("/"))
