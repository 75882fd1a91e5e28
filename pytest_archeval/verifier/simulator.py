"""An adapter made ready on this machine: its identity, and the trees that each kind of sandbox may hold."""

from collections.abc import Mapping
from functools import cached_property, reduce
from operator import or_
from pathlib import Path

from ..sandbox.backend import Spec
from ..sandbox.cache import announce, cached_tree, digest, tree_path
from ..sandbox.choice import Sandboxes
from ..sandbox.client import Sandbox
from ..sandbox.environments import PYTHON, base_tree, packages_name, packages_tree, python_tree
from ..sandbox.runtime import runtime_tree
from ..sandbox.trees import Listing, cached_copy, list_files, tree_digest, without
from ..schema.challenge import MANIFEST, Adapter
from ..schema.errors import Fault
from .design import Invalid
from .installation import find_installed
from .stages import call_stage

Mounts = dict[str, Path]
TOOLS, ENVIRONMENT = "/opt/tools", "/opt/sim"
PREPARE_CPU_SECONDS = 1800


class Simulator:
    """Making one installs nothing, and raises Unavailable if the user has to. The trees are built on first use."""

    def __init__(self, adapter: Adapter, sandboxes: Sandboxes, locations: Mapping[str, str]) -> None:
        self.adapter = adapter
        self._sandboxes, self._locations = sandboxes, locations
        self._files = {member.name: without(list_files(member.directory), "template") for member in adapter.family}
        self._installed = find_installed(adapter, sandboxes, locations)
        self.backend = self._installed.backend
        manifests = [member.manifest for member in adapter.family]
        self.system = any(manifest.installation for manifest in manifests)
        pins = {TOOLS: [m.tools for m in manifests], ENVIRONMENT: [m.environment for m in manifests]}
        self._pins = {mount: merged for mount, each in pins.items() if (merged := reduce(or_, each)).names}

    @property
    def downloaded(self) -> bool:
        return all(tree_path(packages_name(packages, mount)).is_dir() for mount, packages in self._pins.items())

    @cached_property
    def identity(self) -> str:
        """Covers the evaluation code, the pinned packages and the content of the user's installation."""
        trees = (*self._files.values(), self._installed.files)
        return digest(PYTHON, *map(tree_digest, trees), self._installed.system)

    @cached_property
    def parts(self) -> dict[str, str]:
        """What the simulator adds to a fingerprint."""
        parts = {"adapter": digest(*map(tree_digest, self._files.values())), "environment": digest(PYTHON)}
        installed = {"simulator": digest(tree_digest(self._installed.files), self._installed.system)}
        return parts | installed if self.system or self._installed.system else parts

    @cached_property
    def definition(self) -> str:
        """The adapters' code, data and pins without their wording. It is the same on every machine."""
        pins = [member.manifest.model_dump_json(include={"environment", "tools"}) for member in self.adapter.family]
        code = (
            {name: path for name, path in without(files, MANIFEST).items() if path.suffix != ".md"}
            for files in self._files.values()
        )
        return digest(*pins, *map(tree_digest, code))

    @property
    def template(self) -> Listing:
        """What the adapter adds to every workspace."""
        return reduce(or_, (list_files(member.directory / "workspace") for member in self.adapter.family))

    @cached_property
    def common(self) -> Mounts:
        """For every sandbox. Nothing here can simulate."""
        return {"/opt/base": base_tree(), "/opt/archeval": runtime_tree(), **self._packages(TOOLS)}

    @cached_property
    def runnable(self) -> Mounts:
        """Adds what the simulator needs in order to run."""
        return {**self.common, **self._packages(ENVIRONMENT), **self._prepared("tools")}

    @cached_property
    def evaluating(self) -> Mounts:
        """Adds the evaluation code and the installation, but no workload."""
        return {**self.runnable, **self._code("workloads"), **self._installation()}

    @cached_property
    def complete(self) -> Mounts:
        """Adds the adapter's workloads."""
        return {**self.evaluating, **self._code(), **self._prepared("workloads")}

    def _packages(self, mount: str) -> Mounts:
        title = f"{'the tools of ' if mount == TOOLS else ''}{self.adapter.manifest.title}"
        return {mount: packages_tree(title, self._pins[mount], mount)} if mount in self._pins else {}

    def _code(self, *left_out: str) -> Mounts:
        mounts = {f"/adapters/{name}": without(files, *left_out) for name, files in self._files.items()}
        return {mount: python_tree("adapter", files, mount) for mount, files in mounts.items()}

    def _installation(self) -> Mounts:
        return {"/installation": cached_copy(self.adapter.name, self._installed.files)} if self._installed.files else {}

    def _prepared(self, part: str, own: bool = True) -> Mounts:
        mounts: Mounts = {}
        for used in self.adapter.uses:
            mounts |= Simulator(used, self._sandboxes, self._locations)._prepared(part)
        if own and "prepare" in self.adapter.manifest.stages:
            mounts[f"/prepared/{self.adapter.name}/{part}"] = (
                cached_tree(f"prepared-{self.identity}", self._prepare) / part
            )
        return mounts

    def _prepare(self, tree: Path) -> None:
        mounts = {**self.common, **self._packages(ENVIRONMENT), **self._code(), **self._installation()}
        mounts |= self._prepared("tools", own=False) | self._prepared("workloads", own=False)
        spec = Spec(mounts, self.system, memory_mb=4096, disk_mb=4096)
        with announce(f"preparing {self.adapter.manifest.title}"), Sandbox(self.backend, spec) as sandbox:
            sandbox.run(["/opt/base/bin/mkdir", "-p", "out/tools", "out/workloads"], seconds=60)
            try:
                call_stage(
                    sandbox, self.adapter.name, "prepare", None, "/workspace/out", cpu_seconds=PREPARE_CPU_SECONDS
                )
            except Invalid as failure:
                raise Fault(f"cannot prepare adapter {self.adapter.name}: {failure.detail}\n{failure.log}") from None
            made = sandbox.read(trees=["out/tools", "out/workloads"], file_limit=1 << 30, total_limit=4 << 30)
        for name, problem in made.problems.items():
            raise Fault(f"cannot prepare adapter {self.adapter.name}: {name} {problem}")
        for part in ("tools", "workloads"):
            (tree / part).mkdir()
        for name, file in made.files.items():
            path = tree / name.removeprefix("out/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file.data)
            path.chmod(0o755 if file.executable else 0o644)
