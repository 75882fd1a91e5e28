"""The files of a user's Docker image. Nothing else of it is used: no variable, entry point, user or volume."""

import hashlib
import json
import posixpath
import shutil
import tarfile
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import IO, Literal, NamedTuple

from ...schema.errors import BadInput, Unavailable
from ..cache import announce, cached_tree, digest, locked_property
from ..environments import MACHINE, machine_name
from .daemon import Daemon, attempt
from .images import Root

_MAX_LINKS = 40


class ImageEntry(NamedTuple):
    kind: Literal["file", "link", "directory"]
    content: str
    """A file's SHA-256, or a link's target."""
    mode: int


class Export:
    """Paths have no leading slash. The image is read from the engine only for what is not yet in the cache."""

    def __init__(self, daemon: Daemon, reference: str) -> None:
        self.reference = reference
        self._daemon = daemon
        found = daemon.image_id(reference)
        if not found:
            raise Unavailable(f"the Docker engine has no image {reference}: build it, or `docker pull` it")
        self.id = found
        with attempt(f"inspect {reference}"):
            built_for = machine_name(daemon.api.inspect_image(found)["Architecture"])
        if built_for != MACHINE:
            raise BadInput(f"the image {reference} is for {built_for}, and this machine needs one for {MACHINE}")

    @locked_property
    def entries(self) -> Mapping[str, ImageEntry]:
        def build(tree: Path) -> None:
            with self._archive() as archive:
                found = {member.name: _describe(archive, member) for member in archive if not member.isdev()}
            (tree / "entries.json").write_text(json.dumps(found))

        stored = json.loads((cached_tree(f"image-{digest(self.id)}", build) / "entries.json").read_text())
        return {name: ImageEntry(*entry) for name, entry in stored.items()}

    def resolve(self, path: str) -> str | None:
        """Follow links as a process in the image would. None if they lead nowhere."""
        reached, ahead, links = "", path.split("/"), 0
        while ahead:
            step = posixpath.normpath(f"/{reached}/{ahead.pop(0)}").lstrip("/")
            entry = self.entries.get(step)
            if step and (not entry or links > _MAX_LINKS):
                return None
            if entry and entry.kind == "link":
                links += 1
                ahead = entry.content.split("/") + ahead
                if entry.content.startswith("/"):
                    reached = ""
            else:
                reached = step
        return reached

    def files(self, directory: str, above: tuple[str, ...] = ()) -> dict[str, str]:
        """The regular files that can be reached below a directory: their own paths, by their paths from it."""
        found = {}
        for name in self.entries:
            if _is_below(name, directory) and name != directory and (target := self.resolve(name)):
                relative = posixpath.relpath(f"/{name}", f"/{directory}")
                if self.entries[target].kind == "file":
                    found[relative] = target
                elif target != name and not any(_is_below(place, target) for place in (*above, name)):
                    found |= {f"{relative}/{k}": v for k, v in self.files(target, (*above, name)).items()}
        return found

    def extract(self, files: Mapping[Path, str]) -> None:
        with self._archive() as archive:
            members = {member.name: member for member in archive}
            for path, name in files.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                with _open(archive, members[name]) as source, path.open("wb") as destination:
                    shutil.copyfileobj(source, destination)
                path.chmod(0o755 if self.entries[name].mode & 0o100 else 0o644)

    def root(self, names: Collection[str]) -> Root:
        """Of these entries alone. Its identity is their content, so a rebuild that changes nothing keeps it."""

        def pack(packed: tarfile.TarFile) -> None:
            with self._archive() as archive:
                for member in archive:
                    if member.name in names and member.islnk() and member.linkname not in names:
                        original = copy(archive.getmember(member.linkname))
                        original.name, original.pax_headers = member.name, {}
                        packed.addfile(original, _open(archive, member))
                    elif member.name in names:
                        packed.addfile(member, _open(archive, member) if member.isreg() else None)

        return Root(digest(json.dumps([(name, self.entries[name]) for name in sorted(names)])), pack)

    @contextmanager
    def _archive(self) -> Iterator[tarfile.TarFile]:
        with tempfile.TemporaryFile() as file:
            with (
                announce(f"reading the image {self.reference}"),
                attempt(f"read the image {self.reference}"),
                self._daemon.unstarted(self.id) as container,
            ):
                file.writelines(self._daemon.api.export(container))
            file.seek(0)
            with tarfile.open(fileobj=file) as archive:
                yield archive


def _is_below(name: str, directory: str) -> bool:
    """Whether the path is the directory or lies in it."""
    return not directory or f"{name}/".startswith(f"{directory}/")


def _describe(archive: tarfile.TarFile, member: tarfile.TarInfo) -> ImageEntry:
    if member.isdir():
        return ImageEntry("directory", "", member.mode)
    if member.issym():
        return ImageEntry("link", member.linkname, member.mode)
    with _open(archive, member) as file:
        return ImageEntry("file", hashlib.file_digest(file, "sha256").hexdigest(), member.mode)  # type: ignore[call-overload]


def _open(archive: tarfile.TarFile, member: tarfile.TarInfo) -> IO[bytes]:
    file = archive.extractfile(member)
    assert file
    return file
