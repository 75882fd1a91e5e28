"""The cost of a call, by litellm's price list."""

import re
from dataclasses import dataclass
from functools import cache

from ..sandbox.cache import log
from ..schema.events import Message, Usage
from .litellm_library import model_facts

_TIER = re.compile(r"input_cost_per_token(?P<suffix>_above_(?P<thousands>\d+)k_tokens)")


@dataclass(frozen=True)
class Tokens:
    input: int = 0
    """Including those that were read from the cache or written to it."""
    output: int = 0
    cached: int = 0
    written: int = 0
    written_for_an_hour: int = 0
    """Among the written ones."""


def is_priced(model: str) -> bool:
    """Whether a limit on cost can be kept for PROVIDER/MODEL."""
    return bool(model_facts(model).get("input_cost_per_token"))


def bill(model: str, tokens: Tokens, steps: int = 1) -> Usage:
    cost = _cost(model_facts(model), tokens) if is_priced(model) else None
    return Usage(
        steps=steps, input_tokens=tokens.input, cached_tokens=tokens.cached, output_tokens=tokens.output, cost=cost
    )


def with_price(message: Message) -> Message:
    """A message that an agent reports, with the cost that its model and its tokens imply unless it states one."""
    usage = message.usage
    if not usage or usage.cost is not None:
        return message
    if not usage.tokens:
        if usage.steps:
            warn_once("a call of a model was reported without its tokens: only the limits on steps and time hold")
        return message
    if not is_priced(message.model):
        warn_unpriced(message.model)
    tokens = Tokens(usage.input_tokens, usage.output_tokens, usage.cached_tokens)
    return message.model_copy(update={"usage": bill(message.model, tokens, usage.steps)})


def warn_unpriced(model: str) -> None:
    name = model or "a model that is reported without its name"
    warn_once(f"the price of {name} is unknown: only the limits on steps, tokens and time hold")


@cache
def warn_once(text: str) -> None:
    log.warning("%s", text)


def _tier_suffix(prices: dict[str, float], input_tokens: int) -> str:
    """A long prompt pays higher prices for all its tokens. Their names end in words such as `_above_200k_tokens`."""
    suffixes = {1000 * int(tier["thousands"]): tier["suffix"] for tier in map(_TIER.fullmatch, prices) if tier}
    passed = [threshold for threshold in suffixes if input_tokens > threshold]
    return suffixes[max(passed)] if passed else ""


def _cost(prices: dict[str, float], tokens: Tokens) -> float:
    suffix = _tier_suffix(prices, tokens.input)
    counts = {
        "input_cost_per_token": tokens.input - tokens.cached - tokens.written,
        "output_cost_per_token": tokens.output,
        "cache_read_input_token_cost": tokens.cached,
        "cache_creation_input_token_cost": tokens.written - tokens.written_for_an_hour,
        "cache_creation_input_token_cost_above_1hr": tokens.written_for_an_hour,
    }
    plain = prices["input_cost_per_token" + suffix]
    return sum(count * prices.get(name + suffix, prices.get(name, plain)) for name, count in counts.items())
