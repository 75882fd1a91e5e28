"""What the model proxy knows of each provider's API: what a request may hold, and how to read a reply."""

from .anthropic import Messages
from .base import Answer, Api, Call
from .gemini import GenerateContent
from .openai import ChatCompletions, Responses

__all__ = ["APIS", "Answer", "Api", "Call"]

APIS: list[Api] = [ChatCompletions(), Responses(), Messages(), GenerateContent()]
