"""Have a model draft what a brief leaves out, until the challenge is sound."""

from collections.abc import Callable
from pathlib import Path

from ..agents.llm import Unanswerable, check_model, complete
from ..schema.errors import BadInput, ProviderError
from .brief import Brief

ROUNDS = 3


def complete_brief(
    brief: Brief, text: str, model: str, install: Callable[[Brief], list[str]]
) -> tuple[Brief, list[str]]:
    """The last draft, and its problems. The model's code runs only where `install` checks it: in a sandbox."""
    check_model(model)
    gaps = "\n".join(map(str, brief.gaps()))
    messages = [
        {"role": "system", "content": Path(__file__).with_name("drafting.md").read_text(encoding="utf-8")},
        {"role": "user", "content": f"{text}\n\n---\nWhat this brief lacks:\n{gaps}"},
    ]
    whole = brief
    for _ in range(ROUNDS):
        try:
            answer = complete(model, messages).message.text
        except Unanswerable as refusal:
            raise ProviderError(str(refusal)) from None
        try:
            whole = brief.completed_by(Brief.parse(answer))
            problems = install(whole)
        except BadInput as error:
            problems = [str(error)]
        if not problems:
            break
        messages += [
            {"role": "assistant", "content": answer},
            {"role": "user", "content": "\n".join(["The check failed. Send all of your sections again.", *problems])},
        ]
    return whole, problems
