"""What sandboxes take from a user's image: a simulator, the libraries that one runs against, or a whole root."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ..sandbox.backend import SYSTEM, WRITABLE
from ..sandbox.cache import cached_tree, digest
from ..sandbox.docker.backend import Docker
from ..sandbox.docker.export import Export, is_below
from ..sandbox.trees import Listing, select
from ..schema.challenge import Adapter
from ..schema.errors import BadInput, Unavailable
from ..schema.manifest import Installation
from .configuration import contents, require_absent

_SHARED_PREFIXES = ("", "usr", "usr/local")
_OURS = ("/dev", "/proc", "/sys", "/opt/base", "/opt/archeval", *WRITABLE)


def from_image(adapter: Adapter, programs: Sequence[str], docker: Docker, location: str) -> tuple[Path | None, Docker]:
    """`IMAGE` or `IMAGE#DIRECTORY` as a copy of the installation, and a backend that has the image's libraries."""
    reference, _, named = location.partition("#")
    export, wanted = docker.export(reference), adapter.manifest.installation
    if not (wanted and wanted.include):
        return None, as_system(adapter, programs, docker, reference, None)
    directory = _choose_directory(adapter, wanted, export, named)
    copy = _extract(wanted, export, directory)
    return copy, as_system(adapter, programs, docker, reference, copy, directory)


def as_system(
    adapter: Adapter, programs: Sequence[str], docker: Docker, reference: str, installed: Path | None, *directories: str
) -> Docker:
    """The image stands where the host's `/usr` would: in the verifier and at L2, and without the installation.

    L2 gets the simulator's files by the adapter's rules, so the image must show no others.
    """
    export, wanted = docker.export(reference), adapter.manifest.installation or Installation()
    if missing := [name for name in programs if not export.resolve(f"usr/bin/{name}")]:
        raise Unavailable(f"{adapter.manifest.title} needs {', '.join(missing)} in /usr/bin of the image {reference}")
    places = {*directories, *_installations(wanted, export)}.difference(_SHARED_PREFIXES)
    hidden: set[str] = set()
    if installed:
        source = adapter.manifest.source
        hidden = contents(select(installed, wanted.include)) - contents(select(installed, source.include, source.hide))
    kept = {
        name
        for name, entry in export.entries.items()
        if any(is_below(f"/{name}", part) for part in SYSTEM)
        and not any(is_below(name, place) for place in places)
        and entry.content not in hidden
    }
    return replace(docker, system=export.root(kept))


def as_root(docker: Docker, reference: str) -> Docker:
    export = docker.export(reference)
    kept = {name for name in export.entries if not any(is_below(f"/{name}", part) for part in _OURS)}
    return replace(docker, root=export.root(kept))


def check_root(adapter: Adapter, source: Listing, docker: Docker, reference: str) -> None:
    paths = {entry.content: f"/{name}" for name, entry in docker.export(reference).entries.items()}
    require_absent(adapter.manifest.title, source, f"the image {reference}", paths)


def _installations(wanted: Installation, export: Export) -> set[str]:
    """The directories that have all that the adapter requires."""
    paths = [PurePosixPath(name) for name in export.entries] if wanted.requires else []
    places = [
        {"/".join(path.parts[: -1 - glob.count("/")]) for path in paths if path.match(glob)} for glob in wanted.requires
    ]
    return set.intersection(*places) if places else set()


def _choose_directory(adapter: Adapter, wanted: Installation, export: Export, named: str) -> str:
    title, found = adapter.manifest.title, _installations(wanted, export)
    if named:
        found = {directory for directory in [export.resolve(named)] if directory is not None}
    if not found:
        lacks = named or " and ".join(wanted.requires)
        raise BadInput(
            f"the image {export.reference} holds no built {title}: it lacks {lacks}. {wanted.remedy}".strip()
        )
    if len(found) > 1:
        choices = " or ".join(f"docker://{export.reference}#/{directory}" for directory in sorted(found))
        raise BadInput(f"the image {export.reference} holds {title} more than once: pass {choices}")
    return found.pop()


def _extract(wanted: Installation, export: Export, directory: str) -> Path:
    globs = [*wanted.include, *wanted.requires]

    def build(tree: Path) -> None:
        # Empty files first, so that the globs choose as they do in a directory of the host.
        names = export.files(directory)
        for name in names:
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tree / name).touch()
        for required in wanted.requires:
            if not any(tree.glob(required)):
                raise BadInput(
                    f"/{directory} in the image {export.reference} lacks {required}. {wanted.remedy}".strip()
                )
        export.extract({path: names[name] for name, path in select(tree, globs).items()})

    return cached_tree(f"installation-{digest(export.id, directory, *globs)}", build)
