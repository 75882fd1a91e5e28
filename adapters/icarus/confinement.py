"""The rules that leave submitted Verilog nothing but its ports.

They are checked on what Icarus compiled, not on the source, so no spelling gets round them. A design that elaborates
on its own names nothing in a testbench; one without system tasks can neither read a file nor print nor stop.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_archeval.guest.kit import BuildFail, Reject, run

PURE = ("$clog2", "$countbits", "$countones", "$isunknown", "$onehot", "$onehot0", "$size")
RANDOM = ("$random", "$urandom", "$urandom_range", "$time")
COMPILE = ("iverilog", "-g2012")

_DIRECTIVE = re.compile(r"`(?!(?:timescale|default_nettype|resetall|celldefine|endcelldefine)\s)")
_SYSTEM_CALL = re.compile(r'(?:%vpi_\S+|\.sfunc\S*) \d+ \d+ "([^"]+)"')
_INTERNAL = "$ivl_"
_SCOPE = re.compile(r'^(S_\w+) \.scope (\S+), ".*" "(.*)" .*?(?:, (S_\w+))?;$', re.MULTILINE)
_PARAMETER = re.compile(r'^P_\w+ \.param/\w+ "(.*?)" 0 \d+ \d+, (.*);', re.MULTILINE)
_VECTOR = re.compile(r"(\+?)C4<([01xz]+)>")
_SEVERAL_DRIVERS = re.compile(r"^v\w+ \.net\S* .*, RS_\w+;", re.MULTILINE)


@dataclass(frozen=True)
class VerilogDesign:
    source: Path
    """Preprocessed."""
    top: str
    calls: Collection[str] = PURE
    """The system functions that it may call."""

    def check_alone(self, overrides: Sequence[str] = ()) -> dict[str, str]:
        """Returns the parameters of the top module."""
        run([*COMPILE, "-s", self.top, *overrides, "-o", "alone.vvp", self.source], fails_with=BuildFail)
        program = Path("alone.vvp").read_text(errors="replace")
        for name in _SYSTEM_CALL.findall(program):
            if name not in self.calls and not name.startswith(_INTERNAL):
                raise Reject(f"{name} is not allowed in a submission: it may call only {', '.join(self.calls)}")
        if "%force/" in program or ".island " in program:
            raise Reject("`force` and bidirectional switches are not allowed in a submission")
        return next(_instances(program, self.top))

    def check_in_bench(self, program: str) -> None:
        """Other parameters can bring other code to life, so it must also stand alone with the testbench's."""
        defaults = self.check_alone()
        for parameters in _instances(program, self.top):
            changed = {name: value for name, value in parameters.items() if value != defaults.get(name)}
            overrides = [f"-P{self.top}.{name}={_literal(value)}" for name, value in changed.items()]
            if changed and self.check_alone(overrides) != parameters:
                raise Reject(f"the parameters of {self.top} that the testbench sets must be whole numbers")
        if any(_SEVERAL_DRIVERS.search(body) for inside, _, body in _scopes(program, self.top) if not inside):
            raise Reject(f"a port of {self.top} has several drivers: drive each output once, and no input")


def preprocess(sources: Sequence[Path], out: Path) -> None:
    """Only for a sandbox without hidden files, since it follows `include. A second pass finds nothing left to do."""
    run([*COMPILE, "-E", "-o", out, *sources], fails_with=BuildFail)
    text = _DIRECTIVE.sub(" ", out.read_text(errors="replace"))
    # Icarus only warns of a defparam whose target is missing.
    if re.search(r"\bdefparam\b", text):
        raise Reject("defparam is not allowed in a submission: set parameters with #(...)")
    out.write_text(text)


def _scopes(program: str, top: str) -> Iterator[tuple[bool, bool, str]]:
    """For each scope: whether it is the design's, whether it is the design's top, and its declarations."""
    pieces = _SCOPE.split(program)[1:]
    own: set[str] = set()
    for label, kind, definition, parent, body in zip(*(pieces[at::5] for at in range(5)), strict=True):
        is_top = kind == "module" and definition == top and parent not in own
        if is_top or parent in own:
            own.add(label)
        yield label in own, is_top, body


def _instances(program: str, top: str) -> Iterator[dict[str, str]]:
    return (dict(_PARAMETER.findall(body)) for _, is_top, body in _scopes(program, top) if is_top)


def _literal(value: str) -> str:
    if not (vector := _VECTOR.fullmatch(value)):
        return "0"
    return f"{len(vector[2])}'{'s' if vector[1] else ''}b{vector[2]}"
