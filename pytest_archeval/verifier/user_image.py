"""What sandboxes take from a user's image: a simulator, the libraries that one runs against, or a whole root."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ..sandbox.backend import WRITABLE
from ..sandbox.cache import cached_tree, digest
from ..sandbox.docker.backend import Docker
from ..sandbox.docker.export import Export
from ..sandbox.system import SHARED, image_files, lies_in, private_directories
from ..sandbox.trees import Listing, select
from ..schema.challenge import Adapter
from ..schema.errors import BadInput, Unavailable
from ..schema.manifest import Installation
from .copies import contents, require_absent

_OURS = ("/dev", "/proc", "/sys", "/opt/base", "/opt/archeval", *WRITABLE)


def programs(adapter: Adapter, names: Sequence[str], export: Export) -> list[str]:
    """The digests of the system's programs that the adapter names."""
    found = {name: export.resolve(posixpath.join("/usr/bin", name)) for name in names}
    if missing := [name for name, path in found.items() if not path]:
        title, reference = adapter.manifest.title, export.reference
        raise Unavailable(f"{title} needs {', '.join(missing)} in /usr/bin of the image {reference}")
    return [export.entries[path].content for path in found.values() if path]


def as_system(
    adapter: Adapter, named: Sequence[str], docker: Docker, export: Export, installed: Path | None, directory: str
) -> Docker:
    """The image's programs and libraries stand where the host's would: in the verifier and at L2.

    L2 gets the simulator's files by the adapter's rules, so the image must show no others.
    """
    wanted, source = adapter.manifest.installation or Installation(), adapter.manifest.source
    checkouts = {f"/{place}" for place in (directory, *_installations(wanted, export))} - SHARED
    hidden: set[str] = set()
    if installed:
        hidden = contents(select(installed, wanted.include)) - contents(select(installed, source.include, source.hide))
    targets = [f"/{export.resolve(f'usr/bin/{name}')}" for name in wanted.programs]
    shown = image_files({f"/{name}" for name in export.entries}, [*named, *targets])
    names = {path[1:] for path in shown if not lies_in(path, checkouts)}
    return replace(docker, system=export.root({name for name in names if export.entries[name].content not in hidden}))


def as_root(docker: Docker, export: Export) -> Docker:
    left_out = {*_OURS, *private_directories(f"/{name}" for name in export.entries)}
    return replace(docker, root=export.root({name for name in export.entries if not lies_in(f"/{name}", left_out)}))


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


def choose_directory(adapter: Adapter, export: Export, named: str) -> str:
    """The simulator's checkout in the image: the named one, else the only one."""
    wanted = adapter.manifest.installation or Installation()
    title, found = adapter.manifest.title, _installations(wanted, export)
    if named:
        directory = export.resolve(named)
        found = set() if directory is None else {directory}
    if not found:
        lacks = named or " and ".join(wanted.requires)
        raise BadInput(
            f"the image {export.reference} holds no built {title}: it lacks {lacks}. {wanted.remedy}".strip()
        )
    if len(found) > 1:
        choices = " or ".join(f"docker://{export.reference}#/{directory}" for directory in sorted(found))
        raise BadInput(f"the image {export.reference} holds {title} more than once: pass {choices}")
    return found.pop()


def extract(wanted: Installation, export: Export, directory: str) -> Path:
    """A copy of the checkout."""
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
