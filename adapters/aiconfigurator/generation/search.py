"""Finds good deployments: which stages share a pool, how each is laid out, and how many GPUs each pool gets."""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import product
from statistics import geometric_mean
from typing import NamedTuple

from adapters.aiconfigurator.simulator.serving.cluster import NODE_GPUS, Cluster, Design, Hour, Stage
from adapters.aiconfigurator.simulator.serving.steps import MODES, Instance, Unworkable, built, memory_gib

WIDTHS = [1, 2, 4, 8]
BATCHES = {"prefill": [1, 2, 4, 8, 16], "decode": [8, 16, 24, 32, 48, 64, 96, 128, 192, 256]}
POOLS = "abcdef"

Stages = tuple[Stage, ...]
Group = frozenset[tuple[str, str]]
"""The services and phases of a pool's stages."""


class Pool(NamedTuple):
    stages: Stages
    gpus: int


def has_experts(gpu: str, model: str) -> bool:
    return bool(getattr(built(Instance(gpu, model, tp=2)), "_num_experts", 0))


@cache
def layouts(gpu: str, model: str, memory: float) -> list[Instance]:
    """All whose weights fit in this memory."""
    splits = WIDTHS if has_experts(gpu, model) else [1]
    found = []
    for instance in (Instance(gpu, model, *layout) for layout in product(WIDTHS, splits, splits)):
        with suppress(Unworkable):
            if instance.ep <= instance.gpus <= NODE_GPUS and memory_gib(instance, "decode", 1, 1)["total"] < memory:
                found.append(instance)
    return found


