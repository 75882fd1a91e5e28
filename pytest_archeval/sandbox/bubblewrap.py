"""The bubblewrap sandbox: Linux namespaces, started in milliseconds, without root or a daemon."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ..schema.errors import Fault
from .backend import OWN_ROOT, WRITABLE, Spec
from .cache import announce, cached_tree, digest
from .environments import base_tree, install_conda
from .system import SystemFiles, parents

PIN = "bubblewrap==0.11.1"
_APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_NAMESPACES = ["--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"]
_AS_ROOT = ["--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
_AS_USER = ["--unshare-user", "--disable-userns", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL"]


@dataclass
class Bubblewrap:
    program: str
    as_root: bool
    name: str = "bwrap"

    @classmethod
    def find(cls) -> "Bubblewrap":
        """The first way of running bubblewrap that works on this machine."""
        if sys.platform != "linux":
            raise Fault("bubblewrap needs Linux")
        spec = Spec({"/opt/base": base_tree()})
        for program in _programs():
            for as_root in (True, False) if os.getuid() == 0 else (False,):
                backend = cls(program, as_root)
                switch = "import os; os.setgroups([]); os.setuid(1 << 30)" if as_root else ""
                probe = [*backend._arguments(spec), "/opt/base/bin/python3", "-SIc", switch]
                done = subprocess.run(probe, stdin=subprocess.DEVNULL, capture_output=True, text=True, env={})
                if done.returncode == 0:
                    return backend
        raise Fault(f"bubblewrap cannot make a sandbox here ({done.stderr.strip()}): {_remedy()}")

    def start(self, spec: Spec) -> "_Guest":
        return _Guest([*self._arguments(spec), *spec.command(self.as_root)], spec.variables)

    def _arguments(self, spec: Spec) -> list[str]:
        arguments = [self.program, *_NAMESPACES, *(_AS_ROOT if self.as_root else _AS_USER)]
        arguments += ["--as-pid-1", "--new-session", "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
        system = spec.system or SystemFiles(links=OWN_ROOT)
        entries = {path: ["--ro-bind-try", path, path] for path in system.shown}
        entries |= {path: ["--perms", "0755", "--tmpfs", path] for path in system.hidden}
        entries |= {path: ["--symlink", target, path] for path, target in system.links.items()}
        entries |= {path: ["--ro-bind", str(tree), path] for path, tree in spec.mounts.items()}
        # Those that bubblewrap would make by itself are closed to the sandbox's user.
        above = {parent: ["--perms", "0755", "--dir", parent] for path in entries for parent in parents(path)}
        for _, words in sorted((above | entries).items()):
            arguments += words
        for path in system.hidden:
            arguments += ["--remount-ro", path]
        for directory in WRITABLE:
            arguments += ["--perms", "1777", "--size", str(spec.disk_mb << 20), "--tmpfs", directory]
        return [*arguments, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/workspace"]


class _Guest:
    def __init__(self, argv: list[str], env: dict[str, str]) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=pipe, env=env, start_new_session=True)
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self.requests: IO[bytes] = self._process.stdin
        self.replies: IO[bytes] = self._process.stdout
        self._errors = self._process.stderr

    def stop(self) -> str:
        with suppress(OSError):
            self.requests.close()
        with self._errors:
            errors = self._errors.read()
        self._process.wait()
        return errors.decode(errors="replace")


def _remedy() -> str:
    with suppress(OSError):
        if _APPARMOR.read_text().strip() == "1":
            return f"AppArmor forbids it, until you run `sudo sysctl -w kernel.{_APPARMOR.name}=0`"
    return "allow user namespaces"


def _programs() -> Iterator[str]:
    """The system's comes first: some distributions allow user namespaces only to that one."""
    if installed := shutil.which("bwrap"):
        yield installed

    def build(tree: Path) -> None:
        with announce("installing bubblewrap"):
            install_conda([PIN], tree, "/opt/bubblewrap")

    yield str(cached_tree(f"bubblewrap-{digest(PIN)}", build) / "bin/bwrap")
