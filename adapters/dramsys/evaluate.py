"""Measures the bandwidth that a DDR4-2400 channel delivers to clients that keep it busy."""

import json
import re
from itertools import islice
from pathlib import Path
from typing import Any

from adapters.dram import traffic
from adapters.dram.mapping import address_bits
from adapters.installed.programs import INSTALLATION, run_installed

from pytest_archeval.guest.kit import Crash, Job, Metrics

WIDTHS = {"column": 7, "bank_group": 2, "bank": 2, "row": 15}
BANKS = 16


def simulate(job: Job, workload: Path) -> Metrics:
    clients = traffic.clients(json.loads(workload.read_bytes()))
    length = job.parameters["requests_per_client"]
    players = []
    for index, requests in enumerate(clients):
        lines = (f"0: {'write' if write else 'read'} {address:#x}\n" for address, write in islice(requests, length))
        Path(f"client{index}.stl").write_text("".join(lines))
        players.append({"type": "player", "name": f"client{index}.stl", "clkMhz": 1200, "dataLength": traffic.LINE})

    simulation = {
        "simulationid": "run",
        "memspec": str(INSTALLATION / "configs/memspec/JEDEC_4Gb_DDR4-2400_8bit_A.json"),
        "addressmapping": address_mapping(job.design["mapping"]),
        "mcconfig": controller(job.design, job.parameters["buffer_entries"]),
        "simconfig": {"DatabaseRecording": False, "SimulationProgressBar": False, "StoreMode": "NoStorage"},
        "tracesetup": players,
    }
    Path("simulation.json").write_text(json.dumps({"simulation": simulation}))
    return bandwidth(run_installed("build/bin/DRAMSys", "simulation.json"), length * len(clients))


def address_mapping(knobs: dict[str, Any]) -> dict[str, Any]:
    bits = address_bits(knobs, WIDTHS)
    return {
        "BYTE_BIT": [0, 1, 2],
        "COLUMN_BIT": [3, 4, 5, *bits["column"]],
        "BANKGROUP_BIT": bits["bank_group"],
        "BANK_BIT": bits["bank"],
        "ROW_BIT": bits["row"],
    }


def controller(design: dict[str, Any], entries: int) -> dict[str, Any]:
    sizes = {
        "Bankwise": {"RequestBufferSize": entries // BANKS},
        "ReadWrite": {"RequestBufferSizeRead": entries // 2, "RequestBufferSizeWrite": entries // 2},
        "Shared": {"RequestBufferSize": entries},
    }
    return sizes[design["buffer"]] | {
        "SchedulerBuffer": design["buffer"],
        "Scheduler": design["scheduler"],
        "PagePolicy": design["page_policy"],
        "CmdMux": "Oldest",
        "RespQueue": "Fifo",
        "Arbiter": "Simple",
        "PowerDownPolicy": "NoPowerDown",
        "RefreshPolicy": "AllBank",
        "RefreshMaxPostponed": 0,
        "RefreshMaxPulledin": 0,
    }


def bandwidth(output: str, requests: int) -> Metrics:
    """From the simulated picoseconds, since the printed bandwidth has only two decimals."""
    stats = dict(re.findall(r"(\w+::\w+): +(\S+)", output))
    if stats.get("controller0::NumberOfRequests") != str(requests) or "without explicit sc_stop" in output:
        raise Crash(f"DRAMSys did not report all {requests} requests as served\n{output[-2000:]}")
    return {"bandwidth": requests * traffic.LINE * 1000 / float(stats["Simulator::SimulationTicks"])}
