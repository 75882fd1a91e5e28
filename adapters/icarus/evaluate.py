"""Test a submitted design, or a submitted checker, with Icarus Verilog."""

import json
from collections.abc import Mapping
from pathlib import Path

from pytest_archeval.guest.kit import GateFail, Job, Metrics

from .bench import VERILOG, Testbench
from .confinement import PURE, RANDOM, VerilogDesign, preprocess

MUTANTS = "mutants.json"


def build(job: Job) -> Metrics:
    sources = [job.submission / name for name in job.deliverables if name.endswith(VERILOG)]
    preprocess(sources, submitted(job).source)
    submitted(job).check_alone()
    return {}


def simulate(job: Job, workload: Path) -> Metrics:
    bench = Testbench(workload, job.parameters)
    if (workload / MUTANTS).is_file():
        return _kill_mutants(submitted(job), bench, workload)
    report = bench.run(submitted(job))
    if not report.passed:
        raise GateFail("function", report.excerpt)
    return report.metrics | {"function": 1}


def submitted(job: Job) -> VerilogDesign:
    calls = PURE + RANDOM if job.parameters.get("random") else PURE
    return VerilogDesign(job.built / "submission.sv", job.parameters["top"], calls)


def _kill_mutants(checker: VerilogDesign, bench: Testbench, workload: Path) -> Metrics:
    """Each variant runs in a process of its own, so the checker can tell them apart only by their behaviour."""
    plan = json.loads((workload / MUTANTS).read_bytes())
    golden = Path("/challenge", plan["design"]).read_text()
    for name, edits in {"the correct design": {}, **plan["correct"]}.items():
        if not (report := bench.run(checker, edited(golden, edits))).passed:
            raise GateFail("no_false_alarm", f"on {name}: {report.excerpt}")
    killed = [not bench.run(checker, edited(golden, edits)).passed for edits in plan["faulty"].values()]
    return {"no_false_alarm": 1, "killed": sum(killed) / len(killed)}


def edited(text: str, edits: Mapping[str, str]) -> str:
    for old, new in edits.items():
        if text.count(old) != 1:
            raise ValueError(f"{MUTANTS}: `{old}` must occur exactly once in the design")
        text = text.replace(old, new)
    return text
