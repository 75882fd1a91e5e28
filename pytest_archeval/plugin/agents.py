"""The built-in agents, as fixtures."""

from functools import partial

import pytest

from ..agents import fixed, vendors
from ..agents.info import AgentInfo
from ..agents.llm import check_model
from ..agents.program import Program
from ..gateway.providers import ANTHROPIC, GEMINI, OPENAI, Provider
from ..schema.challenge import Challenge
from ..schema.errors import BadInput
from ..schema.setting import Setting
from ..trial.trial import Agent
from ..verifier.verifier import Verifier
from .options import lookup


def _check_preset(provider: Provider, name: str | None) -> None:
    check_model(provider.model(name))


BUILT_IN = [
    AgentInfo("reference", contestant=False),
    AgentInfo("search", settings=(Setting.L1,)),
    AgentInfo("mini", check=check_model),
    AgentInfo("evolve", settings=(Setting.L1,), check=check_model),
    AgentInfo("gpt", check=partial(_check_preset, OPENAI)),
    AgentInfo("claude", check=partial(_check_preset, ANTHROPIC)),
    AgentInfo("gemini", check=partial(_check_preset, GEMINI)),
    AgentInfo("codex", check=lambda name: vendors.codex(name).check()),
    AgentInfo("claude-code", check=lambda name: vendors.claude_code(name).check()),
    AgentInfo("gemini-cli", check=lambda name: vendors.gemini_cli(name).check()),
]


def pytest_archeval_agents() -> list[AgentInfo]:
    return BUILT_IN


def pytest_sessionstart(session: pytest.Session) -> None:
    """The check of `command`, which unlike the others depends on options."""
    for agent in [] if session.config.option.collectonly else lookup(session.config, "agent"):
        name, _, command = agent.partition(":")
        try:
            if name == "command":
                _command(session.config, command).check()
        except BadInput as error:
            raise pytest.UsageError(f"--agent={agent}: {error}") from None


@pytest.fixture
def agent_starter() -> Agent:
    """Submits the starter design."""
    return fixed.starter


@pytest.fixture
def agent_reference(verifier: Verifier) -> Agent:
    """Submits the reference design. It tests the harness, and is no contestant."""
    if verifier.reference.problems:
        pytest.skip("the challenge has no reference design: add reference/")
    return fixed.submitter(verifier.reference)


@pytest.fixture
def agent_search(challenge: Challenge) -> Agent:
    """Searches the design space that the card declares."""
    if not challenge.card.space:
        pytest.skip("`search` needs a design space, and the card declares no `space`")
    from ..agents.search import search

    return search


@pytest.fixture
def agent_mini(agent_arg: str) -> Agent:
    """mini-swe-agent with the litellm model that follows the colon."""
    return _mini(agent_arg)


@pytest.fixture
def agent_gpt(agent_arg: str | None) -> Agent:
    """mini-swe-agent with one of OpenAI's models."""
    return _mini(OPENAI.model(agent_arg))


@pytest.fixture
def agent_claude(agent_arg: str | None) -> Agent:
    """mini-swe-agent with one of Anthropic's models."""
    return _mini(ANTHROPIC.model(agent_arg))


@pytest.fixture
def agent_gemini(agent_arg: str | None) -> Agent:
    """mini-swe-agent with one of Google's models."""
    return _mini(GEMINI.model(agent_arg))


@pytest.fixture
def agent_evolve(agent_arg: str) -> Agent:
    """Proposes designs with the litellm model that follows the colon, and keeps those that improve."""
    from ..agents.evolve import evolve

    return partial(evolve, agent_arg)


@pytest.fixture
def agent_codex(agent_arg: str | None) -> Agent:
    """OpenAI's Codex, inside the workspace."""
    return vendors.codex(agent_arg)


@pytest.fixture
def agent_claude_code(agent_arg: str | None) -> Agent:
    """Anthropic's Claude Code, inside the workspace."""
    return vendors.claude_code(agent_arg)


@pytest.fixture
def agent_gemini_cli(agent_arg: str | None) -> Agent:
    """Google's Gemini CLI, inside the workspace."""
    return vendors.gemini_cli(agent_arg)


@pytest.fixture
def agent_command(pytestconfig: pytest.Config, agent_arg: str) -> Agent:
    """The shell command that follows the colon, inside the workspace."""
    return _command(pytestconfig, agent_arg)


def _command(config: pytest.Config, command: str) -> Program:
    files = lookup(config, "archeval-agent-files")
    return Program(command, lookup(config, "archeval-agent-model"), files and config.invocation_params.dir / files)


def _mini(model: str) -> Agent:
    from ..agents.mini import Mini

    return Mini(model)
