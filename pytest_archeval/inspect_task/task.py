"""The task: a sample for each challenge and setting, scored by our verifier."""

from typing import Any

from inspect_ai import Task, task
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import bash
from inspect_ai.util import sandbox

from ..engine.library import Engine
from ..schema.errors import BadInput
from ..trial.trial import COMMAND_SECONDS
from .sandbox import TrialSandbox


@task
def archeval(
    challenges: str | list[str] | None = None,
    settings: str | list[str] = "L1",
    agent: str = "inspect",
    directory: str | None = None,
    options: dict[str, Any] | None = None,
) -> Task:
    """`agent` and the model name the rows in our own run, which is stored in `directory`. `options` are Engine's."""
    engine = Engine(directory, **options or {})
    samples = [
        _sample(name, setting) for name in engine.challenges(*_listed(challenges)) for setting in _listed(settings)
    ]

    @solver
    def open_trial() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            await _workspace().open(engine, state, f"{agent}:{state.model}")
            state.user_prompt.text = _workspace().trial.prompt
            return state

        return solve

    default = react(tools=[bash(COMMAND_SECONDS)], submit=False)
    return Task(samples, setup=open_trial(), solver=default, scorer=attainment(), sandbox="archeval")


@scorer(metrics=[mean(), stderr(cluster="challenge")])
def attainment() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        result = await _workspace().finish()
        if result.attainment is None:
            raise BadInput(f"{result.challenge} has no reference design that beats its baseline")
        figures = result.model_dump(mode="json", include={"outcome", "score", "reward", "reference_score", "ending"})
        return Score(value=result.attainment, explanation=result.detail, metadata=figures)

    return score


def _sample(challenge: str, setting: str) -> Sample:
    metadata = {"challenge": challenge, "setting": setting}
    return Sample("The task is given when its trial opens.", id=f"{challenge}-{setting}", metadata=metadata)


def _workspace() -> TrialSandbox:
    return sandbox().as_type(TrialSandbox)


def _listed(names: str | list[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else names or []
