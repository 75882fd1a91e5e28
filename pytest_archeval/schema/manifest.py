"""The manifest of an adapter, `adapter.yaml`, and its lock."""

import re
from typing import Annotated, Literal

import yaml
from pydantic import AfterValidator, StringConstraints

from .documents import Strict

LOCK = "adapter.lock"
Registry = Literal["conda", "pypi"]
Pin = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_][\w.-]*==[\w.+!]+(=[\w.*]+)?$")]


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    return pattern


def _relative(glob: str) -> str:
    if not glob or glob.startswith("/") or ".." in glob.split("/") or re.search(r"[^/]\*\*|\*\*[^/]", glob):
        raise ValueError(f"`{glob}` must be a relative glob without `..`, in which `**` stands alone, as in src/**/*.c")
    return glob


def _in_usr(glob: str) -> str:
    if not re.fullmatch(r"/usr(/[^/\[\]]+){2,}", glob) or ".." in glob.split("/") or "**" in glob:
        raise ValueError(f"`{glob}` must lie in a directory of /usr, as /usr/share/qflow does, and may use `*`")
    return glob


Pattern = Annotated[str, AfterValidator(_compiles)]
Glob = Annotated[str, AfterValidator(_relative)]


class Packages(Strict):
    conda: list[Pin] = []
    pypi: list[Pin] = []

    def __or__(self, other: "Packages") -> "Packages":
        return Packages(conda=sorted({*self.conda, *other.conda}), pypi=sorted({*self.pypi, *other.pypi}))

    @property
    def names(self) -> set[str]:
        return {pin.partition("==")[0] for pin in self.conda + self.pypi}


class Resolution(Strict):
    """Packages that are installed together, with all that they need."""

    registry: Registry
    named: list[Pin]
    platforms: dict[str, list[Pin]]
    """By conda's name for a platform, such as `linux-64`."""


class Lock(Strict):
    resolutions: list[Resolution]

    def as_yaml(self) -> str:
        body = yaml.safe_dump(self.model_dump(), sort_keys=False)
        return f"# Generated: the named packages, with all that they need.\n{body}"


class SourceRules(Strict):
    """Which of the simulator's files an agent sees."""

    include: list[Glob] = []
    """Globs of the files that are copied to `simulator/` at L2."""
    hide: list[Glob] = []
    """Globs of files and directories that are left out."""
    browse: list[Glob] = []
    """Globs of the included files that can be read at L1."""
    usage: str = ""
    """How to build and run the simulator at L2."""
    example: str = ""
    """Shell commands that start the simulator at L2. The agent reads them, and `archeval check` runs them."""
    runs: Pattern = ""
    """A regular expression that recognises the simulator among the programs and modules that ran at L2."""
    builds: Pattern = ""
    """The same for its build."""


class AdapterSourceRules(SourceRules):
    path: str = "/challenge"
    """The directory, as the verifier's sandbox sees it, in which the globs apply."""


class Installation(Strict):
    """A simulator that the user brings: a directory, or programs of the system."""

    include: list[Glob] = []
    requires: list[Glob] = []
    generated: list[Glob] = []
    """Included files and directories that a build writes, besides compiled ones. The fingerprint leaves them out."""
    programs: list[str] = []
    system: list[Annotated[str, AfterValidator(_in_usr)]] = []
    """What it needs of the system besides the usual programs and libraries."""
    remedy: str = ""
    url: str = ""
    revisions: list[str] = []

    @property
    def system_globs(self) -> list[str]:
        """`system`, and the directories in which each of the `programs` may keep its files."""
        names = [name for name in self.programs if "/" not in name]
        own = [f"/usr/{directory}/{name}" for name in names for directory in ("lib", "share")]
        return [*self.system, *own, *(path for path in self.programs if path.startswith("/"))]


class Manifest(Strict):
    title: str
    environment: Packages = Packages()
    tools: Packages = Packages()
    stages: list[Literal["prepare", "check", "build", "simulate"]] = []
    warm: bool = False
    uses: list[str] = []
    installation: Installation | None = None
    source: AdapterSourceRules = AdapterSourceRules()
