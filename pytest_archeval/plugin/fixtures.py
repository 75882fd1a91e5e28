"""The fixtures of a trial. A `conftest.py` can override any of them."""

from collections.abc import Iterator

import pytest

from ..schema.challenge import Challenge
from ..schema.errors import BadInput
from ..schema.result import Result
from ..schema.setting import Setting
from ..trial.orchestrator import run_trial
from ..trial.trial import Agent
from ..trial.workspace import Requirements, Workspace
from ..verifier.verifier import Verifier
from .lineup import Entry
from .state import CHALLENGE, RESULT, STATE

_REQUIREMENTS = pytest.StashKey[Requirements | None]()


@pytest.fixture
def challenge(request: pytest.FixtureRequest) -> Challenge:
    """The challenge's directory, card and adapter."""
    loaded: Challenge = request.node.parent.stash[CHALLENGE]
    return loaded


@pytest.fixture
def setting(entry: Entry) -> Setting:
    return entry.setting


@pytest.fixture
def agent_arg(entry: Entry) -> str | None:
    """The text after the colon in `--agent=NAME:ARG`."""
    return entry.argument


@pytest.fixture
def agent(request: pytest.FixtureRequest, entry: Entry) -> Agent:
    """The callable that the fixture `agent_NAME` returns."""
    solve: Agent = request.getfixturevalue(entry.fixture)
    if not callable(solve):
        raise BadInput(f"the fixture {entry.fixture} must return a function that takes the trial")
    return solve


@pytest.fixture
def verifier(pytestconfig: pytest.Config, challenge: Challenge) -> Verifier:
    """Scores designs for the challenge."""
    return pytestconfig.stash[STATE].verifiers.verifier(challenge)


@pytest.fixture
def workspace(request: pytest.FixtureRequest, verifier: Verifier, setting: Setting) -> Iterator[Workspace]:
    """The agent's sandbox."""
    with Workspace(verifier, setting) as furnished:
        if requirements := request.node.stash.get(_REQUIREMENTS, None):
            furnished.provide(requirements)
        yield furnished


@pytest.fixture
def trial_result(request: pytest.FixtureRequest, entry: Entry, challenge: Challenge) -> Result:
    """Runs the trial, unless a resumed run has scored it already."""
    if RESULT not in request.node.stash:
        state, key = request.config.stash[STATE], entry.key(challenge.name)
        verifier, agent = map(request.getfixturevalue, ("verifier", "agent"))
        request.node.stash[_REQUIREMENTS] = getattr(agent, "requirements", None)
        workspace = request.getfixturevalue("workspace")
        request.node.stash[RESULT] = run_trial(
            key, agent, workspace, verifier, state.run.trial(key), state.choices.trial_budget
        )
    result: Result = request.node.stash[RESULT]
    return result
