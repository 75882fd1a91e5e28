"""CVDP's problems that need only Icarus Verilog and cocotb, from one of its JSONL files."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError

from ...schema.card import RelativePath
from ...schema.documents import parse_yaml, problems, read_text
from ...schema.errors import BadInput
from .problems import Problem, Unsupported

MOST_BYTES = 256 << 20
_COMMERCIAL = {"cid012", "cid013", "cid014"}
_VERILOG = (".v", ".sv", ".vh", ".svh")
_PYTEST = re.compile(r"\bpytest\s+([^&;|\"']*/(src/\S+\.py)[^&;|\"']*)")
_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? ")
_SETTING = re.compile(r"^\s*(\w+)\s*=[ \t]*(.*?)\s*$", re.MULTILINE)
_RULES = (
    "Deliver the design in {}. It may print, but it may use no system task that reads or writes a file or ends the "
    "simulation, such as `$dumpfile` or `$finish`, nor name one in a comment."
)

Files = dict[RelativePath, str]


def _at(*paths: list[str], **options: Any) -> Any:
    return Field(validation_alias=AliasChoices(*(AliasPath(*path) for path in paths)), **options)


class _Row(BaseModel):
    """An agentic problem has these fields at its top, and the others have them in `input` and `output`."""

    id: str
    categories: list[str] = []
    prompt: str = _at(["prompt"], ["input", "prompt"])
    context: Files = _at(["context"], ["input", "context"], default={})
    answers: Files = _at(["output", "context"], default={})
    patch: Files = {}
    harness: Files | None = _at(["harness", "files"], ["harness"], default=None)


class _Service(BaseModel):
    """Of the harness's docker-compose.yml."""

    command: str | list[str] = ""
    env_file: str | list[str] = []
    working_dir: str = "/code/rundir"


class _Compose(BaseModel):
    services: dict[str, _Service] = Field(min_length=1)


class _Run(BaseModel):
    """An entry of the cocotb adapter's runs.json."""

    arguments: list[str]
    environment: dict[str, str]
    directory: str


class _LeftOut(Exception):
    pass


def read(file: Path) -> Iterator[Problem | Unsupported]:
    if not file.is_file():
        raise BadInput(f"{file} is not a file: name one of CVDP's .jsonl files")
    if file.stat().st_size > MOST_BYTES:
        raise BadInput(f"{file} is larger than {MOST_BYTES >> 20} MB: split it")
    lines = [(number, line) for number, line in enumerate(read_text(file).split("\n"), 1) if line.strip()]
    if not lines:
        raise BadInput(f"{file} is empty: name one of CVDP's .jsonl files")
    for number, line in lines:
        try:
            row = _Row.model_validate_json(line)
        except ValidationError as error:
            raise BadInput(f"{file}, line {number}: not a problem of CVDP: {problems(error)[0]}") from None
        name = row.id.removeprefix("cvdp_")
        try:
            yield _problem(name, row)
        except _LeftOut as reason:
            yield Unsupported(name, str(reason))


def _problem(name: str, row: _Row) -> Problem:
    if not row.harness:
        raise _LeftOut("it has no tests: its answer is judged as text")
    if _COMMERCIAL.intersection(row.categories) or any("__VERIF_EDA_IMAGE__" in text for text in row.harness.values()):
        raise _LeftOut("it needs a commercial simulator")
    runs = _runs(row.harness)
    sources = _sources(runs, row)
    # Any other file of the design may be included by these.
    included = [path for path in row.context | row.answers | row.patch if _is_design(path) and path not in sources]
    deliverables = sources + included
    starter = {path: f"// Write {PurePosixPath(path).name} here.\n" for path in deliverables}
    starter |= {path: text for path, text in row.context.items() if text.strip()}
    if re.search(r"\$(readmem|fopen)", "\n".join([row.prompt, *(starter[path] for path in deliverables)])):
        raise _LeftOut("its design reads a file, which no submission may do")
    solved = {path: text for path, text in row.answers.items() if text.strip()}
    solved |= {path: _patched(row.context.get(path, ""), diff) for path, diff in row.patch.items() if diff.strip()}
    hidden = {path: text.encode(errors="replace") for path, text in row.harness.items() if path.startswith("src/")}
    hidden.pop("src/.env", None)
    return Problem(
        name=name,
        task=f"{row.prompt.strip()}\n\n{_RULES.format(', '.join(f'`{path}`' for path in deliverables))}\n",
        adapter="cocotb",
        parameters={"top": runs[0].environment["TOPLEVEL"], "sources": sources},
        deliverables=deliverables,
        starter=starter,
        solution={path: solved.get(path, starter[path]) for path in deliverables} if solved else {},
        hidden=hidden | {"runs.json": json.dumps([run.model_dump() for run in runs], indent=1).encode()},
    )


def _runs(harness: Mapping[str, str]) -> list[_Run]:
    try:
        compose = _Compose.model_validate(parse_yaml(harness.get("docker-compose.yml", "").encode()))
    except ValueError:
        raise _LeftOut("it has no docker-compose.yml that can be read") from None
    runs = []
    for name, service in compose.services.items():
        found = _PYTEST.search(" ".join(_listed(service.command)))
        script = harness.get(found[2], "") if found else ""
        settings = "\n".join(harness.get(str(PurePosixPath(path)), "") for path in _listed(service.env_file))
        environment = {key: value.strip("\"'") for key, value in _SETTING.findall(settings)}
        if tool := re.search(r"yosys|verilator", f"{script} {environment.get('SIM')}", re.IGNORECASE):
            raise _LeftOut(f"it needs {tool[0].title()}")
        on_icarus = environment.get("SIM", "icarus") == "icarus" and {"TOPLEVEL", "VERILOG_SOURCES"} <= set(environment)
        if not (found and on_icarus and "cocotb" in script):
            raise _LeftOut(f"its service `{name}` is no cocotb test on Icarus Verilog")
        runs.append(_Run(arguments=shlex.split(found[1]), environment=environment, directory=service.working_dir))
    return runs


def _sources(runs: list[_Run], row: _Row) -> list[str]:
    """The files that the tests compile, in their order."""
    paths = [path.removeprefix("/code/") for run in runs for path in run.environment["VERILOG_SOURCES"].split()]
    for path in paths:
        if not _is_design(path):
            raise _LeftOut(f"its tests compile {path} with the design, which could then reach into it")
        if path not in row.context | row.answers | row.patch:
            raise _LeftOut(f"its tests compile {path}, which the problem neither gives nor asks for")
    if not paths:
        raise _LeftOut("its tests compile no file")
    return list(dict.fromkeys(paths))


def _is_design(path: str) -> bool:
    return path.startswith("rtl/") and path.endswith(_VERILOG)


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def _patched(original: str, diff: str) -> str:
    """Apply a unified diff. The import runs the result, so a wrong one is found out."""
    old, new, at = original.split("\n"), list[str](), None
    for line in diff.removesuffix("\n").split("\n"):
        if hunk := _HUNK.match(line):
            # A hunk that removes nothing names the line after which it goes.
            start = int(hunk[1]) - (hunk[2] != "0")
            new += old[at or 0 : start]
            at = start
        elif at is not None and not line.startswith("\\"):
            new += [] if line.startswith("-") else [line[1:]]
            at += not line.startswith("+")
    return "\n".join(new + old[at or 0 :])
