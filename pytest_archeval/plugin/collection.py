"""Collect challenges, and nothing else, as items."""

import re
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from ..engine.planning import shard_trials, trial_keys
from ..engine.project import SHIPPED_CHALLENGES, SHIPPED_SUITES, Project, require_distinct_names
from ..reporters.text import plain
from ..schema.challenge import CARD, MANIFEST, SHIPPED, SUITE
from ..schema.errors import BadInput
from ..schema.result import Result, TrialKey
from .agent_fixtures import make_visible, require_runnable
from .context import CHALLENGE, CONTEXT, KEY, Context


def choose_paths(config: pytest.Config, project: Project) -> None:
    """Without paths, the project's default challenges. An id of a shipped item also selects it."""
    if config.args_source is not pytest.Config.ArgsSource.ARGS:
        without_negations = re.sub(r"\bnot\s*(\w+|\([^()]*\))", "", config.option.markexpr)
        wanted = re.findall(r"\w+", without_negations)
        config.args = [str(project.default_challenges(set(SHIPPED_SUITES).intersection(wanted)))]
    for index, argument in enumerate(config.args):
        path = argument.partition("::")[0]
        if (config.invocation_params.dir / path).exists():
            continue
        if path == SHIPPED:
            config.args[index] = str(SHIPPED_CHALLENGES)
        elif path.startswith("challenges") and (SUITE / path).exists():
            config.args[index] = f"{SUITE}/{argument}"


def _test_function(keys: Sequence[TrialKey]) -> object:
    @pytest.mark.parametrize("archeval_key", keys, ids=_parameter_id)
    def trial(archeval_key: TrialKey, archeval_result: Result) -> None:
        """The trial itself runs in a fixture, so that our faults are errors and not failures."""
        result = archeval_result
        if not result.outcome.valid:
            cause = f"{result.outcome}: {result.detail}\n{result.agent_error or ''}"
            pytest.fail(plain(cause.strip()), pytrace=False)

    # So that pytest takes it under the challenge's name.
    trial.__test__ = True  # type: ignore[attr-defined]
    return trial


class ChallengeFile(pytest.Module):
    """A card stands where a test module would, with an item for each of its trials."""

    def collect(self) -> Iterator[pytest.Item]:
        context, name = self.config.stash[CONTEXT], self.path.parent.name
        if self.path.name != CARD:
            raise self.CollectError(f"{self.path}: rename it to {CARD}")
        try:
            challenge = context.project.load(self.path.parent)
        except BadInput as error:
            raise self.CollectError(str(error)) from None
        for marker in challenge.card.markers:
            declare_marker(self.config, marker)
            self.add_marker(marker)
        settings, repeats = context.options.setting, context.options.repeats
        keys = [key for agent, info in context.agents for key in trial_keys(challenge, agent, info, settings, repeats)]
        self.obj = ModuleType("challenge")
        function = _test_function(keys)
        setattr(self.obj, name, function)
        for item in self.ihook.pytest_pycollect_makeitem(collector=self, name=name, obj=function):
            item.stash[CHALLENGE], item.stash[KEY] = challenge, item.callspec.params["archeval_key"]
            yield item


def _parameter_id(key: TrialKey) -> str:
    """Without the characters that pytest or xdist give a meaning to in an id."""
    agent = "".join(c if " " <= c <= "~" and c not in "\\[]@" else f"%{ord(c):02x}" for c in key.agent)
    return f"{agent}-{key.setting}" + (f"-r{key.repeat}" if key.repeat > 1 else "")


def declare_marker(config: pytest.Config, name: str) -> None:
    line = f"{name}: challenges of this suite, domain or adapter"
    if line not in config.getini("markers"):
        config.addinivalue_line("markers", line)


class Collection:
    def __init__(self, context: Context) -> None:
        self._context = context

    def pytest_configure(self, config: pytest.Config) -> None:
        for name in (*SHIPPED_SUITES, *self._context.project.adapters.directories):
            declare_marker(config, name)

    def pytest_report_header(self, config: pytest.Config) -> str | None:
        own = config.rootpath / "challenges"
        if not own.is_dir() or own == SHIPPED_CHALLENGES or config.args_source is pytest.Config.ArgsSource.ARGS:
            return None
        if config.args == [str(own)]:
            return f"archeval: the project's own challenges; for the shipped suite, give the path `{SHIPPED}`"
        return "archeval: the shipped challenges, because none of the project's own is in that suite"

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
        own = file_path.is_relative_to(root) and not file_path.is_relative_to(SHIPPED_CHALLENGES)
        nodeid = file_path.relative_to(root).as_posix() if own else f"challenges/{file_path.parent.name}/{CARD}"
        return [ChallengeFile.from_parent(parent, path=file_path, nodeid=nodeid)]

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        options = self._context.options
        require_runnable(config, self._context)
        make_visible(config, options.agent, items)
        try:
            require_distinct_names(dict.fromkeys(item.path.parent for item in items))
        except BadInput as error:
            raise pytest.UsageError(str(error)) from None
        if options.shard:
            mine = shard_trials((item.stash[KEY] for item in items), options.shard)
            config.hook.pytest_deselected(items=[item for item in items if item.stash[KEY] not in mine])
            items[:] = [item for item in items if item.stash[KEY] in mine]
        self._context.keys.update({item.nodeid: item.stash[KEY] for item in items})


def _is_card(path: Path) -> bool:
    return path.name.lower() in (CARD, "challenge.yml")
