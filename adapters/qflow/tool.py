"""A metered tool: `python3 -m adapters.qflow.tool synthesis|layout TESTBENCH` runs the verifier's flow and gates."""

import json
import os
import sys
from pathlib import Path

from adapters.icarus.bench import Testbench
from adapters.icarus.confinement import VerilogDesign, preprocess
from pytest_archeval.guest.kit import Failure, GateFail, Metrics

from .evaluate import simulate_cells
from .flow import Flow


def main(depth: str, testbench: str) -> None:
    card = json.loads(os.environ["ARCHEVAL_CARD"])
    knobs, *sources = map(Path, card["deliverables"])
    design = VerilogDesign(Path("submission.sv"), card["parameters"]["top"])
    try:
        flow = Flow(design.top, json.loads(knobs.read_bytes()))
        preprocess(sources, design.source)
        design.check_alone()
        for metrics in flow.run(design.source, layout=depth == "layout"):
            _show(metrics)
        _show(simulate_cells(Testbench(Path(testbench), card["parameters"]), flow.netlist))
    except GateFail as failure:
        sys.exit(f"the gate `{failure.gate}` failed\n{failure}")
    except Failure as failure:
        sys.exit(str(failure))


def _show(metrics: Metrics) -> None:
    print("\n".join(f"{name}: {value:g}" for name, value in metrics.items()), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
