"""Read a Markdown brief: objective, domain knowledge, evaluator, designs and acceptance rule."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from pydantic import TypeAdapter, ValidationError

from ..sandbox.trees import list_files
from ..schema.card import Card, RelativePath
from ..schema.challenge import CARD
from ..schema.documents import parse_yaml, problems, suggest
from ..schema.errors import BadInput
from .drafts import Draft

SECTIONS = ("objective", "domain knowledge", "evaluator", "designs", "acceptance")
MAX_BRIEF = 1 << 20
_ALIASES = {"acceptance rule": "acceptance"}
_PATH: TypeAdapter[str] = TypeAdapter(RelativePath)
_BOUNDS = {">=": "min", "≥": "min", "at least": "min", "<=": "max", "≤": "max", "at most": "max"}
_RULE = re.compile(rf"(\w+)\s*(?:is\s+)?({'|'.join(_BOUNDS)})\s*([-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?)\.?")
_LINK = re.compile(r"\[([^\]]+)\]\(([^)]+)\)")


class BadBrief(BadInput):
    def __init__(self, section: str, problem: str) -> None:
        super().__init__(f"section `{section.capitalize()}`: {problem}")


@dataclass
class Brief:
    title: str = ""
    prose: dict[str, str] = field(default_factory=dict)
    """The sections that the agent reads."""
    card: dict[str, Any] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    accept: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def parse(cls, text: str, beside: Path | None = None) -> "Brief":
        """Links to files are followed from the directory `beside`, and without one refused."""
        if len(text) > MAX_BRIEF:
            raise BadInput(f"the brief is longer than {MAX_BRIEF} characters: link to large files")
        tokens = MarkdownIt().parse(text)
        brief = cls(next((tokens[at + 1].content for at, token in enumerate(tokens) if token.tag == "h1"), ""))
        for section, body, source in _sections(tokens, text.split("\n")):
            try:
                brief._read(section, body, source, beside)
            except ValidationError as error:
                raise BadBrief(section, problems(error)[0]) from None
            except ValueError as error:
                raise BadBrief(section, str(error)) from None
        return brief

    def completed_by(self, other: "Brief") -> "Brief":
        """What this brief states stands."""
        return Brief(
            self.title or other.title,
            other.prose | self.prose,
            other.card | self.card,
            other.files | self.files,
            self.accept or other.accept,
        )

    def gaps(self) -> Iterator[BadBrief]:
        if "objective" not in self.prose:
            yield BadBrief("objective", "is missing or empty: say what is to be designed")
        if "metric" not in self.card:
            yield BadBrief("evaluator", f"names no metric: add a block ```yaml {CARD} with `metric`")
        if self.card.get("adapter", "script") == "script" and "evaluate.sh" not in self.files:
            yield BadBrief("evaluator", "has no program: add a block ```sh evaluate.sh, or name an `adapter`")
        if not self._below("workloads"):
            yield BadBrief("evaluator", "has no workload: add a block such as ```json workloads/small.json")
        for design in ("starter", "reference"):
            if not self._below(design):
                yield BadBrief("designs", f"has no {design}: add a block such as ```json {design}/design.json")
        if not self.accept:
            yield BadBrief("acceptance", "has no rule: add a list item such as `score >= 1.2`")

    def draft(self, name: str) -> Draft:
        """Raises BadInput, with every section that is incomplete."""
        gaps = list(self.gaps())
        if gaps:
            raise BadInput("\n".join(map(str, gaps)))
        card = {"title": self.title or name, "domain": "custom", "adapter": "script"}
        fields = card | {"deliverables": list(self._below("reference"))} | self.card | {"accept": self.accept}
        prompt = self.prose["objective"]
        if "domain knowledge" in self.prose:
            prompt += f"\n\n## Domain knowledge\n\n{self.prose['domain knowledge']}"
        files = {"prompt.md": f"{prompt}\n".encode()}
        metric = fields["metric"]
        if isinstance(metric, dict) and str(metric.get("kind", "ratio")).lower() == "ratio":
            fields.setdefault(
                "baseline", {"description": "A plain design" if self._below("baseline") else "The starter"}
            )
            files |= {f"baseline/{path}": data for path, data in self._below("starter").items()}
        try:
            Card.model_validate(fields)
        except ValidationError as error:
            problem = problems(error)[0]
            raise BadBrief("acceptance" if problem.startswith("accept") else "evaluator", problem) from None
        return Draft(fields, files | self.files)

    def _below(self, directory: str) -> dict[str, bytes]:
        prefix = f"{directory}/"
        return {path.removeprefix(prefix): data for path, data in self.files.items() if path.startswith(prefix)}

    def _read(self, section: str, body: Sequence[Token], source: str, beside: Path | None) -> None:
        items = [body[at + 2].content for at, token in enumerate(body[:-2]) if token.type == "list_item_open"]
        # A file's block opens with a language and a path.
        blocks = [(token.info.split()[1], token.content) for token in body if len(token.info.split()) == 2]
        if section in ("objective", "domain knowledge"):
            if blocks:
                raise ValueError(f"the agent reads all of it: move {blocks[0][0]} to Evaluator or Designs")
            self.prose |= {section: source} if source else {}
        elif section == "acceptance":
            self.accept = [_rule(item) for item in items]
        else:
            for path, content in blocks:
                self._add(path, content.encode())
            for link in filter(None, map(_LINK.fullmatch, items)):
                for path, file in _linked(link[1].strip("`/"), link[2], beside).items():
                    self._add(path, file.read_bytes())

    def _add(self, path: str, data: bytes) -> None:
        if _PATH.validate_python(path) in self.files or (path == CARD and self.card):
            raise ValueError(f"{path} is given twice: keep one")
        if path == "prompt.md":
            raise ValueError("prompt.md is made from Objective and Domain knowledge: remove it")
        if path != CARD:
            self.files[path] = data
            return
        fields = parse_yaml(data)
        if not isinstance(fields, dict) or "accept" in fields:
            raise ValueError(f"{CARD} must hold fields of the card, one `name: value` a line, but not `accept`")
        self.card = fields


def _sections(tokens: Sequence[Token], lines: Sequence[str]) -> Iterator[tuple[str, Sequence[Token], str]]:
    """The name, tokens and source text of each section."""
    headings = [
        (at, token.map)
        for at, token in enumerate(tokens)
        if (token.type, token.tag, token.level) == ("heading_open", "h2", 0) and token.map
    ]
    ends = [(at, span[0]) for at, span in headings[1:]] + [(len(tokens), len(lines))]
    seen = set()
    for (at, span), (end, last_line) in zip(headings, ends, strict=False):
        heading = tokens[at + 1].content.strip().lower()
        name = _ALIASES.get(heading, heading)
        if name not in SECTIONS:
            raise BadBrief(heading[:60], f"is unknown: {suggest(heading[:60], SECTIONS)}")
        if name in seen:
            raise BadBrief(name, "appears twice: merge the two")
        seen.add(name)
        yield name, tokens[at + 3 : end], "\n".join(lines[span[1] : last_line]).strip()


def _rule(item: str) -> dict[str, Any]:
    rule = _RULE.fullmatch(item.replace("`", "").strip())
    if not rule:
        raise ValueError(f"`{item:.80}` is no rule: write a figure and a bound, as in `score >= 1.2`")
    return {"metric": rule[1], _BOUNDS[rule[2]]: float(rule[3])}


def _linked(path: str, target: str, beside: Path | None) -> dict[str, Path]:
    if beside is None:
        raise ValueError(f"{path} must be written out, not linked")
    source = beside / target
    if source.is_dir():
        return list_files(source, f"{path}/")
    if not source.is_file():
        raise ValueError(f"{source} does not exist: correct the link")
    return {path: source}
