"""An adapter made ready on this machine: its identity, and the trees that each kind of sandbox may hold."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, reduce
from operator import or_
from pathlib import Path

from ..sandbox import backend
from ..sandbox.backend import Spec
from ..sandbox.cache import announce, cache_root, cached_tree, digest, locked_property, repair, tree_path
from ..sandbox.choice import Sandboxes
from ..sandbox.client import Sandbox
from ..sandbox.environments import base_identity, base_tree, packages_name, packages_tree, python_tree
from ..sandbox.runtime import runtime_tree
from ..sandbox.system import SystemFiles, host_files, lies_in
from ..sandbox.trees import Listing, cached_copy, list_files, tree_digest, without
from ..schema.challenge import GENERATION, MANIFEST, SUITE, Adapter
from ..schema.errors import Fault
from ..schema.manifest import LOCK
from .design import Invalid
from .installation import find_user_files
from .pins import ENVIRONMENT_MOUNT, TOOLS_MOUNT, PinnedPackages, named_packages
from .stages import call_stage

Mounts = dict[str, Path]
PREPARE_CPU_SECONDS = 1800
_PLUGIN = Path(__file__).parents[1]


class Simulator:
    """Making one installs nothing, and raises Unavailable if the user has to. The trees are built on first use.

    It may be used from several threads.
    """

    def __init__(self, adapter: Adapter, sandboxes: Sandboxes, locations: Mapping[str, str]) -> None:
        self.adapter = adapter
        self._sandboxes, self._locations = sandboxes, locations
        self._files = {
            member.name: without(list_files(member.directory), "template", GENERATION, LOCK)
            for member in adapter.family
        }
        self._pins = {mount: PinnedPackages(adapter, named) for mount, named in named_packages(adapter).items()}
        self._user = find_user_files(adapter, sandboxes, locations)
        self.backend = self._user.backend
        self._needs_system = [member.manifest for member in adapter.family if member.manifest.installation]
        """The manifests of the simulators that the user installed."""

    @property
    def downloaded(self) -> bool:
        return all(
            pins.locked and tree_path(packages_name(pins.exact, mount)).is_dir() for mount, pins in self._pins.items()
        )

    @property
    def system(self) -> SystemFiles | None:
        """What the verifier and L2 see of the system. None unless the user installed the simulator."""
        if not self._needs_system:
            return None
        files = _host_files(self._user.system, self.protected) if self.backend.name == "bwrap" else SystemFiles()
        conda = any(manifest.environment.conda or manifest.tools.conda for manifest in self._needs_system)
        return replace(files, conda_libraries=conda)

    @property
    def protected(self) -> frozenset[str]:
        """The directories of the host of which no sandbox sees anything."""
        ours = [SUITE, _PLUGIN, cache_root(), *(member.directory for member in self.adapter.family)]
        return frozenset(str(path.resolve()) for path in (*ours, *self._sandboxes.protected))

    @locked_property
    def identity(self) -> str:
        """Covers the evaluation code, all packages, and every byte that is taken from the user's installation."""
        return digest(*self.parts.values(), tree_digest(self._user.files), self._user.image)

    @locked_property
    def parts(self) -> dict[str, str]:
        """What the simulator adds to a fingerprint. It is equal in both sandboxes, and for two builds of a source."""
        packages = (f"{mount} {pins.identity}" for mount, pins in self._pins.items())
        parts = {
            "adapter": digest(*map(tree_digest, self._files.values())),
            "environment": digest(base_identity(), json.dumps(backend.ENVIRONMENT), *packages),
        }
        if self._needs_system:
            parts["simulator"] = digest(tree_digest(self._user.source), self._user.programs)
        elif self._user.image:
            parts["image"] = self._user.image
        return parts

    @locked_property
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

    @locked_property
    def common(self) -> Mounts:
        """For every sandbox. Nothing here can simulate."""
        return {"/opt/base": base_tree(), "/opt/archeval": runtime_tree(), **self._packages(TOOLS_MOUNT)}

    @locked_property
    def runnable(self) -> Mounts:
        """Adds what the simulator needs in order to run."""
        return {**self.common, **self._packages(ENVIRONMENT_MOUNT), **self._prepared("tools")}

    @locked_property
    def evaluating(self) -> Mounts:
        """Adds the evaluation code and the installation, but no workload."""
        return {**self.runnable, **self._code("workloads"), **self._installation()}

    @locked_property
    def complete(self) -> Mounts:
        """Adds the adapter's workloads."""
        return {**self.evaluating, **self._code(), **self._prepared("workloads")}

    @property
    def generating(self) -> Mounts:
        """Adds the code that writes instances and evidence."""
        mounts = dict(self.complete)
        for member in self.adapter.family:
            if scripts := list_files(member.directory / GENERATION, f"{GENERATION}/"):
                mount = f"/adapters/{member.name}"
                mounts[mount] = python_tree("adapter", self._files[member.name] | scripts, mount)
        return mounts

    def _packages(self, mount: str) -> Mounts:
        if mount not in self._pins:
            return {}
        title = self.adapter.manifest.title
        if mount == TOOLS_MOUNT:
            title = f"the tools of {title}"
        return {mount: packages_tree(title, self._pins[mount].exact, mount)}

    def _code(self, *left_out: str) -> Mounts:
        mounts = {f"/adapters/{name}": without(files, *left_out) for name, files in self._files.items()}
        return {mount: python_tree("adapter", files, mount) for mount, files in mounts.items()}

    def _installation(self) -> Mounts:
        return {"/installation": cached_copy(self.adapter.name, self._user.files)} if self._user.files else {}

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
        mounts = {**self.common, **self._packages(ENVIRONMENT_MOUNT), **self._code(), **self._installation()}
        mounts |= self._prepared("tools", own=False) | self._prepared("workloads", own=False)
        repair(mounts.values(), thorough=True)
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
        if made.problems:
            name, problem = next(iter(made.problems.items()))
            raise Fault(f"cannot prepare adapter {self.adapter.name}: {name} {problem}")
        for part in ("tools", "workloads"):
            (tree / part).mkdir()
        for name, file in made.files.items():
            path = tree / name.removeprefix("out/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file.data)
            path.chmod(0o755 if file.executable else 0o644)


@lru_cache(maxsize=64)
def _host_files(named: tuple[str, ...], protected: frozenset[str]) -> SystemFiles:
    files = host_files(named, protected)
    # Only a directory that exists can be covered, and that of a run may not have been made yet.
    unmade = [path for path in protected if lies_in(path, files.shown) and not Path(path).exists()]
    for path in unmade:
        with suppress(OSError):
            Path(path).mkdir(parents=True)
    return host_files(named, protected) if unmade else files