class Search:
    def __init__(self, cluster: Cluster, memory: float, hours: Sequence[Hour], seed: int, tries: int) -> None:
        """`tries` is the number of changes with which each stage of a pool is tuned."""
        self.cluster, self.memory, self.hours, self.tries = cluster, memory, hours, tries
        self.draw = random.Random(seed)
        self.factors = lru_cache(200_000)(self._factors)
        self.tuned = cache(self._tuned)

    def plain(self) -> list[Pool]:
        """A pool for each service, with the best plain tensor parallelism and batch sizes for both phases together."""
        pools = []
        for name, service in self.cluster.services.items():
            plain = [each for each in self._layouts(service["model"]) if each.dp == 1 and each.ep in (1, each.tp)]
            options = [
                (Stage(name, "prefill", instance, prefill), Stage(name, "decode", instance, decode))
                for instance, prefill, decode in product(plain, BATCHES["prefill"], BATCHES["decode"])
            ]
            pools.append(max(options, key=self._merit))
        return self._allotted(pools)

    def dedicated(self) -> list[Pool]:
        """A pool for each service, with the layouts and batch sizes that are best for that service alone."""
        groups = [frozenset((name, phase) for phase in MODES) for name in self.cluster.services]
        return self._allotted([self.tuned(group) for group in groups])

    def shared(self, regroupings: int, changes: int) -> list[Pool]:
        """Anneals the groups of stages, each tuned by itself. Then polishes the best few."""
        places = {(name, phase): pool for pool, name in enumerate(self.cluster.services) for phase in MODES}
        seen: dict[tuple[Pool, ...], float] = {}
        score = 0.0
        for number in range(regroupings):
            moved = self.draw.sample(list(places), self.draw.choice([1, 1, 2, 2, 3]) if number else 0)
            tried = places | {stage: self.draw.randrange(len(POOLS)) for stage in moved}
            groups = [frozenset(s for s in tried if tried[s] == pool) for pool in sorted(set(tried.values()))]
            pools = tuple(self._allotted(sorted(map(self.tuned, groups))))
            seen[pools] = self.score(pools)
            if self._accepts(seen[pools], score, temperature=0.05 * (1 - number / regroupings)):
                places, score = tried, seen[pools]
        best = sorted(seen, key=lambda pools: -seen[pools])[:4]
        return max((self.polished(list(pools), changes // 4) for pools in best), key=self.score)

    def polished(self, pools: list[Pool], changes: int) -> list[Pool]:
        """Anneals the whole: changes one pool's stages, hands one to another pool, moves GPUs, or several of these."""
        best, score = pools, self.score(pools)
        for number in range(changes):
            tried = list(pools)
            first, second = self.draw.sample(range(len(pools)), 2)
            giving, taking = pools[first].stages, pools[second].stages
            if len(giving) > 1 and self.draw.random() < 0.1:
                stage = self.draw.choice(giving)
                giving, taking = tuple(each for each in giving if each != stage), self._changed((*taking, stage))
            if self.draw.random() < 0.9:
                giving = self._changed(giving)
            moved = self.draw.choice([0, 0, 0, 0, 0, -4, -2, 2, 4, 8])
            tried[first] = Pool(giving, pools[first].gpus - moved)
            tried[second] = Pool(taking, pools[second].gpus + moved)
            new = self.score(tried)
            if self._accepts(new, score, temperature=0.01 * (1 - number / changes)):
                pools, score = tried, new
                best = max(best, pools, key=self.score)
        return best

    def score(self, pools: Sequence[Pool]) -> float:
        """In proportion to the challenge's score. Rounded, so that no machine's last digit steers the search."""
        tightest = [min(factors) for factors in zip(*map(self.factors, pools), strict=True)]
        return round(geometric_mean(tightest), 6) if all(tightest) else 0

    def design(self, pools: Sequence[Pool]) -> Design:
        design: Design = {"pools": dict.fromkeys(POOLS, 0), **{name: {} for name in self.cluster.services}}
        for letter, pool in zip(POOLS, pools, strict=False):
            design["pools"][letter] = pool.gpus
            for name, phase, (gpu, model, tp, dp, ep), batch in pool.stages:
                layout = {"tp": tp, "dp": dp, "ep": ep} if has_experts(gpu, model) else {"tp": tp}
                design[name][phase] = {"pool": letter, **layout, "batch": batch}
        return design | {name: {phase: design[name][phase] for phase in MODES} for name in self.cluster.services}

    def _accepts(self, new: float, old: float, temperature: float) -> bool:
        return bool(new >= old * (1 - self.draw.random()) ** temperature)

    def _factors(self, pool: Pool) -> list[float]:
        if pool.gpus < _widest(pool.stages) or self.cluster.memory_gib(pool.stages) > self.memory:
            return [0] * len(self.hours)
        if pool.gpus != NODE_GPUS and pool.gpus % _widest(pool.stages) == 0:
            return [factor * pool.gpus / NODE_GPUS for factor in self.factors(Pool(pool.stages, NODE_GPUS))]
        return [self.cluster.factor(pool.stages, pool.gpus, hour) for hour in self.hours]

    def _allotted(self, groups: Sequence[Stages]) -> list[Pool]:
        """Hands out GPUs, in whole instances, to the pool that is tightest on average."""
        pools = [Pool(stages, _widest(stages)) for stages in groups]
        while True:
            left = self.cluster.gpus - sum(pool.gpus for pool in pools)
            growing = [place for place, pool in enumerate(pools) if _widest(pool.stages) <= left]
            if not growing:
                return pools
            place = min(growing, key=lambda place: self._merit(pools[place].stages) * pools[place].gpus)
            stages, gpus = pools[place]
            pools[place] = Pool(stages, gpus + _widest(stages))

    def _tuned(self, group: Group) -> Stages:
        """Begins with the widest layouts and the smallest batches, which need the least memory."""
        stages = tuple(
            Stage(name, phase, self._layouts(self.cluster.services[name]["model"])[-1], BATCHES[phase][0])
            for name, phase in sorted(group)
        )
        for _ in range(self.tries * len(stages) if self._merit(stages) else 0):
            stages = max(stages, self._changed(stages), key=self._merit)
        return stages

    def _merit(self, stages: Stages) -> float:
        return self.score([Pool(stages, NODE_GPUS)])

    def _changed(self, stages: Stages) -> Stages:
        """With another layout or batch size for one or two stages, and then batches that fit."""
        changed = list(stages)
        for _ in range(self.draw.choice([1, 1, 2])):
            place = self.draw.randrange(len(changed))
            stage = changed[place]
            if self.draw.random() < 0.4:
                changed[place] = stage._replace(batch=self.draw.choice(BATCHES[stage.phase]))
                continue
            instance = self.draw.choice(self._layouts(stage.instance.model))
            # A service's two stages share their weights only if both change.
            both = self.draw.random() < 0.7
            for other, each in enumerate(changed):
                if other == place or (both and each.service == stage.service):
                    changed[other] = _laid_out(each, instance)
        return next((each for each in self._shrinking(changed) if self.cluster.memory_gib(each) <= self.memory), stages)

    def _shrinking(self, stages: list[Stage]) -> Iterator[Stages]:
        for _ in range(4):
            yield tuple(stages)
            place = self.draw.randrange(len(stages))
            sizes = BATCHES[stages[place].phase]
            stages[place] = stages[place]._replace(batch=sizes[max(0, sizes.index(stages[place].batch) - 1)])

    def _layouts(self, model: str) -> list[Instance]:
        return layouts(self.cluster.gpu, model, self.memory)


def _widest(stages: Stages) -> int:
    """Pools come in pairs of GPUs."""
    return max(2, *(stage.instance.gpus for stage in stages))


def _laid_out(stage: Stage, instance: Instance) -> Stage:
    """A decode stage keeps about as many requests for each GPU."""
    wanted = stage.batch * instance.tp / stage.instance.tp if stage.phase == "decode" else stage.batch
    batch = min(BATCHES[stage.phase], key=lambda size: abs(math.log(size / wanted)))
    return stage._replace(instance=instance, batch=batch)
