"""The prompt: the challenge's own text, followed by what the card and the setting add."""

import json
from functools import cache
from pathlib import Path

import jinja2

from ..sandbox.cache import digest
from ..schema.documents import read_text
from ..schema.result import Budget
from ..schema.setting import Setting
from ..verifier.verifier import Verifier
from .model_grading import MAX_CANDIDATES, MODEL_CPU_SECONDS
from .shell import HELP


def write_prompt(verifier: Verifier, setting: Setting, seconds: float, budget: Budget) -> str:
    return _template().render(
        task=read_text(verifier.tree / "prompt.md").strip(),
        card=verifier.card,
        parameters=json.dumps(verifier.card.parameters),
        setting=setting,
        rules=setting.rules,
        usage=verifier.visibility.policy.usage.strip(),
        has_evidence=(verifier.tree / "evidence").is_dir(),
        minutes=seconds / 60,
        tools=HELP,
        max_candidates=MAX_CANDIDATES,
        model_seconds=MODEL_CPU_SECONDS,
        caps=verifier.card.caps(budget.tier),
        budget=budget,
        has_source=bool(verifier.visibility.policy.include),
    )


def fingerprint_parts(verifier: Verifier) -> dict[str, str]:
    """The verifier's parts, and what the harness itself tells every agent."""
    return verifier.parts | {"instructions": digest(_template_text(), HELP, str((MAX_CANDIDATES, MODEL_CPU_SECONDS)))}


@cache
def _template_text() -> str:
    return Path(__file__).with_name("prompt.md.jinja").read_text(encoding="utf-8")


@cache
def _template() -> jinja2.Template:
    return jinja2.Environment(trim_blocks=True, undefined=jinja2.StrictUndefined).from_string(_template_text())
