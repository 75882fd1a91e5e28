"""What the subcommands share: adapters, challenges and verifiers, found as pytest would find them."""

import logging
from argparse import Namespace
from collections.abc import Iterable
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from ..sandbox.cache import log
from ..schema.challenge import CARD, MANIFEST, SHIPPED, SUITE, Adapters, default_challenges
from ..schema.errors import BadInput
from ..verifier.installation import parse_locations
from ..verifier.pool import VerifierPool

_ROOT_MARKS = ("challenges", "pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py")


def project_root() -> Path:
    here = Path.cwd()
    return next((path for path in (here, *here.parents) if any((path / name).exists() for name in _ROOT_MARKS)), here)


@cache
def adapters(project: Path) -> Adapters:
    """The project's own, those of installed plugins, and the shipped ones."""
    plugins = [point.load() for point in entry_points(group="pytest11") if _may_add_adapters(point.dist)]
    hooks = [plugin.pytest_archeval_adapters for plugin in plugins if hasattr(plugin, "pytest_archeval_adapters")]
    return Adapters(
        [project / "adapters", project_root() / "adapters", *(Path(root) for hook in hooks for root in hook())]
    )


def _may_add_adapters(distribution: object) -> bool:
    requirements = getattr(distribution, "requires", None) or ()
    return any(name.replace("_", "-").lower().startswith("pytest-archeval") for name in requirements)


def challenge_directories(paths: Iterable[Path]) -> list[Path]:
    """Each path is a challenge, its card, a directory of challenges, or the name of a challenge."""
    found = []
    for path in paths:
        shipped = SUITE / "challenges" / ("" if str(path) == SHIPPED else path)
        places = [path, default_challenges(project_root()) / path, shipped]
        place = next((place for place in places if place.exists()), path).resolve()
        cards = [place] if place.is_file() else [*place.glob(CARD)] or sorted(place.rglob(CARD))
        if len(cards) > 1:
            cards = [card for card in cards if not (card.parents[1] / MANIFEST).exists()]
        if not cards:
            raise BadInput(f"{path} is no challenge: it holds no {CARD}")
        found += [card.parent for card in cards]
    return list(dict.fromkeys(found))


def verifier_pool(arguments: Namespace) -> VerifierPool:
    logging.basicConfig(format="archeval: %(message)s")
    log.setLevel(logging.INFO)
    try:
        return VerifierPool(arguments.sandbox, parse_locations(arguments.sim), arguments.image)
    except ValueError as error:
        raise BadInput(f"--sim: {error}") from None
