"""One call of any model that litellm knows, made on the host."""

import os
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from ..gateway.prices import warn_unpriced
from ..gateway.providers import ANTHROPIC, PROVIDERS, require_extra
from ..gateway.retries import Outage, is_passing, persist, retries
from ..schema.errors import BadInput, ProviderError
from ..schema.events import Message, Usage
from ..store.redaction import Redactor
from ..trial.trial import Trial

_importing = threading.Lock()


class Unanswerable(Exception):
    """The conversation overflows the model's context, or its content was refused. The provider is not at fault."""


@dataclass(frozen=True)
class Reply:
    message: Message
    """The text, the visible reasoning and the usage."""
    response: Any
    """litellm's ModelResponse, for tool calls."""


def check_model(model: str | None) -> None:
    """Raises BadInput with the remedy unless the model can be called. It calls nothing."""
    require_extra()
    retries()
    if not model:
        raise BadInput("name a model after the colon, as PROVIDER/MODEL")
    if provider := PROVIDERS.get(model.partition("/")[0] if "/" in model else _provider_of(model)):
        provider.check()
        return
    _provider_of(model)
    missing = load_litellm().validate_environment(model)["missing_keys"]
    # Other providers have further ways to sign in, so only a plain key is insisted on.
    if missing and all(name.endswith("_API_KEY") for name in missing):
        raise BadInput(f"{missing[0]} is not set: export your key")


def complete(model: str, messages: Sequence[Mapping[str, Any]], trial: Trial | None = None, **options: Any) -> Reply:
    """Ask the model, with retries. `options` go to `litellm.completion`. Raises ProviderError or Unanswerable.

    With a trial, the call is held to its budget (TrialOver), charged to it and recorded.
    """
    if provider := PROVIDERS.get(_provider_of(model)):
        # litellm appends the version itself for Anthropic.
        url = provider.url.removesuffix(provider.version) if provider is ANTHROPIC else provider.url
        options = {"api_key": provider.key, "api_base": url, **options}
    response = persist(lambda seconds: _call(model=model, messages=list(messages), timeout=seconds, **options), trial)
    said, counted = response.choices[0].message, response.usage
    usage = Usage(
        input_tokens=counted.prompt_tokens or 0,
        cached_tokens=getattr(counted.prompt_tokens_details, "cached_tokens", 0) or 0,
        output_tokens=counted.completion_tokens or 0,
        cost=response._hidden_params.get("response_cost") or None,
    )
    reasoning = getattr(said, "reasoning_content", None) or ""
    message = Message(text=said.content or "", reasoning=reasoning, model=model, usage=usage)
    if trial:
        if usage.cost is None:
            warn_unpriced(model)
        trial.report(message)
    return Reply(message, response)


@cache
def load_litellm() -> Any:
    """Import litellm without letting it read `.env` files or fetch anything."""
    with _importing:
        os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
        os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
        os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
        import litellm
        import litellm.cost_calculator

        litellm.suppress_debug_info = True
        return litellm


def _provider_of(model: str) -> str:
    litellm = load_litellm()
    try:
        return str(litellm.get_llm_provider(model)[1])
    except litellm.BadRequestError:
        raise BadInput(f"litellm knows no provider for `{model}`: write PROVIDER/MODEL, as in openai/gpt-5") from None


def _call(**arguments: Any) -> Any:
    litellm = load_litellm()
    try:
        response = litellm.completion(**arguments, num_retries=0, max_retries=0, drop_params=True)
    except tuple(litellm.LITELLM_EXCEPTION_TYPES) as error:
        text = Redactor().text(f"{arguments['model']}: {error}").partition("\nTraceback")[0][:1000]
        if isinstance(error, litellm.ContextWindowExceededError | litellm.ContentPolicyViolationError):
            raise Unanswerable(text) from None
        if is_passing(getattr(error, "status_code", 500)):
            raise Outage(text, getattr(error, "litellm_response_headers", None)) from None
        raise ProviderError(text) from None
    if not response.choices:
        raise Outage(f"{arguments['model']}: the reply is empty")
    return response
