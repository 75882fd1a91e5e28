"""Divide a run's items among machines."""

import re
from collections.abc import Sequence

import pytest

from ..schema.result import Shard

MAX_SHARDS = 10_000


def parse_shard(text: str) -> Shard:
    match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
    if not (match and 1 <= int(match[1]) <= int(match[2]) <= MAX_SHARDS):
        raise ValueError(
            f"`{text:.40}` is not a shard: write I/N, such as 1/4, with I from 1 to N, and N at most {MAX_SHARDS}"
        )
    return Shard(index=int(match[1]), count=int(match[2]))


def share(items: Sequence[pytest.Item], shard: Shard) -> set[str]:
    """The ids of a shard's items. They are dealt out in turn, whatever order a machine collects them in."""
    return set(sorted(item.nodeid for item in items)[shard.index - 1 :: shard.count])


def describe_selection(config: pytest.Config, repeats: int) -> str:
    """What decides the items that are dealt out, in words that do not depend on the machine."""
    option = config.option
    paths = sorted(argument.rstrip("/").rpartition("/")[2] for argument in config.args)
    filters = {"-k": option.keyword, "-m": option.markexpr, "--deselect": option.deselect, "--ignore": option.ignore}
    return " ".join([*paths, *(f"{flag} {value!r}" for flag, value in filters.items() if value), f"× {repeats}"])
