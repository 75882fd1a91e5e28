"""What the user asked for, validated once. A new option is a field here and a row in `flags.py`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, PlainValidator, ValidationError, model_validator

from ..analysis.conditions import Condition, parse_gate
from ..schema.documents import problems, suggest
from ..schema.errors import BadInput
from ..schema.result import Budget, Shard, Tier
from ..schema.setting import Setting
from ..verifier.installation import parse_locations
from .flags import OPTIONS, field_name

MAX_SHARDS = 10_000
FLAGS = {field_name(flag): flag for flag, *_ in OPTIONS}
PATHS = ("dir", "against", "agent_files")


def _lines(value: Any) -> list[str]:
    """A repeatable option, which a program may also give as one text or as a mapping."""
    if isinstance(value, Mapping):
        return [f"{name}={each}" for name, each in value.items()]
    return [value] if isinstance(value, str) else list(dict.fromkeys(value))


def _words(value: Any) -> list[str]:
    return sorted({word.strip() for line in _lines(value) for word in line.split(",")})


def parse_settings(value: Any) -> list[Setting]:
    names = {word.upper() for word in _words(value)}
    if unknown := sorted(names - set(Setting)):
        raise ValueError(f"there is no setting `{unknown[0]}`: use L1, L2 or L3")
    return sorted(map(Setting, names))


def _filled(value: Any) -> Any:
    """An unset variable in a CI job must not switch a check off."""
    if not str(value).strip():
        raise ValueError("is empty: give it a value, or leave it out")
    return value


def _shard(text: str) -> Shard:
    match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
    if not (match and 1 <= int(match[1]) <= int(match[2]) <= MAX_SHARDS):
        raise ValueError(
            f"`{text:.40}` is not a shard: write I/N, such as 1/4, with I from 1 to N, and N at most {MAX_SHARDS}"
        )
    return Shard(index=int(match[1]), count=int(match[2]))


class Options(BaseModel):
    """One field for each option, without its `archeval-` prefix."""

    agent: Annotated[list[str], BeforeValidator(_lines)] = []
    setting: Annotated[list[Setting], BeforeValidator(parse_settings)] = []
    dir: Path | None = None
    resume: bool = False
    repeats: int = Field(1, ge=1, le=100_000)
    sandbox: Literal["auto", "bwrap", "docker"] = "auto"
    sim: Annotated[dict[str, str], BeforeValidator(lambda value: parse_locations(_lines(value)))] = {}
    image: str | None = None
    gate: Annotated[list[Condition], PlainValidator(lambda value: parse_gate(",".join(_lines(value))))] = []
    against: Annotated[Path | None, BeforeValidator(_filled)] = None
    accept_change: Annotated[list[str], BeforeValidator(_words)] = []
    label: str | None = Field(None, min_length=1, max_length=200)
    shard: Annotated[Shard | None, BeforeValidator(_shard)] = None
    judge: Annotated[str | None, BeforeValidator(_filled)] = None
    budget: Annotated[Tier, BeforeValidator(str.lower)] = "medium"
    agent_files: Path | None = None
    agent_model: str | None = None
    max_steps: int | None = Field(None, gt=0)
    max_tokens: int | None = Field(None, gt=0)
    max_cost: float | None = Field(None, gt=0, allow_inf_nan=False)
    max_run_cost: float | None = Field(None, gt=0, allow_inf_nan=False)
    max_minutes: float | None = Field(None, gt=0, le=10_080)

    @model_validator(mode="after")
    def _resume_needs_a_directory(self) -> Self:
        if self.resume and not self.dir:
            raise ValueError("--archeval-resume needs --archeval-dir, the run to continue")
        return self

    @classmethod
    def combine(cls, configured: Mapping[str, Any], root: Path, given: Mapping[str, Any], here: Path) -> Self:
        """What is `given` overrides the ini file's. Their paths are relative to `here` and to `root`."""
        for name in given:
            if name not in FLAGS:
                raise BadInput(f"there is no option `{name}`: {suggest(name, FLAGS)}")
        try:
            return cls.model_validate(_absolute(configured, root) | _absolute(given, here))
        except ValidationError as error:
            line = problems(error)[0]
            name, _, problem = line.partition(": ")
            raise BadInput(f"--{FLAGS[name]}: {problem}" if name in FLAGS else line) from None

    @property
    def trial_budget(self) -> Budget:
        given = {name: getattr(self, f"max_{name}") for name in ("steps", "tokens", "cost", "minutes")}
        return Budget(tier=self.budget, **{name: value for name, value in given.items() if value is not None})


def _absolute(values: Mapping[str, Any], base: Path) -> dict[str, Any]:
    known = {name: value for name, value in values.items() if value is not None}
    for name in PATHS:
        # An empty path stays as it is, so that it can be refused.
        if str(known.get(name, "")).strip():
            known[name] = base / Path(known[name]).expanduser()
    return known
