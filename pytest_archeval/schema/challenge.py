"""Challenges and adapters as directories, and where the shipped ones are."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from .card import Card
from .documents import load_yaml, suggest
from .errors import BadInput
from .manifest import Manifest

CARD = "challenge.yaml"
MANIFEST = "adapter.yaml"
GENERATOR = "generate.py"
"""In a challenge: writes fresh instances of it. It is in no fingerprint, verifier or workspace."""
GENERATION = "generation"
"""In an adapter: what generators share, and the script that writes evidence. The same holds for it."""
SHIPPED = "shipped"
"""In place of a path: the shipped suite."""

_PACKAGE = Path(__file__).parents[1]
SUITE = _PACKAGE / "suite" if (_PACKAGE / "suite").is_dir() else _PACKAGE.parent
"""Holds the shipped `challenges/`, `adapters/` and `baselines/`: inside the wheel, or the source checkout."""


@dataclass(frozen=True)
class Adapter:
    directory: Path
    manifest: Manifest
    uses: tuple["Adapter", ...]

    @property
    def name(self) -> str:
        return self.directory.name

    @property
    def family(self) -> list["Adapter"]:
        """All that it uses, each before its users, and then itself."""
        members = [member for used in self.uses for member in used.family] + [self]
        return list({member.name: member for member in members}.values())


class Adapters:
    """The adapters in some directories and in the shipped suite. The first of a name wins."""

    def __init__(self, roots: Iterable[Path] = ()) -> None:
        self.directories: Mapping[str, Path] = {
            manifest.parent.name: manifest.parent
            for root in reversed([*roots, SUITE / "adapters", SUITE / "adapters/libraries"])
            for manifest in sorted(root.glob(f"*/{MANIFEST}"))
        }
        self._loaded: dict[str, Adapter] = {}

    def load(self, name: str, users: tuple[str, ...] = ()) -> Adapter:
        if name not in self.directories:
            raise BadInput(f"there is no adapter `{name}`: {suggest(name, sorted(self.directories))}")
        if name in users:
            raise BadInput(f"{self.directories[name] / MANIFEST}: uses: it leads back to `{name}`: break the circle")
        if name not in self._loaded:
            manifest = load_yaml(self.directories[name] / MANIFEST, Manifest)
            uses = tuple(self.load(used, (*users, name)) for used in manifest.uses)
            self._loaded[name] = Adapter(self.directories[name], manifest, uses)
        return self._loaded[name]


@dataclass(frozen=True)
class Challenge:
    directory: Path
    card: Card
    adapter: Adapter

    @classmethod
    def load(cls, directory: Path, adapters: Adapters) -> "Challenge":
        card = load_yaml(directory / CARD, Card)
        try:
            challenge = cls(directory.absolute(), card, adapters.load(card.adapter))
        except BadInput as error:
            raise BadInput(f"{directory / CARD}: adapter: {error}") from None
        challenge._check_entries()
        return challenge

    @property
    def name(self) -> str:
        return self.directory.name

    @property
    def baselines(self) -> Path:
        """The `baselines/` directory beside the directory of challenges."""
        return self.directory.parent.parent / "baselines"

    @property
    def baseline(self) -> Path:
        """A card without a baseline has its reference measured in its place, or its starter if it has none."""
        if self.card.baseline is None:
            return self.directory / ("starter" if self.card.unsolved else "reference")
        shared = self.card.baseline.design
        if shared is None:
            return self.directory / "baseline"
        own = self.baselines / "designs" / shared
        return own if own.is_dir() else SUITE / "baselines" / "designs" / shared

    def inputs(self, split: str) -> list[str]:
        """The names in `workloads/`, `holdout/` or `probes/`."""
        return sorted(entry.name for entry in (self.directory / split).glob("*") if not is_litter(entry.name))

    def _check_entries(self) -> None:
        needed = [self.directory / "prompt.md", *(self.baseline / name for name in self.card.deliverables)]
        if self.adapter.name == "script":
            needed.append(self.directory / "evaluate.sh")
        for path in needed:
            if not path.is_file():
                raise BadInput(f"{self.directory / CARD}: {path} is missing: add it")
        if not self.inputs("workloads"):
            raise BadInput(f"{self.directory / CARD}: workloads/ is missing or empty: add one entry for each workload")


def is_litter(name: str) -> bool:
    """Whether an editor, Python or the operating system left this entry behind."""
    return name.startswith(".") or name.endswith("~") or name in ("__pycache__", "Thumbs.db")
