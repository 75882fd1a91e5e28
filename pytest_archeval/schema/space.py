"""A card's design space: the knobs that a design sets, and the values that each may take."""

import json
import re
from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, JsonValue, model_validator

from .documents import Strict, parse_json, suggest


class Knob(Strict):
    """One of: a list of choices, a range, or a permutation."""

    choices: list[JsonValue] | None = Field(None, min_length=1)
    min: int | float | None = None
    max: int | float | None = None
    step: int = Field(1, ge=1)
    permutation: list[str] | None = Field(None, min_length=1)
    description: str = ""

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, data: Any) -> Any:
        return {"choices": data} if isinstance(data, list) else data

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        given = {name for name in ("choices", "min", "max", "permutation") if getattr(self, name) is not None}
        if given not in ({"choices"}, {"min", "max"}, {"permutation"}):
            raise ValueError("give either `choices`, or `min` and `max`, or `permutation`")
        if self.bounds[0] > self.bounds[1]:
            raise ValueError("`min` is above `max`: swap them")
        return self

    @property
    def bounds(self) -> tuple[float, float]:
        return self.min or 0, self.max or 0

    @property
    def whole(self) -> bool:
        return isinstance(self.min, int) and isinstance(self.max, int)

    @property
    def largest(self) -> float:
        """Of a range. The steps may stop short of `max`."""
        low, high = self.bounds
        return high - (high - low) % self.step if self.whole else high

    @property
    def allowed(self) -> str:
        if self.choices:
            return "one of " + ", ".join(map(json.dumps, self.choices))
        if self.permutation:
            return f"a list that orders {json.dumps(self.permutation)}"
        steps = f" in steps of {self.step}" if self.step > 1 else ""
        return f"a {'whole ' if self.whole else ''}number from {self.min} to {self.max}{steps}"

    def accept(self, value: Any) -> Any:
        """The value as the card spells it. Raises ValueError if the knob cannot take it."""
        if self.choices:
            return _match(value, self.choices)
        if self.permutation:
            order = [_match(item, self.permutation) for item in value] if isinstance(value, list) else []
            if sorted(order) == sorted(self.permutation):
                return order
        elif type(value) in (int, float) and self.bounds[0] <= value <= self.bounds[1]:
            if not self.whole:
                return float(value)
            if (value - self.min) % self.step == 0:
                return int(value)
        raise ValueError(value)


Space = Mapping[str, Knob]
Values = Mapping[str, Any]
"""A value for each knob, by its dotted name."""


def accept_design(design: Any, space: Space) -> dict[str, Any]:
    """The design in canonical form. Raises ValueError unless it sets every knob and nothing else."""
    if not isinstance(design, dict):
        raise ValueError("must be a JSON object")
    given = flatten(design, space)
    unknown = [name for name in given if name not in space]
    if unknown:
        raise ValueError(f"`{unknown[0]:.80}` is not a knob: {suggest(unknown[0][:80], space)}")
    accepted = {}
    for name, knob in space.items():
        if name not in given:
            raise ValueError(f"`{name}` is missing: set it to {knob.allowed}")
        try:
            accepted[name] = knob.accept(given[name])
        except ValueError:
            value = json.dumps(given[name])
            hint = ": write the number without quotes" if re.fullmatch(r'"-?[\d.]+"', value) else ""
            raise ValueError(f"`{name}` is {value:.80}, but must be {knob.allowed}{hint}") from None
    return nest(accepted)


def flatten(design: Mapping[str, Any], space: Space, prefix: str = "") -> dict[str, Any]:
    """Values by their dotted names."""
    flat: dict[str, Any] = {}
    for key, value in design.items():
        name = prefix + key
        nested = isinstance(value, dict) and value and name not in space
        values = flatten(value, space, f"{name}.") if nested else {name: value}
        twice = [knob for knob in values if knob in flat]
        if twice:
            raise ValueError(f"`{twice[0]:.80}` is set twice: keep one")
        flat |= values
    return flat


def nest(flat: Mapping[str, Any]) -> dict[str, Any]:
    design: dict[str, Any] = {}
    for name, value in flat.items():
        *parents, leaf = name.split(".")
        node = design
        for parent in parents:
            node = node.setdefault(parent, {})
        node[leaf] = value
    return design


def knob_values(data: bytes, space: Space) -> Values:
    """Of a design's file. Raises ValueError unless the design is in the space."""
    return flatten(accept_design(parse_json(data), space), space)


def design_text(values: Values) -> str:
    return json.dumps(nest(values), indent=1) + "\n"


def _match(value: Any, choices: list[Any]) -> Any:
    exact = [choice for choice in choices if choice == value and isinstance(choice, bool) == isinstance(value, bool)]
    spelling = str(value).strip().lower()
    loose = [choice for choice in choices if isinstance(choice, str) and choice.lower() == spelling]
    if exact or len(loose) == 1:
        return (exact or loose)[0]
    raise ValueError(value)
