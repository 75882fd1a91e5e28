"""The manifest of an adapter: `adapter.yaml`."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, StringConstraints

from .documents import Strict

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
    """A regular expression that recognises a command that runs the simulator."""
    builds: Pattern = ""
    """A regular expression that recognises a command that builds it."""


class AdapterSourceRules(SourceRules):
    path: str = "/challenge"
    """The directory, as the verifier's sandbox sees it, in which the globs apply."""


class Installation(Strict):
    """A simulator that the user brings: a directory, or programs of the system."""

    include: list[Glob] = []
    requires: list[Glob] = []
    programs: list[str] = []
    remedy: str = ""
    url: str = ""
    revisions: list[str] = []


class Manifest(Strict):
    title: str
    environment: Packages = Packages()
    tools: Packages = Packages()
    stages: list[Literal["prepare", "check", "build", "simulate"]] = []
    warm: bool = False
    uses: list[str] = []
    installation: Installation | None = None
    source: AdapterSourceRules = AdapterSourceRules()
