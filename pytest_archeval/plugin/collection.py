"""Collect challenges, and nothing else, as parametrized items."""

from collections.abc import Generator, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from ..reporters.text import plain
from ..schema.challenge import CARD, MANIFEST, SHIPPED, SUITE, Challenge, default_challenges
from ..schema.errors import BadInput
from ..schema.result import Result
from .lineup import make_visible, require_known
from .shards import share
from .state import CHALLENGE, STATE, State

SUITES = ("core", "paper", "rtl")


def choose_paths(config: pytest.Config) -> None:
    """Without paths, the project's challenges or else the shipped ones. An id of a shipped item also selects it."""
    if config.args_source is not pytest.Config.ArgsSource.ARGS:
        config.args = [str(default_challenges(config.rootpath))]
    for index, argument in enumerate(config.args):
        path = argument.partition("::")[0]
        if (config.invocation_params.dir / path).exists():
            continue
        if path == SHIPPED:
            config.args[index] = str(SUITE / "challenges")
        elif path.startswith("challenges") and (SUITE / path).exists():
            config.args[index] = f"{SUITE}/{argument}"


def score(trial_result: Result) -> None:
    """The body of every item. The trial itself runs in a fixture, so that our faults are errors and not failures."""
    if not trial_result.outcome.valid:
        cause = f"{trial_result.outcome}: {trial_result.detail}\n{trial_result.agent_error or ''}"
        pytest.fail(plain(cause.strip()), pytrace=False)


class ChallengeFile(pytest.Module):
    """A card stands where a test module would, with one test function that is named after the challenge."""

    def _getobj(self) -> ModuleType:
        module = ModuleType("challenge")
        entries = self.config.stash[STATE].entries

        @pytest.mark.parametrize("entry", entries.values(), ids=entries.keys())
        def trial(entry: object, trial_result: Result) -> None:
            score(trial_result)

        setattr(module, self.path.parent.name, trial)
        return module

    def collect(self) -> Iterable[pytest.Item]:
        state, name = self.config.stash[STATE], self.path.parent.name
        if self.path.name != CARD:
            raise self.CollectError(f"{self.path}: rename it to {CARD}")
        try:
            challenge = self.stash[CHALLENGE] = Challenge.load(self.path.parent, state.adapters)
        except BadInput as error:
            raise self.CollectError(str(error)) from None
        for marker in challenge.card.markers:
            declare_marker(self.config, marker)
            self.add_marker(marker)
        return list(self._genfunctions(name, getattr(self.obj, name)))


def declare_marker(config: pytest.Config, name: str) -> None:
    if (line := f"{name}: challenges of this suite, domain or adapter") not in config.getini("markers"):
        config.addinivalue_line("markers", line)


class Collection:
    def __init__(self, state: State) -> None:
        self._state = state

    def pytest_configure(self, config: pytest.Config) -> None:
        for name in (*SUITES, *self._state.adapters.directories):
            declare_marker(config, name)

    def pytest_report_header(self, config: pytest.Config) -> str | None:
        if config.args == [str(own := config.rootpath / "challenges")] and own != SUITE / "challenges":
            return f"archeval: the project's own challenges; for the shipped suite, give the path `{SHIPPED}`"
        return None

    def pytest_ignore_collect(self, collection_path: Path, config: pytest.Config) -> bool | None:
        if not collection_path.is_dir():
            return None if _is_card(collection_path) else True
        parent = collection_path.parent
        if any((parent / name).is_file() for name in (CARD, MANIFEST, "run.json")):
            return True
        # A challenge may be named `build`.
        passed_over = collection_path.name in config.getini("norecursedirs") and (collection_path / CARD).is_file()
        return False if passed_over else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collect_directory(self, path: Path, parent: pytest.Collector) -> pytest.Dir:
        return pytest.Dir.from_parent(parent, path=path)

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> Generator[None, Any, list[ChallengeFile]]:
        yield
        if not _is_card(file_path):
            return []
        root = parent.config.rootpath
        own = file_path.is_relative_to(root) and not file_path.is_relative_to(SUITE / "challenges")
        nodeid = file_path.relative_to(root).as_posix() if own else f"challenges/{file_path.parent.name}/{CARD}"
        return [ChallengeFile.from_parent(parent, path=file_path, nodeid=nodeid)]

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        require_known(config, self._state.choices.agent)
        make_visible(config, self._state.choices.agent, items)
        directories: dict[str, Path] = {}
        for directory in dict.fromkeys(item.path.parent for item in items):
            if (other := directories.setdefault(directory.name, directory)) != directory:
                raise pytest.UsageError(f"{other} and {directory} are both named {directory.name}: rename one")
        if shard := self._state.choices.shard:
            mine = share(items, shard)
            config.hook.pytest_deselected(items=[item for item in items if item.nodeid not in mine])
            items[:] = [item for item in items if item.nodeid in mine]


def _is_card(path: Path) -> bool:
    return path.name.lower() in (CARD, "challenge.yml")
