"""Simulators that the user installed: find their files, or say how to get them."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..sandbox.backend import Backend
from ..sandbox.cache import digest
from ..sandbox.choice import Sandboxes
from ..sandbox.system import PROGRAMS_AND_LIBRARIES, SHARED, TOPS, lies_in
from ..sandbox.trees import Listing, file_digest, select
from ..schema.challenge import Adapter
from ..schema.errors import BadInput, Unavailable
from ..schema.manifest import Installation

IMAGE_PREFIX = "docker://"
_COMPILED = (b"\x7fELF", b"!<arch>\n")
_COMPILED_LANGUAGES = {".c", ".cc", ".cpp", ".cxx", ".cu", ".f", ".f90", ".go", ".rs", ".zig"}


@dataclass(frozen=True)
class UserFiles:
    """What an adapter gets from outside the cache, and the kind of sandbox in which that runs."""

    backend: Backend
    files: Listing = field(default_factory=dict)
    """From the user's directory."""
    source: Listing = field(default_factory=dict)
    """Those of them that no build made."""
    programs: str = ""
    """Identifies the programs of the system that the adapter names."""
    system: tuple[str, ...] = ()
    """Globs of the host's files that it needs besides the standard ones."""
    image: str = ""
    """Identifies all that it gets from an image."""


def variable(adapter: str) -> str:
    return f"ARCHEVAL_SIM_{adapter.upper()}"


def find_user_files(adapter: Adapter, sandboxes: Sandboxes, locations: Mapping[str, str]) -> UserFiles:
    """Raises Unavailable with the remedy."""
    location = locations.get(adapter.name) or os.environ.get(variable(adapter.name), "")
    needs = [member.manifest.installation for member in adapter.family if member.manifest.installation]
    programs = [name for need in needs for name in need.programs]
    named = tuple(glob for need in needs for glob in need.system_globs)
    wanted = adapter.manifest.installation or Installation()
    in_image = bool(needs) and location.startswith(IMAGE_PREFIX)
    directory = None if in_image else _directory(adapter, location)

    if in_image or sandboxes.image:
        from . import user_image

        reference, _, inside = location.removeprefix(IMAGE_PREFIX).partition("#")
        export = sandboxes.docker.export(reference if in_image else str(sandboxes.image))
        if not needs:
            docker = user_image.as_root(sandboxes.docker, export)
            return UserFiles(docker, image=docker.root.identity)
        if in_image and wanted.include:
            inside = user_image.choose_directory(adapter, export, inside)
            directory = user_image.extract(wanted, export, inside)
        found = user_image.programs(adapter, programs, export)
        docker = user_image.as_system(adapter, named, sandboxes.docker, export, directory, inside if in_image else "")
        return UserFiles(docker, *_files(wanted, directory), digest(*found), image=docker.system.identity)

    if not needs:
        return UserFiles(sandboxes.backend)
    if sandboxes.backend.name == "docker" and programs:
        raise Unavailable(
            f"{adapter.manifest.title} needs {', '.join(programs)}, and a Docker sandbox holds no program of this "
            f"machine: pass --archeval-sim={adapter.name}={IMAGE_PREFIX}IMAGE"
        )
    paths = [path for member in adapter.family for path in _system_programs(member)]
    linked = list(paths)
    if directory:
        if str(directory.resolve()) in (*SHARED, *PROGRAMS_AND_LIBRARIES):
            raise BadInput(f"{directory} holds the system's files, all of which L2 can read: move it, say to /opt")
        sandboxes.protect(directory)
        linked += select(directory, wanted.requires).values()
    named += (*(str(path.resolve()) for path in paths), *_libraries(linked))
    system = tuple(glob for glob in named if lies_in(glob, TOPS))
    return UserFiles(sandboxes.backend, *_files(wanted, directory), digest(*map(file_digest, paths)), system)


def parse_locations(options: Iterable[str]) -> dict[str, str]:
    """Values of the form NAME=PATH or NAME=docker://IMAGE. Raises ValueError."""
    locations = {}
    for option in options:
        name, _, location = option.partition("=")
        if not (name and location):
            raise ValueError(f"`{option}` must have the form NAME=PATH or NAME={IMAGE_PREFIX}IMAGE")
        locations[name.strip().lower()] = location
    return locations


def _files(wanted: Installation, directory: Path | None) -> tuple[Listing, Listing]:
    """All that the adapter takes, and the source among it. A program that comes without source stands for itself."""
    if not directory:
        return {}, {}
    globs = [*wanted.include, *wanted.requires]
    written = select(directory, globs, [*wanted.generated, "**/.git"])
    if any(path.suffix in _COMPILED_LANGUAGES for path in written.values()):
        written = {name: path for name, path in written.items() if not _is_compiled(path)}
    return select(directory, globs), written


def _is_compiled(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(8).startswith(_COMPILED)


def _libraries(files: Iterable[Path]) -> list[str]:
    """The shared libraries that the loader finds for these files, each by its name and by its real path."""
    compiled = [path for path in files if _is_compiled(path)]
    if not (compiled and shutil.which("ldd")):
        return []
    listed = subprocess.run(["ldd", *compiled], capture_output=True, text=True, errors="replace").stdout
    found = re.findall(r" => (/.*) \(0x", listed)
    return sorted({spelling(path) for path in found for spelling in (os.path.normpath, os.path.realpath)})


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


def _system_programs(adapter: Adapter) -> list[Path]:
    """The programs that the adapter needs from the system's `/usr`."""
    wanted = adapter.manifest.installation or Installation()
    found = {name: shutil.which(name, path="/usr/bin") for name in wanted.programs}
    if missing := [name for name, path in found.items() if not path]:
        raise Unavailable(f"{adapter.manifest.title} needs {', '.join(missing)}: {wanted.remedy}")
    return [Path(path) for path in found.values() if path]
