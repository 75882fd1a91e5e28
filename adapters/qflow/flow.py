"""The steps of qflow, and the gates after each. qflow's exit status is never taken as proof of success."""

import re
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pytest_archeval.guest.kit import Crash, GateFail, Metrics

from .drc import DEF_UNITS, violations, with_stray_vias_moved
from .synthesis import TECHNOLOGY, cell_area, elaborate, prove_equivalent
from .timing import read_timing

MAPPINGS = {"area": "+strash;dc2;dch;amap;topo", "delay": "+strash;dch;map,-D,{target:d};topo"}
"""ABC's script for each value of the knob `mapping`.

`map` saves area on every path that is faster than both its target and the longest path. The target is a knob, because a
design could otherwise raise it only with a long path that serves no purpose.
"""
_QUICK_ANNEALING = "TWSC*fast : 4"
_DEFAULTS = {"delay_target_ps": 0, "density": 1.0, "aspect_ratio": 0.75, "routing_layers": 6}


class Flow:
    """A qflow project in the working directory."""

    def __init__(self, top: str, knobs: Mapping[str, Any]) -> None:
        self._top = top
        self._knobs: dict[str, Any] = _DEFAULTS | dict(knobs)
        self._generic = Path(f"source/{top}.v")
        self._layout = Path(f"layout/{top}.def")
        self.netlist = Path("netlist.v")
        """The cells after the latest step, without fillers."""

    def run(self, rtl: Path, layout: bool) -> Iterator[Metrics]:
        """The figures and gates, as each becomes known. Raises at the first gate that fails."""
        self._configure()
        elaborate(rtl, self._top, self._generic)
        self._step("synthesize", expects="Synthesis script ended")
        if layout:
            self._step("place", expects="Placement script ended")
            yield {"area_um2": self._die_area()}
            yield self.routing()
        self._take_netlist()
        if not layout:
            yield {"area_um2": cell_area(self.netlist)}
        yield self.equivalence()
        yield self.timing("backanno" if layout else "sta")
        if layout:
            self.extract()
            yield self.drc()
            yield self.lvs()

    def routing(self) -> Metrics:
        log = self._step("route")
        summary = "\n".join(re.findall(r"^Final: .*", log, re.MULTILINE))
        return _gate("routing", "No failed routes!" in summary and "Router script ended" in log, summary or log[-600:])

    def equivalence(self) -> Metrics:
        prove_equivalent(self._generic, self.netlist, self._top)
        return {"equivalence": 1}

    def timing(self, step: str) -> Metrics:
        found, period = read_timing(self._step(step)), self._knobs["clock_period_ns"]
        evidence = f"the shortest clock period is {found.shortest_period_ns:g} ns\n{found.critical_path}"
        _gate("timing", found.holds, "a hold time is violated")
        _gate("timing", found.shortest_period_ns <= period, evidence)
        print(evidence)
        return {"timing": 1, "clock_period_ns": period, "shortest_period_ns": found.shortest_period_ns}

    def extract(self) -> None:
        for stale in self._layout.parent.glob("*.mag"):
            stale.unlink()
        self._step("migrate", expects="Migration script ended")

    def drc(self) -> Metrics:
        errors, routed = violations(self._layout.parent, self._top), self._layout.read_text()
        if (repaired := with_stray_vias_moved(routed, errors)) != routed:
            self._layout.write_text(repaired)
            self.extract()
            errors = violations(self._layout.parent, self._top)
        return _gate("drc", not errors, "\n".join(f"{error.rule} at {error.centre}" for error in errors[:20]))

    def lvs(self) -> Metrics:
        log = self._step("lvs")
        return _gate("lvs", "Circuits match uniquely" in log and "\nTotal errors = 0\n" in log, log[-600:])

    def _configure(self) -> None:
        knobs = self._knobs
        for directory in ("source", "synthesis", "layout"):
            Path(directory).mkdir()
        Path("source/keep.ys").write_text(f"hierarchy -top {self._top}\nproc\ntechmap\nopt_clean\n")
        target = max(knobs["delay_target_ps"], 1)  # ABC refuses 0
        variables = {
            "yosys_script": "keep.ys",
            "abc_script": MAPPINGS[knobs["mapping"]].format(target=target),
            "fanout_options": f"-l {knobs['buffer_latency_ps']:d} -c 20",
            "initial_density": f"{knobs['density']:f}",
            "route_layers": f"{knobs['routing_layers']:d}",
            "vesta_options": "--long --num-paths 100000",
            "run_vesta": 1,
        }
        Path("project_vars.sh").write_text("".join(f'set {name} = "{value}"\n' for name, value in variables.items()))
        placer = (TECHNOLOGY / "osu018.par").read_text()
        placer = re.sub(r"(?<=chip\.aspect\.ratio : ).*", f"{knobs['aspect_ratio']:f}", placer)
        Path(f"layout/{self._top}.par").write_text(f"{placer}\n{_QUICK_ANNEALING}\n")

    def _step(self, name: str, expects: str = "") -> str:
        """Returns the step's log."""
        log = Path("log", {"synthesize": "synth", "backanno": "post_sta"}.get(name, name)).with_suffix(".log")
        log.unlink(missing_ok=True)
        done = subprocess.run(
            ["qflow", name, "-T", TECHNOLOGY.name, self._top],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if not log.is_file() or expects not in (text := log.read_text(errors="replace")):
            raise Crash(f"qflow {name} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return text

    def _take_netlist(self) -> None:
        lines = Path(f"synthesis/{self._top}.rtlnopwr.v").read_text().splitlines(keepends=True)
        self.netlist.write_text("".join(line for line in lines if not line.startswith("FILL ")))

    def _die_area(self) -> float:
        layout = self._layout.read_text()
        (corners,) = re.findall(r"^DIEAREA \( (\S+) (\S+) \) \( (\S+) (\S+) \)", layout, re.MULTILINE)
        left, bottom, right, top = map(float, corners)
        return (right - left) * (top - bottom) / DEF_UNITS**2


def _gate(name: str, passed: bool, evidence: str) -> Metrics:
    if not passed:
        raise GateFail(name, evidence)
    return {name: 1}
