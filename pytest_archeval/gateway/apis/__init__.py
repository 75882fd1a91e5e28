"""What we know of each provider's API: what a request may hold, how to write one, and how to read a reply."""

from .anthropic import Messages
from .base import Answer, Api, Call, Question
from .gemini import GenerateContent
from .openai import ChatCompletions, Responses

__all__ = ["APIS", "CHAT", "RESPONSES", "Answer", "Api", "Call", "Question"]

CHAT, RESPONSES = ChatCompletions(), Responses()
APIS: list[Api] = [CHAT, RESPONSES, Messages(), GenerateContent()]
