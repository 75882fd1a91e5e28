"""One call of any model, made on the host."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..gateway.apis import Question
from ..gateway.client import Client, Reply, ask_through_litellm
from ..gateway.failures import Unanswerable
from ..gateway.model import OPTIONS, Model
from ..trial.trial import Trial

__all__ = ["Reply", "Unanswerable", "check_model", "complete"]

_OPTIONS = tuple(name for name in OPTIONS if name != "system")
"""The caller writes the messages."""


def check_model(model: str | None) -> None:
    """Raises BadInput with the remedy unless the model can be called with its options. It calls nothing."""
    Model.parse(model or "", _OPTIONS).check()


def complete(model: str, messages: Sequence[Mapping[str, Any]], trial: Trial | None = None, **options: Any) -> Reply:
    """Ask the model, with retries. `options` go to `litellm.completion`. Raises ProviderError or Unanswerable.

    With a trial, the call is held to its budget (TrialOver), charged to it and recorded.
    """
    chosen = Model.parse(model, _OPTIONS)
    account = trial.account if trial else None
    if options or not all(map(_is_plain_text, messages)):
        return ask_through_litellm(chosen, {"messages": list(messages), **options}, account)
    with Client(chosen, account) as client:
        return client.ask(Question(messages))


def _is_plain_text(message: Mapping[str, Any]) -> bool:
    if not (isinstance(message, dict) and message.keys() == {"role", "content"}):
        return False
    return message["role"] in ("system", "user", "assistant") and isinstance(message["content"], str)
