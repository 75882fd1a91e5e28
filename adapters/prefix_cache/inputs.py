"""A card's parameters, and its workloads: each is a trace, or a JSON recipe for one."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from pytest_archeval.guest.kit import BadChallenge

from .simulator.traces import Request, read
from .traffic import KINDS, traffic
from .workspace.eviction.compile import DEFAULT_BLOCKS

MOST_REQUESTS = 200_000
"""Of a recipe."""


class Settings(NamedTuple):
    cache_blocks: int = DEFAULT_BLOCKS
    warmup_requests: int = 0
    requests: int | None = None

    @classmethod
    def of(cls, parameters: Mapping[str, Any]) -> Self:
        for name, value in parameters.items():
            if name not in cls._fields:
                raise BadChallenge(f"parameters: `{name}` is not one of {', '.join(cls._fields)}")
            least = 0 if name == "warmup_requests" else 1
            if type(value) is not int or not least <= value <= 10_000_000:
                raise BadChallenge(f"parameters: `{name}` must be a whole number from {least} to 10,000,000")
        return cls(**parameters)


def requests_of(workload: Path, settings: Settings) -> Iterator[Request]:
    """A recipe's traffic has no end."""
    if workload.suffix.lower() != ".json":
        return read(workload)
    if settings.requests is None or settings.warmup_requests + settings.requests > MOST_REQUESTS:
        raise BadChallenge(f"{workload.name} needs the parameter `requests`: with the warm-up, up to {MOST_REQUESTS:,}")
    try:
        recipe = json.loads(workload.read_bytes())
        seed, applications = recipe["seed"], [(kind, load) for kind, load in recipe["applications"]]
        known = all(kind in KINDS and 0.001 <= load <= 1000 for kind, load in applications)
        if type(seed) is int and applications and known:
            return traffic(seed, applications)
    except (OSError, ValueError, KeyError, TypeError):
        pass
    example = '{"seed": 1, "applications": [["chat", 0.5], ["agent", 0.5]]}'
    raise BadChallenge(
        f"{workload.name} is not a recipe such as {example}, with kinds among {', '.join(KINDS)} and loads from 0.001 "
        "to 1000. The name of a trace ends in .jsonl"
    )
