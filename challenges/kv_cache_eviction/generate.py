"""Writes an instance with other applications, another load, another cache and another budget.

`python generate.py OUT --seed=0` writes the workloads, the hold-out and the evidence that are shipped.
"""

import argparse
import json
import math
import re
from itertools import islice
from pathlib import Path
from random import Random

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


class Instance:
    def __init__(self, seed: int, quick: bool) -> None:
        self.random, self.quick = Random(seed), quick
        self.settings, self.load, self.spare_bytes = SHIPPED, 1.0, 0
        if seed:
            self.settings = SHIPPED._replace(cache_blocks=self.random.randrange(2048, 6145, 256))
            self.load = self.settings.cache_blocks / SHIPPED.cache_blocks * self.random.uniform(0.8, 1.6)
            self.spare_bytes = self.random.randrange(0, 2049, 256)
        if quick:
            self.settings = self.settings._replace(warmup_requests=1000, requests=1000)

    def draw(self, mix: Mix) -> tuple[str, list[Request]]:
        """A recipe, and its requests."""
        seed, applications = self.random.getrandbits(48), [(kind, round(load * self.load, 3)) for kind, load in mix]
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

    def write(self, out: Path) -> None:
        for name in ("workloads", "holdout", "evidence", "candidates/more_sessions"):
            (out / name).mkdir(parents=True)
        traces = {}
        for name, mix in islice(SAMPLES.items(), 1 if self.quick else None):
            traces[name] = self.draw(mix)[1]
            write(out / f"evidence/{name}.jsonl.xz", traces[name])
        for name, mix in islice(MIXES.items(), 2 if self.quick else None):
            recipe, traces[name] = self.draw(mix)
            (out / f"workloads/{name}.json").write_text(recipe)
            (out / f"holdout/{name}.json").write_text(self.twin(mix, traces[name]))
        (out / "evidence/workloads.md").write_text(summary(traces.items(), self.settings))

        reference = Path("reference/eviction.cc").read_text()
        sets = 48 + self.spare_bytes // BYTES_OF_A_SET
        larger = re.sub(r"SESSION_SETS = \d+", f"SESSION_SETS = {sets}", reference)
        (out / "candidates/more_sessions/eviction.cc").write_text(larger)
        budget = {
            "metric": "state_bytes",
            "max": self.settings.cache_blocks + 4096 + self.spare_bytes,
            "description": "all static storage, constant tables included, and code beyond 8 KiB",
        }
        (out / "card.json").write_text(json.dumps({"constraints": [budget], "parameters": self.settings._asdict()}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    Instance(options.seed, options.quick).write(options.out)
