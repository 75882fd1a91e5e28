"""Regenerate adapters/rvsim/workspace/costs.json: power laws that are fitted to the CACTI of McPAT 1.3.

Usage: python tools/rvsim_costs.py MCPAT_DIR, where `cacti/cacti` has been built. It needs SciPy.
The core's areas are copied from the table that tools/riscv_costs.py writes.
"""

import itertools
import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from riscv_costs import COSTS as MCPAT_COSTS
from riscv_costs import Options, cache_options, cacti, table_text
from scipy.optimize import lsq_linear

COSTS = Path(__file__).parents[1] / "adapters/rvsim/workspace/costs.json"


def ports(read_write: int, read: int = 0, write: int = 0, search: int = 0) -> Options:
    names = "read-write port", "exclusive read port", "exclusive write port", "search port"
    return dict(zip(names, (read_write, read, write, search), strict=True))


def words(entries: int) -> Options:
    """An array of 64-bit words."""
    return cache_options(8 * entries, 1, "itrs-hp", "normal", 64) | {r"block size \(bytes\)": 8, "cache type": '"ram"'}


def searched(entries: int, count: int, tag_bits: int) -> Options:
    """A fully associative array, with `count` ports of each kind."""
    associative = {"cache type": '"cache"', "associativity": 0, r"tag size \(b\)": tag_bits}
    return words(entries) | associative | ports(0, count, count, count)


def l1(kib: int, ways: int) -> Options:
    return cache_options(kib * 1024, ways, "itrs-hp", "fast", 64)


# For each array: what CACTI is asked, and the values of each variable at which it is asked.
ARRAYS: dict[str, tuple[Callable[..., Options], dict[str, Sequence[int]]]] = {
    "issue_queue": (lambda n, width: searched(n, width, 16), {"entries": (16, 32, 64, 96), "width": (2, 3, 4, 6)}),
    "address_queue": (lambda n, count: searched(n, count, 40), {"entries": (16, 32, 64), "ports": (1, 2)}),
    "registers": (
        lambda n, width: words(n) | ports(0, 2 * width, width),
        {"entries": (64, 128, 256), "width": (2, 4, 6)},
    ),
    "rob": (lambda n, width: words(n) | ports(0, width, width), {"entries": (32, 96, 256), "width": (2, 4, 6)}),
    "table": (lambda kib: words(kib * 128), {"kib": (2, 8, 32)}),
    "l1i": (l1, {"kib": (8, 16, 64), "ways": (2, 4, 8)}),
    "l1d": (lambda kib, ways: l1(kib, ways) | ports(1, 1), {"kib": (8, 32, 128), "ways": (2, 4, 8)}),
    "l2": (
        lambda kib, ways: cache_options(kib * 1024, ways, "itrs-lstp", "sequential", 512),
        {"kib": (32, 128, 512), "ways": (4, 16)},
    ),
}


def power_law(names: Sequence[str], points: Sequence[Sequence[int]], values: Sequence[float]) -> dict[str, float]:
    """The best fit in which no exponent is negative, so that more is never smaller or faster."""
    logs = np.column_stack([np.ones(len(points)), np.log(points)])
    fit = lsq_linear(logs, np.log(values), bounds=([-np.inf] + [0] * len(names), np.inf))
    print(f"  largest error {np.abs(np.expm1(fit.fun)).max():.0%}")
    exponents = {name: round(float(exponent), 3) for name, exponent in zip(names, fit.x[1:], strict=True)}
    return {"scale": float(f"{np.exp(fit.x[0]):.4g}"), **exponents}


def main(mcpat: Path) -> None:
    tables = {"core": json.loads(MCPAT_COSTS.read_bytes())["core"], "ns": {}, "mm2": {}}
    for line in tables["core"].values():
        # rvsim has one pool of registers, and McPAT gives both kinds the same area.
        line["registers"] = line.pop("int_registers")
        del line["fp_registers"]
    for name, (options, variables) in ARRAYS.items():
        points = list(itertools.product(*variables.values()))
        results = [cacti(mcpat, options(*point)) for point in points]
        # McPAT gives the areas of the core's arrays.
        for unit in ("ns", "mm2") if "kib" in variables else ("ns",):
            print(name, unit, end="")
            tables[unit][name] = power_law(list(variables), points, [result[unit] for result in results])
    COSTS.write_text(table_text(tables))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
