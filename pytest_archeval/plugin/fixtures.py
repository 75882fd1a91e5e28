"""The fixtures of a trial. A `conftest.py` can override any of them."""

from collections.abc import Iterator
from typing import TypeVar

import pytest

from ..engine.identity import identify
from ..schema.challenge import Challenge
from ..schema.errors import BadInput
from ..schema.result import Result
from ..schema.setting import Setting
from ..trial.trial import Agent
from ..trial.workspace import Workspace
from ..verifier.verifier import Verifier
from .agent_fixtures import fixture_name
from .context import CHALLENGE, CONTEXT, KEY, RESULT

T = TypeVar("T")
NAMES = ("agent", "agent_arg", "challenge", "setting", "verifier", "workspace")


@pytest.fixture
def challenge(request: pytest.FixtureRequest) -> Challenge:
    """The challenge's directory, card and adapter."""
    loaded: Challenge = request.node.stash[CHALLENGE]
    return loaded


@pytest.fixture
def setting(request: pytest.FixtureRequest) -> Setting:
    return Setting(request.node.stash[KEY].setting)


@pytest.fixture
def agent_arg(request: pytest.FixtureRequest) -> str | None:
    """The text after the colon in `--agent=NAME:ARG`."""
    return request.node.stash[KEY].agent.partition(":")[2] or None


@pytest.fixture
def agent(request: pytest.FixtureRequest) -> Agent:
    """The callable that the fixture `agent_NAME` returns."""
    name = fixture_name(request.node.stash[KEY].agent)
    solve: Agent = request.getfixturevalue(name)
    if not callable(solve):
        raise BadInput(f"the fixture {name} must return a function that takes the trial")
    return solve


@pytest.fixture
def verifier(request: pytest.FixtureRequest) -> Verifier:
    """Scores designs for the challenge."""
    return request.config.stash[CONTEXT].runner.verifiers.verifier(_checked(request, "challenge", Challenge))


@pytest.fixture
def workspace(request: pytest.FixtureRequest, verifier: Verifier) -> Iterator[Workspace]:
    """The agent's sandbox."""
    with Workspace(verifier, _checked(request, "setting", Setting)) as opened:
        yield opened


@pytest.fixture
def archeval_result(request: pytest.FixtureRequest) -> Result:
    """Makes the trial, unless it has been scored already."""
    runner, stash = request.config.stash[CONTEXT].runner, request.node.stash
    if RESULT not in stash or runner.options.resume:
        verifier, agent = _checked(request, "verifier", Verifier), _chosen_agent(request)
        if RESULT in stash:
            runner.require_unchanged(stash[KEY], verifier, identify(agent))
        else:
            stash[RESULT] = runner.play(stash[KEY], agent, verifier, _checked(request, "workspace", Workspace))
    result: Result = stash[RESULT]
    return result


def _checked(request: pytest.FixtureRequest, name: str, kind: type[T]) -> T:
    value = request.getfixturevalue(name)
    if not isinstance(value, kind):
        raise _unrelated(name, f"gives {type(value).__name__} and no {kind.__name__}")
    return value


def _chosen_agent(request: pytest.FixtureRequest) -> Agent:
    """Anything else would be scored under the name of the agent that was asked for."""
    chosen: Agent = request.getfixturevalue("agent")
    wanted = fixture_name(request.node.stash[KEY].agent)
    if wanted not in request.fixturenames:
        raise _unrelated("agent", f"does not use `{wanted}`")
    if not callable(chosen):
        raise _unrelated("agent", "gives no function that takes the trial")
    return chosen


def _unrelated(name: str, problem: str) -> BadInput:
    return BadInput(
        f"the fixture `{name}` of a conftest.py or a plugin replaces pytest-archeval's, and {problem}: "
        f"rename it, or give it the argument `{name}` and build on that"
    )
