"""Install npm packages for the sandbox, with Node from conda-forge."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from ..sandbox.cache import announce, cache_root, cached_tree, digest
from ..sandbox.environments import MACHINE, packages_tree
from ..schema.errors import Fault
from ..schema.manifest import Packages

NODE = Packages(conda=["nodejs==24.16.0"])
CPU = "x64" if MACHINE == "x86_64" else "arm64"
"""npm's name for this machine's architecture."""
NODE_MOUNT, NPM_MOUNT = "/opt/agent-node", "/opt/agent-npm"
PATH = [f"{NPM_MOUNT}/node_modules/.bin", f"{NODE_MOUNT}/bin"]


def npm_mounts(pins: Sequence[str]) -> dict[str, Path]:
    """No package's install script is run: nothing of an agent runs outside a sandbox."""
    node = packages_tree("Node.js", NODE, NODE_MOUNT)
    target = ["--os=linux", "--libc=glibc", f"--cpu={CPU}"]

    def build(tree: Path) -> None:
        # That Node is a Linux program, so elsewhere the user's own npm does the work.
        path = os.environ.get("PATH", "")
        if sys.platform == "linux":
            path = f"{node / 'bin'}:{path}"
        npm = shutil.which("npm", path=path)
        if not npm:
            raise Fault(f"npm is needed to install {', '.join(pins)}: install Node.js")
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--no-package-lock"]
        with announce(f"installing {', '.join(pins)}"):
            done = subprocess.run(
                [npm, "install", f"--prefix={tree}", f"--cache={cache_root() / 'npm'}", *target, *options, "--", *pins],
                env={**os.environ, "PATH": path},
                capture_output=True,
                text=True,
            )
        if done.returncode:
            raise Fault(f"cannot install {', '.join(pins)} from npm: {done.stderr.strip()}")
        # It names the user's registry, perhaps with a password.
        (tree / "node_modules/.package-lock.json").unlink(missing_ok=True)

    return {NODE_MOUNT: node, NPM_MOUNT: cached_tree(f"npm-{digest(*target, *sorted(pins))}", build)}
