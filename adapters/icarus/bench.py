"""Run a design under a hidden testbench."""

import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_archeval.guest.kit import BuildFail, Crash, Metrics, run

from .confinement import COMPILE, VerilogDesign

VERILOG = (".v", ".sv")
_TIMESCALE = re.compile(r"^\s*`timescale.*", re.MULTILINE)
_METRIC = re.compile(r"^METRIC (\w+) +([-+.\de]+)$", re.MULTILINE)


@dataclass(frozen=True)
class Report:
    passed: bool
    output: str

    @property
    def metrics(self) -> Metrics:
        return {name: float(value) for name, value in _METRIC.findall(self.output)}

    @property
    def excerpt(self) -> str:
        return self.output[-2000:].strip() or "the testbench printed nothing"


class Testbench:
    """A workload: one Verilog file, or a directory of them with the data files that they read."""

    def __init__(self, workload: Path, parameters: Mapping[str, Any]) -> None:
        self._top = parameters.get("testbench", "tb")
        self._passes = parameters.get("passes", "^PASS$")
        files = sorted(workload.iterdir()) if workload.is_dir() else [workload]
        self._text = "\n".join(path.read_text(errors="replace") for path in files if path.suffix in VERILOG)
        self._timescale = found[0] if (found := _TIMESCALE.search(self._text)) else "`timescale 1ns/1ns"
        self._directory = Path("run")
        self._directory.mkdir(exist_ok=True)
        for path in files:
            shutil.copyfile(path, self._directory / path.name)

    def run(self, design: VerilogDesign, beside: str = "") -> Report:
        """`beside` is further Verilog of the testbench's."""
        program = self._compile(design.source.read_text(), beside)
        design.check_in_bench(program.read_text(errors="replace"))
        return self._simulate(program)

    def run_trusted(self, verilog: str, options: Sequence[str]) -> Report:
        """For Verilog that a tool of ours wrote."""
        return self._simulate(self._compile(verilog, "", options))

    def _compile(self, design: str, beside: str, options: Sequence[str] = ()) -> Path:
        """As two compilation units, which share no macro and no declaration."""
        units = {Path("testbench.sv"): f"{self._text}\n{beside}", Path("design.sv"): design}
        for path, text in units.items():
            path.write_text(f"{self._timescale.strip()}\n{text}")
        program = Path("bench.vvp").absolute()
        try:
            run([*COMPILE, "-u", "-I/adapters", *options, "-s", self._top, "-o", program, *units])
        except Crash as errors:
            print(errors)
            raise BuildFail("the design does not fit the testbench: check the module's name and ports") from None
        return program

    def _simulate(self, program: Path) -> Report:
        output = run(["vvp", "-n", program, "-none"], cwd=self._directory)
        passes, fails = (re.search(pattern, output, re.MULTILINE) for pattern in (self._passes, "^FAIL"))
        return Report(bool(passes and not fails), output)
