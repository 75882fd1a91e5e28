"""What the user asked for, validated once."""

import os
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pytest
from pydantic import BaseModel, BeforeValidator, Field, PlainValidator, ValidationError, model_validator

from ..analysis.conditions import Condition, parse_gate
from ..schema.documents import problems
from ..schema.errors import BadInput
from ..schema.result import Budget, Shard, Tier
from ..schema.setting import Setting
from ..verifier.installation import parse_locations
from .options import OPTIONS, lookup
from .shards import parse_shard


def _settings(values: list[str]) -> list[str]:
    names = {name.strip().upper() for value in values for name in value.split(",")}
    if unknown := sorted(names - set(Setting)):
        raise ValueError(f"there is no setting `{unknown[0]}`: use L1, L2 or L3")
    return sorted(names)


def _filled(text: str) -> str:
    """An unset variable in a CI job must not switch a check off."""
    if not text.strip():
        raise ValueError("is empty: give it a value, or leave it out")
    return text


def _refuse_misread_paths(config: pytest.Config) -> None:
    """pytest chooses its root directory before it knows our options, and takes their values for test paths."""
    here = config.invocation_params.dir
    for flag, value in pairwise(map(str, config.invocation_params.args)):
        ours = flag.startswith("--archeval-") and "=" not in flag and flag != "--archeval-resume"
        if ours and os.path.exists(here / value) and not (here / value).resolve().is_relative_to(here.resolve()):
            raise BadInput(f"pytest takes {value} for the project's directory: write {flag}={value}")


class Choices(BaseModel):
    """One field for each option, without its `archeval-` prefix."""

    agent: Annotated[list[str], BeforeValidator(lambda names: list(dict.fromkeys(names)))]
    setting: Annotated[list[Setting], BeforeValidator(_settings)] = []
    dir: Path | None = None
    resume: bool = False
    repeats: int = Field(1, ge=1, le=100_000)
    sandbox: Literal["auto", "bwrap", "docker"] = "auto"
    sim: Annotated[dict[str, str], BeforeValidator(parse_locations)] = {}
    image: str | None = None
    gate: Annotated[list[Condition], PlainValidator(lambda lines: parse_gate(",".join(lines)))] = []
    against: Annotated[Path | None, BeforeValidator(_filled)] = None
    shard: Annotated[Shard | None, BeforeValidator(parse_shard)] = None
    judge: Annotated[str | None, BeforeValidator(_filled)] = None
    budget: Annotated[Tier, BeforeValidator(str.lower)] = "medium"
    max_steps: int | None = Field(None, gt=0)
    max_tokens: int | None = Field(None, gt=0)
    max_cost: float | None = Field(None, gt=0, allow_inf_nan=False)
    max_minutes: float | None = Field(None, gt=0, le=10_080)

    @model_validator(mode="after")
    def _resume_needs_a_directory(self) -> Self:
        if self.resume and not self.dir:
            raise ValueError("--archeval-resume needs --archeval-dir, the run to continue")
        return self

    @classmethod
    def read(cls, config: pytest.Config) -> Self:
        flags = {flag.removeprefix("archeval-").replace("-", "_"): flag for flag, *_ in OPTIONS}
        values: dict[str, Any] = {name: lookup(config, flag) for name, flag in flags.items()}
        _refuse_misread_paths(config)
        if config.option.setuponly or config.option.setupplan:
            raise BadInput("a trial runs during set-up, so --setup-only and --setup-plan would run it: use --co")
        for name in ("dir", "against"):
            if values[name] and config.getoption(f"archeval_{name}") is None:
                values[name] = str(config.rootpath / Path(values[name]).expanduser())
        try:
            return cls.model_validate({name: value for name, value in values.items() if value is not None})
        except ValidationError as error:
            name, _, problem = (line := problems(error)[0]).partition(": ")
            raise BadInput(f"--{flags[name]}: {problem}" if name in flags else line) from None

    @property
    def trial_budget(self) -> Budget:
        given = {name: getattr(self, f"max_{name}") for name in ("steps", "tokens", "cost", "minutes")}
        return Budget(tier=self.budget, **{name: value for name, value in given.items() if value is not None})
