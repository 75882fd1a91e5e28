"""The prompt: the challenge's own text, followed by what the card and the setting add."""

import json
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import jinja2

from ..sandbox.cache import digest
from ..sandbox.client import OUTPUT_LIMIT
from ..sandbox.environments import BASE
from ..sandbox.trees import select, tree_digest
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

_TEMPLATE_TEXT = Path(__file__).with_name("prompt.md.jinja").read_text(encoding="utf-8")
_TEMPLATE = jinja2.Environment(trim_blocks=True, undefined=jinja2.StrictUndefined).from_string(_TEMPLATE_TEXT)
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
    return _TEMPLATE.render(
        _CONSTANTS,
        task=task,
        has_title=bool(_TITLE.match(task)),
        has_evidence=(tree / "evidence").is_dir(),
        has_holdout=bool(challenge.inputs("holdout")),
        probes=len(challenge.inputs("probes")),
        card=card,
        parameters=json.dumps(card.parameters),
        constrained=card.constrained_metrics,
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
    """The verifier's parts, and the harness's own."""
    return verifier.parts | harness_parts()


@cache
def harness_parts() -> dict[str, str]:
    """What every prompt says, and our code that answers an agent and measures its design."""
    code = select(Path(__file__).parents[1], [f"{package}/*.py" for package in ("guest", "trial", "verifier")])
    return {
        "instructions": digest(_TEMPLATE_TEXT, describe(TOOLS), json.dumps(_CONSTANTS)),
        "harness": tree_digest(code),
    }


def _installed(adapter: Adapter) -> list[str]:
    """The packages that a workspace has in every setting."""
    names = BASE.names.union(*(member.manifest.tools.names for member in adapter.family))
    return sorted(name for name in names if not name.startswith("sysroot"))
