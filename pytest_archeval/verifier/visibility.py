"""All that an agent can see of a challenge. What is not listed here is in no workspace."""

from functools import cached_property
from pathlib import Path, PurePosixPath

from ..sandbox.backend import Spec
from ..sandbox.trees import Listing, cached_copy, list_files, select
from ..schema.card import Card
from ..schema.errors import BadInput
from ..schema.manifest import AdapterSourceRules
from ..schema.setting import Rules
from .simulator import Simulator

SOURCE_MOUNT = "/opt/source"
_NEVER_SOURCE = ["workloads", "holdout", "starter", "evidence", "evaluate.sh", "challenge.yaml"]


class Visibility:
    def __init__(self, card: Card, challenge_tree: Path, simulator: Simulator) -> None:
        self._card = card
        self._tree = challenge_tree
        self._simulator = simulator
        adapter = simulator.adapter.manifest.source
        overrides = card.source.model_dump(exclude_unset=True) | {"hide": adapter.hide + card.source.hide}
        if card.tools:
            # The source of a metered program may be all that is needed to run it for free.
            overrides = {"include": [], "usage": ""} | overrides
        self.policy: AdapterSourceRules = adapter.model_copy(update=overrides)

    @cached_property
    def files(self) -> Listing:
        """The workspace at the start, in every setting."""
        evidence = list_files(self._tree / "evidence", "evidence/")
        return {**self._simulator.template, **evidence, **list_files(self._tree / "starter")}

    @cached_property
    def source(self) -> Listing:
        """The simulator's files at L2."""
        own = _NEVER_SOURCE if self.policy.path == "/challenge" else []
        return select(self._source_root, self.policy.include, [*self.policy.hide, *own])

    @property
    def everything(self) -> Listing:
        """What any setting shows, by its path in the workspace."""
        return {**self.files, **{f"simulator/{name}": path for name, path in self.source.items()}}

    @property
    def scored_inputs(self) -> Listing:
        """What no setting may show."""
        return list_files(self._tree / "workloads", "workloads/") | list_files(self._tree / "holdout", "holdout/")

    @cached_property
    def _selected(self) -> Listing:
        return {
            name: path for name, path in select(self._source_root, self.policy.browse).items() if name in self.source
        }

    def browsable(self, rules: Rules) -> Listing | None:
        if not rules.browse:
            return None
        return self.source if rules.simulator else self._selected

    def workspace(self, rules: Rules) -> Spec:
        limits = self._card.limits
        if not rules.simulator:
            return Spec(self._simulator.common, False, limits.memory_mb, limits.disk_mb)
        metered = bool(self._card.tools)
        mounts = {**(self._simulator.common if metered else self._simulator.runnable), SOURCE_MOUNT: self._source_tree}
        return Spec(mounts, self._simulator.system and not metered, limits.memory_mb, limits.disk_mb + self._source_mb)

    @cached_property
    def _source_tree(self) -> Path:
        return cached_copy("source", self.source)

    @cached_property
    def _source_mb(self) -> int:
        return sum(path.stat().st_size + 4096 for path in self.source.values()) >> 20

    @cached_property
    def _source_root(self) -> Path:
        inside = PurePosixPath(self.policy.path)
        for mount, tree in {"/challenge": self._tree, **self._simulator.evaluating}.items():
            if inside.is_relative_to(mount):
                return tree / inside.relative_to(mount)
        raise BadInput(f"adapter {self._simulator.adapter.name}: source.path: nothing is mounted at {inside}")
