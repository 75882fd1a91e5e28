"""Our Docker images: one layer for each tree, and one for the user's image. Each is named by its content."""

import tarfile
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import IO

from ...schema.errors import Fault
from ..backend import OWN_ROOT, WRITABLE
from ..cache import announce, cache_root, digest, lock, repair
from .daemon import LABEL, Daemon, attempt

_BASE = "/opt/base"
_WRITABLE_MODE = 0o1777
_DIRECTORIES = ("/usr", "/dev")
"""A rootless engine would make a missing `/dev` that only root can enter."""
_LARGE = 16 << 20
Pack = Callable[[tarfile.TarFile], None]


@dataclass(frozen=True)
class Root:
    """The files that lie around the trees. By default there are none."""

    identity: str = ""
    pack: Pack = lambda archive: None


def image_for(daemon: Daemon, root: Root, mounts: Mapping[str, Path]) -> str:
    """The name of the image that holds exactly this root and these trees."""
    trees = (f"{inside}={mounts[inside].relative_to(cache_root())}" for inside in sorted(mounts))
    tag = digest(root.identity, repr((_DIRECTORIES, OWN_ROOT, WRITABLE, _WRITABLE_MODE)), *trees)
    name = f"{LABEL}:{tag}"
    if not daemon.image_id(name):
        with lock(f"image-{tag}"), attempt("build an image"):
            if not daemon.image_id(name):
                _build(daemon, root, mounts, tag)
    return name


def _build(daemon: Daemon, root: Root, mounts: Mapping[str, Path], tag: str) -> None:
    """From the bottom: the base tree, the root, large trees and small ones. So images share all that is large."""
    order = sorted(mounts, key=lambda inside: (inside != _BASE, _size(mounts[inside]) < _LARGE))
    if root.identity and mounts.keys() <= {_BASE}:
        _add_layer(daemon, image_for(daemon, Root(), mounts), "the files of your image", root.pack, tag)
    elif mounts:
        *lower, top = order
        parent = image_for(daemon, root, {inside: mounts[inside] for inside in lower})
        _add_layer(daemon, parent, top, partial(_pack_tree, top, mounts[top]), tag)
    else:
        with _packed(_pack_bottom) as archive:
            # Podman ignores a tag that is given apart from the name.
            daemon.api.import_image(archive, f"{LABEL}:{tag}", changes=[f"LABEL {LABEL}=image"])


def _add_layer(daemon: Daemon, parent: str, title: str, pack: Pack, tag: str) -> None:
    with announce(f"adding {title} to a Docker image"), _packed(pack) as archive, daemon.unstarted(parent) as container:
        daemon.api.put_archive(container, "/", archive)
        daemon.api.commit(container, LABEL, tag, changes=[f"LABEL {LABEL}=image"])


def _pack_bottom(archive: tarfile.TarFile) -> None:
    for directory in _DIRECTORIES:
        archive.addfile(_entry(directory, tarfile.DIRTYPE))
    for link, target in OWN_ROOT.items():
        archive.addfile(_entry(link, tarfile.SYMTYPE, target=target))
    # A tmpfs takes the mode of the directory that it covers.
    for directory in WRITABLE:
        archive.addfile(_entry(directory, tarfile.DIRTYPE, _WRITABLE_MODE))


def _pack_tree(inside: str, tree: Path, archive: tarfile.TarFile) -> None:
    for directory in reversed(PurePosixPath(inside).parents[:-1]):
        archive.addfile(_entry(str(directory), tarfile.DIRTYPE))
    # An image outlives the repair of a tree, so it must never be made of a damaged one.
    version = repair([tree], thorough=True)
    archive.add(tree, inside, filter=_owned_by_root)
    if repair([tree], thorough=True) != version:
        raise Fault(f"{tree} lost files while it was copied to a Docker image")


@contextmanager
def _packed(pack: Pack) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as file:
        with tarfile.open(fileobj=file, mode="w", format=tarfile.GNU_FORMAT) as archive:
            pack(archive)
        file.seek(0)
        yield file


def _entry(path: str, kind: bytes, mode: int = 0o755, target: str = "") -> tarfile.TarInfo:
    entry = tarfile.TarInfo(path.removeprefix("/"))
    entry.type, entry.mode, entry.linkname = kind, mode, target
    return entry


def _owned_by_root(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


@cache
def _size(tree: Path) -> int:
    return sum(path.lstat().st_size for path in tree.rglob("*"))
