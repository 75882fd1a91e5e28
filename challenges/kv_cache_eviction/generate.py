"""Writes an instance with other applications, another load, another cache and another budget.

`python generate.py OUT --seed=0` writes the workloads, the hold-out and the evidence that are shipped.
"""

import json
import math
import re
from itertools import islice
from pathlib import Path

from adapters.generation.instance import Instance

from adapters.prefix_cache.generation.bounds import belady, lru
from adapters.prefix_cache.generation.evidence import summary
from adapters.prefix_cache.inputs import Settings
from adapters.prefix_cache.simulator.traces import Request, write
from adapters.prefix_cache.traffic import traffic

Mix = list[tuple[str, float]]

EVERYTHING = [("chat", 0.25), ("agent", 0.3), ("search", 0.3), ("library", 0.25), ("monitor", 0.3), ("batch", 0.2)]
MIXES = {
    "agents": [("agent", 0.8), ("agent", 0.8)],
    "everything": EVERYTHING,
    "chat": [("chat", 1)],
    "automation": [("monitor", 0.5), ("monitor", 0.4), ("agent", 0.4), ("batch", 0.2)],
    "chat_and_batches": [("chat", 0.7), ("batch", 0.5), ("batch", 0.3)],
    "agents_and_chat": [("agent", 0.5), ("agent", 0.5), ("chat", 0.3), ("batch", 0.3)],
    "retrieval": [("search", 0.5), ("search", 0.4), ("library", 0.4), ("batch", 0.2)],
    "office": [("library", 0.4), ("monitor", 0.4), ("chat", 0.4), ("search", 0.3)],
}
SAMPLES = {
    "sample-1": EVERYTHING,
    "sample-2": [("agent", 0.6), ("agent", 0.5), ("chat", 0.3)],
    "sample-3": [("search", 0.4), ("library", 0.4), ("chat", 0.4), ("batch", 0.3)],
    "sample-4": [("monitor", 0.5), ("agent", 0.4), ("search", 0.3), ("library", 0.2)],
}
SHIPPED = Settings(cache_blocks=4096, warmup_requests=2000, requests=8000)
BYTES_OF_A_SET = 60
"""In the reference's table of sessions."""


class CacheInstance(Instance):
    def __init__(self) -> None:
        super().__init__()
        self.settings, self.load, self.spare_bytes = SHIPPED, 1.0, 0
        if not self.public:
            self.settings = SHIPPED._replace(cache_blocks=self.chance.randrange(2048, 6145, 256))
            self.load = self.settings.cache_blocks / SHIPPED.cache_blocks * self.chance.uniform(0.8, 1.6)
            self.spare_bytes = self.chance.randrange(0, 2049, 256)
        if self.quick:
            self.settings = self.settings._replace(warmup_requests=1000, requests=2000)

    def draw(self, mix: Mix) -> tuple[str, list[Request]]:
        """A recipe, and its requests."""
        seed, applications = self.chance.getrandbits(48), [(kind, round(load * self.load, 3)) for kind, load in mix]
        requests = islice(traffic(seed, applications), self.settings.warmup_requests + self.settings.requests)
        return json.dumps({"seed": seed, "applications": applications}) + "\n", list(requests)

    def room(self, requests: list[Request]) -> float:
        """The logarithm of what Belady's policy would score."""
        capacity, warmup, _ = self.settings
        return round(math.log(sum(belady(requests, capacity)[warmup:]) / sum(lru(requests, capacity)[warmup:])), 6)

    def twin(self, mix: Mix, requests: list[Request]) -> str:
        """Of five further recipes, the one that leaves about as much to gain as these requests do."""
        if self.quick:
            return self.draw(mix)[0]
        wanted = self.room(requests)
        return min((self.draw(mix) for _ in range(5)), key=lambda drawn: abs(self.room(drawn[1]) - wanted))[0]

    def write_guess(self) -> None:
        """The original's reference, with the further bytes in its table of sessions."""
        reference = Path("reference/eviction.cc").read_text()
        sets = 48 + self.spare_bytes // BYTES_OF_A_SET
        larger = re.sub(r"SESSION_SETS = \d+", f"SESSION_SETS = {sets}", reference)
        self.path("candidates/more_sessions/eviction.cc").write_text(larger)

    def write_all(self) -> None:
        traces = {}
        for name, mix in islice(SAMPLES.items(), 1 if self.quick else None):
            traces[name] = self.draw(mix)[1]
            write(self.path(f"evidence/{name}.jsonl.xz"), traces[name])
        for name, mix in ({"everything": EVERYTHING} if self.quick else MIXES).items():
            recipe, traces[name] = self.draw(mix)
            self.path(f"workloads/{name}.json").write_text(recipe)
            self.path(f"holdout/{name}.json").write_text(self.twin(mix, traces[name]))
        self.path("evidence/workloads.md").write_text(summary(traces.items(), self.settings))

        if not self.quick:
            self.write_guess()
        budget = {
            "metric": "state_bytes",
            "max": self.settings.cache_blocks + 4096 + self.spare_bytes,
            "description": "all static storage, constant tables included, and code beyond 8 KiB",
        }
        self.write("card.json", {"constraints": [budget], "parameters": self.settings._asdict()})


if __name__ == "__main__":
    CacheInstance().write_all()
