"""A user's project: where its challenges and adapters are. pytest, the command and the library see the same one."""

import importlib
import runpy
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Self

from ..schema.challenge import CARD, MANIFEST, SHIPPED, SUITE, Adapters, Challenge
from ..schema.documents import read_text, rename_hint, suggest
from ..schema.errors import BadInput
from ..verifier.pool import VerifierPool
from . import ini
from .options import Options

SHIPPED_CHALLENGES = SUITE / "challenges"
SHIPPED_SUITES = ("core", "ai_systems", "paper", "rtl")
_HOOK = "pytest_archeval_adapters"


class Project:
    def __init__(self, root: Path, settings: Mapping[str, Any], hook_adapters: Iterable[str | Path]) -> None:
        """`settings` are those of the ini file, and `hook_adapters` the directories of adapters that plugins name."""
        self.root = root
        self._settings = settings
        self._adapter_roots = [root / "adapters", *map(Path, hook_adapters)]
        self.adapters = Adapters(self._adapter_roots)
        self._challenges: dict[Path, Challenge] = {}

    @classmethod
    def find(cls, start: Path | None = None) -> Self:
        """As pytest would if it were started there."""
        start = (start or Path.cwd()).absolute()
        root, section = ini.find_root(start)
        return cls(root, ini.our_settings(section), _adapters_from_hooks(root, start, section))

    def options(self, given: Mapping[str, Any], here: Path | None = None) -> Options:
        options = Options.combine(self._settings, self.root, given, here or Path.cwd())
        for name in options.sim:
            if name not in self.adapters.directories:
                fix = suggest(name, self.adapters.directories)
                raise BadInput(f"--archeval-sim: there is no simulator `{name}`: {fix}")
        return options

    def verifiers(self, options: Options) -> VerifierPool:
        pool = VerifierPool(options.sandbox, options.sim, options.image)
        pool.sandboxes.protect(self.root)
        return pool

    def default_challenges(self, suites: Collection[str] = ()) -> Path:
        """The project's own. Without any, or without any in the shipped suites that are wanted, the shipped ones."""
        own = self.root / "challenges"
        if not own.is_dir():
            return SHIPPED_CHALLENGES
        # A card that cannot be read may be the one that is wanted.
        with suppress(BadInput):
            markers = (self.load(card.parent).card.markers for card in own.rglob(CARD))
            if suites and not any(set(suites).intersection(each) for each in markers):
                return SHIPPED_CHALLENGES
        return own

    def find_challenges(self, paths: Iterable[str | Path]) -> list[Path]:
        """Each is a challenge, its card, a directory of challenges, the name of a challenge, or `shipped`."""
        found = []
        for path in map(Path, paths):
            shipped = SHIPPED_CHALLENGES / ("" if str(path) == SHIPPED else path)
            places = [path, self.root / "challenges" / path, shipped]
            cards = next(filter(None, (_cards(place.resolve()) for place in places)), None)
            if not cards:
                raise BadInput(f"{path} is no challenge: it holds no {CARD}{rename_hint(path / CARD)}")
            found += [card.parent for card in cards]
        return list(dict.fromkeys(found))

    def load(self, directory: Path) -> Challenge:
        if directory not in self._challenges:
            self._challenges[directory] = Challenge.load(directory, self.adapters_for(directory))
        return self._challenges[directory]

    def adapters_for(self, challenge: Path) -> Adapters:
        """A challenge of another project has that project's `adapters/` too."""
        beside = challenge.absolute().parent.parent / "adapters"
        foreign = beside.is_dir() and beside not in (*self._adapter_roots, SUITE / "adapters")
        return Adapters([beside, *self._adapter_roots]) if foreign else self.adapters


def require_distinct_names(directories: Iterable[Path]) -> None:
    named: dict[str, Path] = {}
    for directory in directories:
        other = named.setdefault(directory.name, directory)
        if other != directory:
            raise BadInput(f"{other} and {directory} are both named {directory.name}: rename one")


def _cards(place: Path) -> list[Path]:
    if place.is_file():
        return [place]
    cards = [*place.glob(CARD)] or sorted(place.rglob(CARD))
    # An adapter's template is a challenge only if it is named alone.
    return cards if len(cards) == 1 else [card for card in cards if not (card.parents[1] / MANIFEST).exists()]


def _adapters_from_hooks(root: Path, start: Path, section: Mapping[str, Any]) -> list[Path]:
    """From the `conftest.py` files and the plugins that pytest has loaded by the time it is configured."""
    plugins = []
    for conftest in _initial_conftests(root, start, section):
        text = read_text(conftest)
        # The others need not be run, and may import much.
        if _HOOK in text or "pytest_plugins" in text:
            with _importable(conftest.parent, *(root / path for path in ini.words(section, "pythonpath"))):
                plugins += _plugins_of(conftest)
    plugins += [vars(point.load()) for point in entry_points(group="pytest11") if _depends_on_us(point.dist)]
    return [Path(directory) for plugin in plugins if _HOOK in plugin for directory in plugin[_HOOK]()]


def _initial_conftests(root: Path, start: Path, section: Mapping[str, Any]) -> list[Path]:
    """pytest looks in each test path, in its directories `test*`, and above it. `testpaths` holds only in the root."""
    globs = ini.words(section, "testpaths") if start == root else []
    test_paths = [path for glob in globs for path in root.glob(glob)] or [start]
    places = [place for path in test_paths for place in (*path.glob("test*"), path, *path.parents)]
    conftests = [place / "conftest.py" for place in dict.fromkeys(places) if place.is_relative_to(root)]
    return [conftest for conftest in conftests if conftest.is_file()]


def _plugins_of(conftest: Path) -> list[Mapping[str, Any]]:
    try:
        names = runpy.run_path(str(conftest), run_name="conftest")
        return [names, *(vars(importlib.import_module(name)) for name in ini.words(names, "pytest_plugins"))]
    except Exception as error:  # noqa: BLE001 - the user's code can raise anything
        raise BadInput(f"{conftest} cannot be imported: {type(error).__name__}: {error}") from None


@contextmanager
def _importable(*directories: Path) -> Iterator[None]:
    sys.path[:0] = map(str, directories)
    try:
        yield
    finally:
        for directory in directories:
            sys.path.remove(str(directory))


def _depends_on_us(distribution: object) -> bool:
    requirements = getattr(distribution, "requires", None) or ()
    return any(name.replace("_", "-").lower().startswith("pytest-archeval") for name in requirements)
