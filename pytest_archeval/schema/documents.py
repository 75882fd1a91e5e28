"""Read JSON and YAML that people and models wrote, within limits, with errors that name the cause."""

import difflib
import json
import math
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from .errors import BadInput

MAX_YAML_BYTES = 256 * 1024
MAX_YAML_VALUES = 100_000
MAX_DEPTH = 32

FENCED = "it is in a Markdown code fence: remove the lines with ```"
_JSON_MISTAKES = {
    r"//|/\*|#": "JSON has no comments: remove the comment",
    r",\s*[\]}]": "a comma follows the last item: remove it",
    "['\u2018\u2019\u201c\u201d]": 'JSON has only straight double quotes: use "',
    r"(?i:true|false|none|null)\b": "JSON spells these true, false and null",
    "\u00a0": "there is a no-break space: use a plain one",
    r"\s*\Z": "the text ends too soon: close every bracket",
}
"""By what stands at the place where the parser gave up."""

M = TypeVar("M", bound=BaseModel)


class Strict(BaseModel):
    """The base of everything that users write by hand: a misspelt field is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _known_fields(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        fields = cls.model_fields
        for key in data:
            if key not in fields:
                raise ValueError(f"unknown field `{key}`: {suggest(str(key), fields)}")
        return {key: value for key, value in data.items() if value is not None}


def suggest(word: str, known: Iterable[str]) -> str:
    """The fix for a name that is not among the known ones."""
    names = list(known)
    close = difflib.get_close_matches(word.lower(), names, n=1)
    if close:
        return f"did you mean `{close[0]}`?"
    return "use one of " + ", ".join(names)


def rename_hint(missing: Path) -> str:
    """The end of a message about a missing file: the fix, if the file is there in another letter case."""
    names = {path.name for path in missing.parent.glob("*")} - {missing.name}
    others = [name for name in names if name.lower() == missing.name.lower()]
    return f": rename {min(others)}" if others else ""


def abridge(names: Sequence[str], limit: int = 5) -> str:
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if len(names) > limit else "")


def decode(data: bytes) -> str:
    """UTF-8 text without its byte-order mark, and with Unix line ends."""
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise ValueError(f"byte {error.start} is not UTF-8: save the file as UTF-8") from None


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except (OSError, ValueError) as error:
        raise BadInput(f"{path}: {getattr(error, 'strerror', error)}") from None


def parse_json(data: bytes) -> Any:
    """Raises ValueError for anything that two readers could understand differently."""
    try:
        value = json.loads(decode(data), object_pairs_hook=_object, parse_constant=_finite, parse_float=_finite)
    except json.JSONDecodeError as error:
        raise json.JSONDecodeError(_json_mistake(error), error.doc, error.pos) from None
    except RecursionError:
        raise ValueError(f"nested deeper than {MAX_DEPTH} levels") from None
    _check_size(value, len(data))
    return value


def parse_yaml(data: bytes) -> Any:
    """Raises ValueError. Aliases are allowed, but count as what they expand to."""
    if len(data) > MAX_YAML_BYTES:
        raise ValueError(f"larger than {MAX_YAML_BYTES // 1024} KB")
    text = decode(data)
    try:
        _check_events(text)
        value = yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        raise ValueError(f"not valid YAML: {_yaml_mistake(text, error)}") from None
    _check_size(value, MAX_YAML_VALUES)
    return value


def load_yaml(path: Path, model: type[M]) -> M:
    try:
        with path.open("rb") as file:
            data = parse_yaml(file.read(MAX_YAML_BYTES + 1))
        if not isinstance(data, dict):
            raise ValueError("must hold fields, one `name: value` a line")
        return model.model_validate(data)
    except ValidationError as error:
        raise BadInput("\n".join(f"{path}: {problem}" for problem in problems(error))) from None
    except (OSError, ValueError) as error:
        raise BadInput(f"{path}: {getattr(error, 'strerror', error)}") from None


def problems(error: ValidationError) -> list[str]:
    """One line for each field that is wrong, with the fix."""
    lines = []
    for item in error.errors():
        message = item["msg"].removeprefix("Value error, ").replace("Input should", "should")
        if item["type"] == "missing":
            message = "is missing: add it"
        elif item["type"] != "value_error":
            message += f", but is {item['input']!r:.60}"
        field = ".".join(map(str, item["loc"]))
        lines.append(f"{field}: {message}" if field else message)
    return lines


def _json_mistake(error: json.JSONDecodeError) -> str:
    """The cause, where it is a common one. The parser itself says only what it expected."""
    if not error.doc.strip():
        return "the file is empty"
    if re.search(r"^[ \t]*```", error.doc, re.MULTILINE):
        return FENCED
    # Python points at a trailing comma from 3.13 on, and before that at the bracket after it.
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if before.endswith(",") and rest.startswith(("]", "}")):
        rest = f",{rest}"
    for pattern, cause in _JSON_MISTAKES.items():
        if re.match(pattern, rest):
            return cause
    if error.msg == "Extra data" or not before:
        return "there is text outside the JSON value: remove it"
    return error.msg


def _yaml_mistake(text: str, error: yaml.YAMLError) -> str:
    if text.lstrip().startswith("```"):
        return FENCED
    said = " ".join(str(error).replace('in "<unicode string>",', "at").split())
    if "\u00a0" in text:
        line = text.count("\n", 0, text.index("\u00a0")) + 1
        return f"{said}. Line {line} has a no-break space: use a plain one"
    return said


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    _refuse_repeats([key for key, _ in pairs])
    return dict(pairs)


def _refuse_repeats(keys: Sequence[Hashable]) -> None:
    if len(set(keys)) < len(keys):
        raise ValueError(f"the key `{Counter(keys).most_common(1)[0][0]}` appears twice: keep one")


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{text:.20} is not a finite number")
    return number


def _check_size(value: Any, budget: int) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        containers = [item for item in level if isinstance(item, dict | list | tuple)]
        budget -= sum(map(len, containers))
        if budget < 0:
            raise ValueError(f"expands to more than {MAX_YAML_VALUES} values")
        level = [child for item in containers for child in (item.values() if isinstance(item, dict) else item)]
        if not level:
            return
    raise ValueError(f"nested deeper than {MAX_DEPTH} levels")


def _check_events(text: str) -> None:
    """Bound nesting and alias expansion before the loader, which recurses and copies merged keys, sees them."""
    total = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _Loader):
        tag = getattr(event, "tag", None)
        if tag:
            raise ValueError(
                f"tags such as `{tag.rpartition(':')[2]:.40}` are not allowed: remove it, or quote the text"
            )
        total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = total - start
        if len(opened) > MAX_DEPTH:
            raise ValueError(f"nested deeper than {MAX_DEPTH} levels")
        if total > MAX_YAML_VALUES:
            raise ValueError(f"expands to more than {MAX_YAML_VALUES} values")


class _Loader(yaml.CSafeLoader):
    """Refuses repeated keys, and reads `1e3` as a number, as YAML 1.2 does."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        _refuse_repeats([key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode)])
        return super().construct_mapping(node, deep)


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+$"), "-+0123456789")
