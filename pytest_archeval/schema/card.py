"""The card: `challenge.yaml`."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, StringConstraints, model_validator

from .documents import Strict
from .manifest import SourceRules
from .space import Knob


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _inside(path: str) -> str:
    if {"", ".", ".."} & set(path.split("/")) or set(path) & set("*?[\\\0\n"):
        raise ValueError(f"`{path}` must be a plain path below the workspace root, such as design.json")
    return path


_MARKER = r"^[a-z][a-z0-9_-]*$"


def _marker(value: Any) -> Any:
    """Says in words what the pattern, which editors get through the card's schema, would say."""
    name = _lower(value)
    if isinstance(name, str) and not re.fullmatch(_MARKER, name):
        raise ValueError(f"`{name:.40}` must begin with a letter, and hold only a to z, digits, `_` and `-`")
    return name


Marker = Annotated[str, StringConstraints(pattern=_MARKER), BeforeValidator(_marker)]
RelativePath = Annotated[str, AfterValidator(_inside)]
Direction = Annotated[Literal["higher", "lower"], BeforeValidator(_lower)]

TIER_MINUTES = {"low": 4 * 60, "medium": 10 * 60, "high": 24 * 60}
VERIFIER = "verifier"
"""Submissions are metered under this name."""


class Metric(Strict):
    name: str = Field(min_length=1)
    direction: Direction
    """Which way is better."""
    unit: str = ""
    floor: float | None = Field(None, gt=0)
    """Smaller values are raised to this, for a metric that can truly reach zero."""
    kind: Annotated[Literal["ratio", "fraction", "pass"], BeforeValidator(_lower)] = "ratio"
    """`ratio` is scored against the baseline. A `fraction` from 0 to 1, or a `pass` of 0 or 1, is itself the reward."""

    @model_validator(mode="after")
    def _graded_upwards(self) -> Self:
        if self.graded and (self.direction == "lower" or self.floor):
            raise ValueError(f"a metric of kind `{self.kind}` has direction `higher` and no floor")
        return self

    @property
    def graded(self) -> bool:
        """Whether designs get a reward and no score, and so stay out of the geomean."""
        return self.kind != "ratio"


class Baseline(Strict):
    description: str
    exempt: str = ""
    """Why the baseline need not keep the constraints."""
    design: RelativePath | None = None
    """A shared design in `baselines/designs/`, in place of `baseline/`."""


