"""The prompt: the challenge's own text, followed by what the card and the setting add."""

import ast
import json
import re
import threading
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import jinja2

from ..sandbox.cache import digest
from ..sandbox.client import OUTPUT_LIMIT
from ..sandbox.environments import BASE
from ..schema.challenge import Adapter, Challenge
from ..schema.documents import read_text
from ..schema.manifest import SourceRules
from ..schema.predictions import MAX_RANGE_FACTOR, MIN_CANDIDATES, PASSING_TAU
from ..schema.result import MAX_ATTAINMENT, Budget
from ..schema.setting import Setting
from ..verifier.scoring import may_be_program
from ..verifier.verifier import Verifier
from .connector import TOOLS, describe
from .model_grading import MAX_CANDIDATES, MODEL_CPU_SECONDS, NEUTRAL_DIRECTORY

_PACKAGE = Path(__file__).parents[1]
_parsing = threading.Lock()
_TITLE = re.compile(r"#[ \t]|.+\n=+[ \t]*(\n|$)")
_CONSTANTS = {
    "max_attainment": MAX_ATTAINMENT,
    "min_candidates": MIN_CANDIDATES,
    "max_candidates": MAX_CANDIDATES,
    "max_range_factor": MAX_RANGE_FACTOR,
    "passing_tau": PASSING_TAU,
    "model_seconds": MODEL_CPU_SECONDS,
    "neutral_directory": NEUTRAL_DIRECTORY,
    "output_kb": OUTPUT_LIMIT // 1024,
}
_SPEAKING_MODULES = {
    "schema": ["card", "documents", "setting", "space"],
    "trial": ["connector", "mcp", "meter", "prompt", "shell", "state", "submissions", "trial"],
    "verifier": ["design", "scoring", "stages"],
}
"""The modules whose words reach an agent: in its prompt, in a verdict or in a refusal."""


def write_prompt(
    challenge: Challenge,
    tree: Path,
    source: SourceRules,
    setting: Setting,
    tools: Sequence[str],
    seconds: float,
    budget: Budget,
) -> str:
    """`tree` is the challenge's directory as it was fingerprinted, and `tools` are the connector's."""
    card = challenge.card
    task = read_text(tree / "prompt.md").strip()
    return _template().render(
        _CONSTANTS,
        task=task,
        has_title=bool(_TITLE.match(task)),
        has_evidence=(tree / "evidence").is_dir(),
        has_holdout=bool(challenge.inputs("holdout")),
        probes=len(challenge.inputs("probes")),
        card=card,
        parameters=json.dumps(card.parameters),
        constrained={constraint.metric for constraint in card.constraints} - {card.metric.name},
        may_be_program=may_be_program(card),
        setting=setting,
        rules=setting.rules,
        source=source,
        installed=_installed(challenge.adapter),
        tools=tools,
        help=describe(tools),
        caps=card.caps(budget.tier),
        minutes=seconds / 60,
        budget=budget,
    )


def fingerprint_parts(verifier: Verifier) -> dict[str, str]:
    """The verifier's parts, and what the harness itself tells every agent."""
    return verifier.parts | {"instructions": instructions_digest()}


def _installed(adapter: Adapter) -> list[str]:
    """The packages that a workspace has in every setting."""
    names = BASE.names.union(*(member.manifest.tools.names for member in adapter.family))
    return sorted(name for name in names if not name.startswith("sysroot"))


def instructions_digest() -> str:
    # In Python 3.11, `ast.parse` fails if several threads call it at once.
    with _parsing:
        return _instructions_digest()


@cache
def _instructions_digest() -> str:
    paths = [_PACKAGE / package / f"{name}.py" for package, names in _SPEAKING_MODULES.items() for name in names]
    phrases = {phrase for path in paths for phrase in _phrases(path)}
    return digest(_template_text(), describe(TOOLS), json.dumps(_CONSTANTS), *sorted(phrases))


def _phrases(module: Path) -> Iterator[str]:
    """Its strings of several words. Code, comments and docstrings can change without changing what agents are told."""
    nodes = list(ast.walk(ast.parse(module.read_bytes())))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if (
            isinstance(node, ast.Constant)
            and isinstance(node.value, str)
            and " " in node.value
            and node not in docstrings
        ):
            yield node.value


@cache
def _template_text() -> str:
    return Path(__file__).with_name("prompt.md.jinja").read_text(encoding="utf-8")


@cache
def _template() -> jinja2.Template:
    return jinja2.Environment(trim_blocks=True, undefined=jinja2.StrictUndefined).from_string(_template_text())
