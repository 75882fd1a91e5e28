"""The cost of a call by litellm's price list, which is read as a file because litellm takes seconds to import."""

import json
import re
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from ..sandbox.cache import log
from ..schema.events import Usage

_TIER = re.compile(r"input_cost_per_token(_above_(\d+)k_tokens)")


@dataclass(frozen=True)
class Tokens:
    input: int = 0
    """Including those that were read from the cache or written to it."""
    output: int = 0
    cached: int = 0
    written: int = 0
    written_for_an_hour: int = 0
    """Among the written ones."""


def bill(model: str, tokens: Tokens, steps: int = 1) -> Usage:
    """`model` is PROVIDER/MODEL. A long prompt pays its tier's prices for all tokens."""
    cost = None
    if prices := _prices(model):
        tiers = [(1000 * int(tier[2]), tier[1]) for name in prices if (tier := _TIER.fullmatch(name))]
        suffix = max((tier for tier in tiers if tokens.input > tier[0]), default=(0, ""))[1]
        counts = {
            "input_cost_per_token": tokens.input - tokens.cached - tokens.written,
            "output_cost_per_token": tokens.output,
            "cache_read_input_token_cost": tokens.cached,
            "cache_creation_input_token_cost": tokens.written - tokens.written_for_an_hour,
            "cache_creation_input_token_cost_above_1hr": tokens.written_for_an_hour,
        }
        plain = prices["input_cost_per_token" + suffix]
        cost = sum(count * prices.get(name + suffix, prices.get(name, plain)) for name, count in counts.items())
    else:
        warn_unpriced(model)
    return Usage(
        steps=steps, input_tokens=tokens.input, cached_tokens=tokens.cached, output_tokens=tokens.output, cost=cost
    )


@cache
def warn_unpriced(model: str) -> None:
    log.warning("the price of %s is unknown: only the limits on steps, tokens and time hold", model)


@cache
def _prices(model: str) -> dict[str, float] | None:
    package = find_spec("litellm")
    assert package and package.origin
    table = json.loads(Path(package.origin).with_name("model_prices_and_context_window_backup.json").read_bytes())
    entry: dict[str, float] = table.get(model) or table.get(model.partition("/")[2], {})
    return entry if entry.get("input_cost_per_token") else None