class Constraint(Strict):
    metric: str
    min: float | None = None
    max: float | None = None
    description: str = ""

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give `min`, `max` or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`: swap them")
        return self

    @property
    def bounds(self) -> str:
        limits = (("at least", self.min), ("at most", self.max))
        return " and ".join(f"{words} {value:.12g}" for words, value in limits if value is not None)


class Target(Strict):
    metric: str
    target: float = Field(gt=0)
    """The value from which on this metric costs no reward."""
    direction: Direction = "lower"
    weight: float = Field(1, gt=0)


class Caps(Strict):
    """Calls in one trial, for each `--archeval-budget`. A tier that is left out has no cap."""

    low: int | None = Field(None, ge=1)
    medium: int | None = Field(None, ge=1)
    high: int | None = Field(None, ge=1)


STANDARD_CAPS = {
    "simulation": Caps(low=40, medium=100),
    "synthesis": Caps(low=10, medium=25, high=60),
    "place_and_route": Caps(low=3, medium=8, high=20),
}


class Tool(Strict):
    """A program that the agent can run only through the connector, which counts the calls."""

    description: str
    command: str = Field(min_length=1)
    """For bash, in a sandbox with the adapter's programs and no hidden input."""
    files: list[RelativePath] = Field([], max_length=64)
    """What it takes from the workspace besides the deliverables."""
    caps: Caps | None = None
    """May be left out for `simulation`, `synthesis` and `place_and_route`."""
    layer: str | None = None
    """The latest layer that it exercises. Default: the first."""


class Limits(Strict):
    submissions: int = Field(20, ge=1, le=10_000)
    """Valid verdicts at L1."""
    attempts: int = Field(10, ge=1, le=10_000)
    """Failed verdicts. The last one ends the trial."""
    rejections: int = Field(2, ge=1, le=10_000)
    """At L2 and L3: the failed verdicts among those in which a simulation showed a constraint to be broken."""
    cpu_seconds: float = Field(60, gt=0, le=86_400)
    """CPU time of a build, and of the simulation of each workload."""
    memory_mb: int = Field(2048, ge=64, le=2**20)
    disk_mb: int = Field(1024, ge=1, le=2**20)
    deliverable_kb: int = Field(1024, ge=1, le=65_536)
    minutes: float = Field(60, gt=0, le=10_080)
    """The agent's wall-clock time, without the time that it waits for verdicts."""


LENGTHS = ("instructions", "iterations", "requests")


class DeepCheck(Strict):
    """What `archeval check --deep` needs to know. It changes no trial."""

    main_constraint: str | None = None
    """The metric of the constraint whose `max` is halved. Default: the first constraint that has a `max`."""
    length: str | None = None
    """The parameter, or the key of each JSON workload, that says how long a workload runs.
    Default: `instructions`, `iterations` or `requests`."""


class Card(Strict):
    """A design problem for pytest-archeval."""

    title: str = Field(min_length=1)
    domain: Marker
    adapter: Marker
    suites: list[Marker] = []
    """Further pytest markers, such as `core`."""
    instance_of: str | None = Field(None, min_length=1)
    """The challenge of which this is an instance. Reports count the instances of one challenge as one."""
    deliverables: list[RelativePath] = Field(min_length=1, max_length=64)
    """The files that a submission takes from the workspace root."""
    never_run: list[RelativePath] = []
    """With `adapter: script`: deliverables that are programs, and that `evaluate.sh` only reads."""
    metric: Metric
    baseline: Baseline | None = None
    """Needed for a metric of kind `ratio`, and for no other."""
    skeleton: bool = False
    """The starter is only an outline, and need not be valid."""
    unsolved: bool = False
    """For a metric of kind `pass`: no solution is known, so there is no `reference/`."""
    constraints: list[Constraint] = []
    gates: dict[str, str] = {}
    """Metrics that must be 1 on every workload, each with what it demands."""
    reward: list[Target] = []
    """A valid design's reward is exp(-sum of weight × log of the factor by which it misses the target)."""
    accept: list[Constraint] = []
    """When a design is good enough: bounds on `score`, `reward` or metrics. Default: a reward of 1."""
    tools: dict[Marker, Tool] = {}
    """Metered tools. With any, no workspace holds the simulator."""
    layers: dict[str, list[RelativePath]] = {}
    """The deliverables of each layer of abstraction, from the earliest to the latest."""
    paired_with: list[str] = []
    """Challenges on the same design. Reports give the gap between their reward and this one's."""
    limits: Limits = Limits()
    parameters: dict[str, JsonValue] = {}
    """Fixed values for the adapter. The agent sees them."""
    space: dict[str, Knob] = {}
    """Every knob of the first deliverable, by dotted name."""
    source: SourceRules = SourceRules()
    """Overrides of the adapter's rules for which simulator files the agent sees."""
    deep: DeepCheck = DeepCheck()

    @model_validator(mode="after")
    def _space_fits(self) -> Self:
        if self.space and not self.deliverables[0].lower().endswith(".json"):
            raise ValueError("space: it describes the first deliverable, so make that a .json file")
        for name in sorted(self.space):
            if any(other.startswith(f"{name}.") for other in self.space):
                raise ValueError(f"space: `{name}` is both a knob and a group of knobs: rename one")
        return self

    @model_validator(mode="after")
    def _scoring_fits(self) -> Self:
        if not (self.metric.graded or self.baseline):
            raise ValueError("baseline: is missing: add it")
        if self.metric.graded and (self.baseline or self.reward):
            raise ValueError(f"a metric of kind `{self.metric.kind}` is its own reward: remove `baseline` and `reward`")
        if self.unsolved and self.metric.kind != "pass":
            raise ValueError("unsolved: only a metric of kind `pass` can do without a reference: remove it")
        absent = {"score": self.metric.graded, "reward": not self.rewarded}
        for rule in self.accept:
            if absent.get(rule.metric):
                raise ValueError(f"accept: this card gives no {rule.metric}: bound something else")
        return self

    @model_validator(mode="after")
    def _tools_fit(self) -> Self:
        for name, tool in self.tools.items():
            if name == VERIFIER:
                raise ValueError(f"tools: `{name}` stands for submissions: choose another name")
            if not (tool.caps or name in STANDARD_CAPS):
                raise ValueError(f"tools.{name}: give `caps`, or name it one of {', '.join(STANDARD_CAPS)}")
            if tool.layer and tool.layer not in self.layers:
                raise ValueError(f"tools.{name}.layer: `{tool.layer}` is not in `layers`: add it")
        strays = {path for paths in self.layers.values() for path in paths} - set(self.deliverables)
        if strays:
            raise ValueError(f"layers: `{min(strays)}` is not a deliverable")
        if self.tools and self.limits.minutes != Limits().minutes:
            raise ValueError("limits.minutes: with `tools`, --archeval-budget sets the time: remove it")
        return self

    @model_validator(mode="after")
    def _main_constraint_exists(self) -> Self:
        if self.deep.main_constraint and not self.main_constraint:
            raise ValueError(f"deep.main_constraint: no constraint gives `{self.deep.main_constraint}` a `max` above 0")
        return self

    @property
    def main_constraint(self) -> Constraint | None:
        """The budget that a design has to spend well."""
        budgets = (rule for rule in self.constraints if (rule.max or 0) > 0)
        return next((rule for rule in budgets if self.deep.main_constraint in (None, rule.metric)), None)

    @property
    def constrained_metrics(self) -> set[str]:
        """Those of which a verdict shows the worst workload's value. The scored metric keeps its mean."""
        return {constraint.metric for constraint in self.constraints} - {self.metric.name}

    @property
    def rewarded(self) -> bool:
        return self.metric.graded or bool(self.reward)

    @property
    def exempt(self) -> str:
        """Why the baseline need not keep the constraints, if so."""
        return self.baseline.exempt if self.baseline else ""

    @property
    def acceptance(self) -> list[Constraint]:
        """Empty if no design is ever good enough."""
        return self.accept or ([Constraint(metric="reward", min=1)] if self.rewarded else [])

    def caps(self, tier: str) -> dict[str, int | None]:
        return {name: getattr(tool.caps or STANDARD_CAPS[name], tier) for name, tool in self.tools.items()}

    def minutes(self, tier: str) -> float:
        return TIER_MINUTES[tier] if self.tools else self.limits.minutes

    @property
    def markers(self) -> list[str]:
        return [name.replace("-", "_") for name in (*self.suites, self.domain, self.adapter)]
