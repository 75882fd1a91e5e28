"""Simulators that the user installed: find their files, or say how to get them."""

import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..sandbox.backend import SYSTEM, Backend
from ..sandbox.choice import Sandboxes
from ..sandbox.trees import Listing, select, tree_digest
from ..schema.challenge import Adapter
from ..schema.errors import BadInput, Unavailable

IMAGE_PREFIX = "docker://"


@dataclass(frozen=True)
class Installed:
    """What an adapter gets from outside the cache, and the kind of sandbox in which that runs."""

    backend: Backend
    files: Listing
    system: str
    """Identifies the programs of the host that the adapter names, or all that it gets from an image."""


def variable(adapter: str) -> str:
    return f"ARCHEVAL_SIM_{adapter.upper()}"


def find_installed(adapter: Adapter, sandboxes: Sandboxes, locations: Mapping[str, str]) -> Installed:
    """Raises Unavailable with the remedy."""
    location = locations.get(adapter.name) or os.environ.get(variable(adapter.name), "")
    needs = [member.manifest.installation for member in adapter.family if member.manifest.installation]
    programs = [name for need in needs for name in need.programs]
    if needs and location.startswith(IMAGE_PREFIX):
        from .user_image import from_image

        directory, backend = from_image(adapter, programs, sandboxes.docker, location.removeprefix(IMAGE_PREFIX))
        return Installed(backend, _files(adapter, directory), backend.system.identity)
    directory = _directory(adapter, location)
    files = _files(adapter, directory)
    if sandboxes.image:
        from .user_image import as_root, as_system

        docker, image = sandboxes.docker, sandboxes.image
        backend = as_system(adapter, programs, docker, image, directory) if needs else as_root(docker, image)
        return Installed(backend, files, backend.root.identity + backend.system.identity)
    if sandboxes.backend.name == "docker" and programs:
        raise Unavailable(
            f"{adapter.manifest.title} needs {', '.join(programs)}, and a Docker sandbox holds no program of this "
            f"machine: pass --archeval-sim={adapter.name}={IMAGE_PREFIX}IMAGE"
        )
    if sandboxes.backend.name == "bwrap" and directory and any(map(directory.resolve().is_relative_to, SYSTEM)):
        raise BadInput(f"{directory} lies in the system's files, all of which L2 can read: move it, say to /opt")
    found = {name: path for member in adapter.family for name, path in _system_programs(member).items()}
    return Installed(sandboxes.backend, files, tree_digest(found))


def _files(adapter: Adapter, directory: Path | None) -> Listing:
    wanted = adapter.manifest.installation
    return select(directory, [*wanted.include, *wanted.requires]) if wanted and directory else {}


def _directory(adapter: Adapter, location: str) -> Path | None:
    """The user's directory, if the adapter takes files from one."""
    wanted, name = adapter.manifest.installation, adapter.name
    if not (wanted and wanted.include):
        return None
    if not location:
        raise Unavailable(
            f"{adapter.manifest.title} is not installed: build it as {wanted.url} describes, "
            f"then pass --archeval-sim={name}=PATH or set {variable(name)}"
        )
    root = Path(location).expanduser().absolute()
    for required in wanted.requires:
        if not any(root.glob(required)):
            raise BadInput(f"{root} is no built {adapter.manifest.title}: it lacks {required}. {wanted.remedy}".strip())
    return root


def _system_programs(adapter: Adapter) -> Listing:
    """The programs that the adapter needs from the system's `/usr`."""
    if not (wanted := adapter.manifest.installation):
        return {}
    found = {name: shutil.which(name, path="/usr/bin") for name in wanted.programs}
    if missing := [name for name, path in found.items() if not path]:
        raise Unavailable(f"{adapter.manifest.title} needs {', '.join(missing)}: {wanted.remedy}")
    return {name: Path(path) for name, path in found.items() if path}


def parse_locations(options: Iterable[str]) -> dict[str, str]:
    """Values of the form NAME=PATH or NAME=docker://IMAGE. Raises ValueError."""
    locations = {}
    for option in options:
        name, _, location = option.partition("=")
        if not (name and location):
            raise ValueError(f"`{option}` must have the form NAME=PATH or NAME={IMAGE_PREFIX}IMAGE")
        locations[name.strip().lower()] = location
    return locations
