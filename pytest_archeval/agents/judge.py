"""The rubric's judge is a model on the host."""

from ..schema.errors import ProviderError
from .llm import Unanswerable, complete


def ask(model: str, instructions: str, material: str) -> str:
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": material}]
    try:
        return complete(model, messages).message.text
    except Unanswerable as refusal:
        raise ProviderError(str(refusal)) from None
