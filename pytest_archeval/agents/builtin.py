"""The agents that need no fixture of the user's, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..gateway.providers import ANTHROPIC, GEMINI, OPENAI, Provider, require_extra
from ..schema.errors import Unavailable
from ..schema.setting import Setting
from ..trial.trial import Agent
from ..verifier.verifier import Verifier
from . import fixed, vendors
from .info import AgentInfo
from .model_agent import ModelAgent
from .program import Program


@dataclass(frozen=True)
class AgentRequest:
    """What the user said about a built-in agent."""

    argument: str | None = None
    """The text after the colon."""
    files: Path | None = None
    """Of `command`, as is the model."""
    model: str | None = None


@dataclass(frozen=True)
class BuiltIn:
    info: AgentInfo
    description: str
    make: Callable[[AgentRequest, Verifier], Agent]
    """Called for each trial. Raises Unavailable if the agent cannot take this challenge."""
    check: Callable[[AgentRequest], object] = lambda request: None
    """Called before any trial. Raises BadInput with the remedy."""
    calls_model: bool = False
    """If so it mostly waits, and one process can run many of its trials at once."""


def _reference(_: AgentRequest, verifier: Verifier) -> Agent:
    if verifier.reference.problems:
        raise Unavailable("the challenge has no reference design: add reference/")
    return fixed.submitter(verifier.reference)


def _search(_: AgentRequest, verifier: Verifier) -> Agent:
    if not verifier.card.space:
        raise Unavailable("`search` needs a design space, and the card declares no `space`")
    from .search import search

    return search


def _human(*_: object) -> Agent:
    from .human import human

    return human


def _evolve(request: AgentRequest, *_: object) -> ModelAgent:
    from .evolve import Evolve

    return Evolve(request.argument or "")


def _mini(name: str, description: str, provider: Provider | None = None) -> BuiltIn:
    def make(request: AgentRequest, *_: object) -> ModelAgent:
        require_extra()
        from .mini import Mini

        return Mini(provider.model(request.argument) if provider else request.argument or "")

    return BuiltIn(AgentInfo(name), description, make, lambda request: make(request).check(), calls_model=True)


def _program(name: str, description: str, describe: Callable[[AgentRequest], Program]) -> BuiltIn:
    return BuiltIn(
        AgentInfo(name),
        description,
        make=lambda request, _: describe(request),
        check=lambda request: describe(request).check(),
        calls_model=True,
    )


_AGENTS = [
    BuiltIn(AgentInfo("starter"), "Submits the starter design.", lambda *_: fixed.starter),
    BuiltIn(AgentInfo("reference", contestant=False), "Submits the reference design.", _reference),
    BuiltIn(AgentInfo("search", settings=(Setting.L1,)), "Searches the card's design space.", _search),
    BuiltIn(AgentInfo("human"), "A shell in the workspace, for a person.", _human),
    _mini("mini", "mini-swe-agent with the litellm model that follows the colon."),
    _mini("gpt", "mini-swe-agent with one of OpenAI's models.", OPENAI),
    _mini("claude", "mini-swe-agent with one of Anthropic's models.", ANTHROPIC),
    _mini("gemini", "mini-swe-agent with one of Google's models.", GEMINI),
    BuiltIn(
        AgentInfo("evolve", settings=(Setting.L1,)),
        "Proposes designs with the litellm model that follows the colon, and keeps those that improve.",
        _evolve,
        check=lambda request: _evolve(request).check(),
        calls_model=True,
    ),
    _program("codex", "OpenAI's Codex.", lambda request: vendors.codex(request.argument)),
    _program("claude-code", "Anthropic's Claude Code.", lambda request: vendors.claude_code(request.argument)),
    _program("gemini-cli", "Google's Gemini CLI.", lambda request: vendors.gemini_cli(request.argument)),
    _program(
        "command",
        "The shell command that follows the colon.",
        lambda request: Program(request.argument or "", request.model, request.files),
    ),
]
BUILT_IN = {agent.info.name: agent for agent in _AGENTS}
