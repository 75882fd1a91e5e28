"""`adapter.lock`: the packages that an adapter's own packages need, so that every machine installs the same."""

from functools import reduce
from operator import or_
from pathlib import Path

from ..sandbox.cache import digest
from ..sandbox.environments import SUBDIR, conda_solution, resolve
from ..schema.challenge import Adapter
from ..schema.documents import load_yaml
from ..schema.errors import BadInput
from ..schema.manifest import LOCK, Lock, Packages, Registry, Resolution

TOOLS_MOUNT, ENVIRONMENT_MOUNT = "/opt/tools", "/opt/sim"


def named_packages(adapter: Adapter) -> dict[str, Packages]:
    """What the adapter and those that it uses name, by where it is mounted."""
    manifests = [member.manifest for member in adapter.family]
    merged = {
        TOOLS_MOUNT: reduce(or_, (manifest.tools for manifest in manifests), Packages()),
        ENVIRONMENT_MOUNT: reduce(or_, (manifest.environment for manifest in manifests), Packages()),
    }
    return {mount: packages for mount, packages in merged.items() if packages.names}


class PinnedPackages:
    """Named packages with those that they need.

    Without a lock, PyPI packages bring no others, and conda packages bring what was newest at their first use.
    """

    def __init__(self, adapter: Adapter, named: Packages) -> None:
        self._named = named
        resolutions = [resolution for member in adapter.family for resolution in _read_lock(member)]
        locked = {(each.registry, *each.named): each.platforms for each in resolutions if SUBDIR in each.platforms}
        self._conda = locked.get(("conda", *named.conda))
        self._pypi = locked.get(("pypi", *named.pypi))

    @property
    def locked(self) -> bool:
        """Whether `exact` is known without asking a registry."""
        return bool(self._conda) or not self._named.conda

    @property
    def exact(self) -> Packages:
        conda = self._conda[SUBDIR] if self._conda else conda_solution(self._named.conda)
        return Packages(conda=conda, pypi=self._pypi[SUBDIR] if self._pypi else self._named.pypi)

    @property
    def identity(self) -> str:
        return digest(self.exact.model_dump_json())


def write_lock(adapter: Adapter) -> Path | None:
    """Resolve the adapter's packages as the registries have them now. None if it has no packages."""
    path = adapter.directory / LOCK
    resolutions = [resolve(registry, named) for registry, named in _groups(adapter)]
    if not resolutions:
        path.unlink(missing_ok=True)
        return None
    path.write_text(Lock(resolutions=resolutions).as_yaml())
    return path


def _groups(adapter: Adapter) -> list[tuple[Registry, list[str]]]:
    """The lists of packages that are each installed together."""
    groups: list[tuple[Registry, list[str]]] = []
    for packages in named_packages(adapter).values():
        groups += [("conda", packages.conda), ("pypi", packages.pypi)]
    return [(registry, named) for registry, named in groups if named]


def _read_lock(adapter: Adapter) -> list[Resolution]:
    path = adapter.directory / LOCK
    resolutions = load_yaml(path, Lock).resolutions if path.is_file() else []
    if any((each.registry, each.named) not in _groups(adapter) for each in resolutions):
        raise BadInput(f"{path} was written for other packages: run `archeval pin {adapter.name}`")
    return resolutions
