"""All that an agent can see of a challenge. What is not listed here is in no workspace."""

from pathlib import Path, PurePosixPath

from ..sandbox.backend import Spec
from ..sandbox.cache import locked_property, repair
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
            overrides = {"include": [], "usage": "", "example": "", "runs": "", "builds": ""} | overrides
        self.policy: AdapterSourceRules = adapter.model_copy(update=overrides)

    @property
    def files(self) -> Listing:
        """The workspace at the start, in every setting."""
        repair([self._tree])
        return self._files

    @locked_property
    def _files(self) -> Listing:
        evidence = list_files(self._tree / "evidence", "evidence/")
        return {**self._simulator.template, **evidence, **list_files(self._tree / "starter")}

    @locked_property
    def source(self) -> Listing:
        """The simulator's files at L2."""
        own = _NEVER_SOURCE if self.policy.path == "/challenge" else []
        repair([self._tree, *self._simulator.evaluating.values()])
        return select(self._source_root, self.policy.include, [*self.policy.hide, *own])

    @property
    def everything(self) -> Listing:
        """What any setting shows, by its path in the workspace."""
        return {**self.files, **{f"simulator/{name}": path for name, path in self.source.items()}}

    @property
    def scored_inputs(self) -> Listing:
        """What no setting may show."""
        return list_files(self._tree / "workloads", "workloads/") | list_files(self._tree / "holdout", "holdout/")

    @locked_property
    def _selected(self) -> Listing:
        return {
            name: path for name, path in select(self._source_root, self.policy.browse).items() if name in self.source
        }

    def browsable(self, rules: Rules) -> Listing | None:
        if not rules.browse:
            return None
        repair([self._tree, *self._simulator.evaluating.values()])
        return self.source if rules.simulator else self._selected

    def workspace(self, rules: Rules) -> Spec:
        runnable = rules.simulator and not self._card.tools
        mounts = self._simulator.runnable if runnable else self._simulator.common
        disk_mb = self._card.limits.disk_mb
        if rules.simulator:
            mounts = {**mounts, SOURCE_MOUNT: self._source_tree}
            disk_mb += self._source_mb
        repair(mounts.values())
        return Spec(mounts, self._simulator.system if runnable else None, self._card.limits.memory_mb, disk_mb)

    @locked_property
    def _source_tree(self) -> Path:
        return cached_copy("source", self.source)

    @locked_property
    def _source_mb(self) -> int:
        return sum(path.stat().st_size + 4096 for path in self._source_tree.rglob("*")) >> 20

    @locked_property
    def _source_root(self) -> Path:
        inside = PurePosixPath(self.policy.path)
        for mount, tree in {"/challenge": self._tree, **self._simulator.evaluating}.items():
            if inside.is_relative_to(mount):
                return tree / inside.relative_to(mount)
        raise BadInput(f"adapter {self._simulator.adapter.name}: source.path: nothing is mounted at {inside}")
