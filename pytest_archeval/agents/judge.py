"""The rubric's judge is a model on the host."""

from ..schema.errors import ProviderError, RunStopped
from ..trial.run_control import RunControl
from .llm import Unanswerable, complete


def ask(model: str, instructions: str, material: str, control: RunControl) -> str:
    """The call counts towards the run's cost. Raises Fault."""
    if control.exhausted:
        raise RunStopped(control.exhausted)
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": material}]
    try:
        reply = complete(model, messages).message
    except Unanswerable as refusal:
        raise ProviderError(str(refusal)) from None
    if reply.usage and reply.usage.cost:
        control.charge(reply.usage.cost)
    return reply.text
