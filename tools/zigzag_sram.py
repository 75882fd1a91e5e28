"""Regenerates adapters/zigzag/workspace/sram.csv with the copy of CACTI 7 that zigzag-dse ships.

Run it from the repository's root, with zigzag-dse installed.
"""

import csv
import shutil
import subprocess
import tempfile
from pathlib import Path

import zigzag
from zigzag.hardware.architecture.get_cacti_cost import CactiConfig

TABLE = Path("adapters/zigzag/workspace/sram.csv")
SIZES_KB = [2**power for power in range(1, 11)]
PORT_BITS = 128


def measure(cacti: Path, size_kb: int) -> list[float]:
    """Area in mm², and the energies of a read and a write in pJ."""
    config = CactiConfig()
    config.change_default_value(
        ["technology", "cache_size", "line_size", "IO_bus_width"], [0.032, size_kb * 1024, PORT_BITS // 8, PORT_BITS]
    )
    name = f"{size_kb}.cfg"
    config.write_config([f"{o['string']}{o['default']}\n" for o in config.config_options.values()], str(cacti / name))
    subprocess.run(["./cacti", "-infile", name], cwd=cacti, check=True, capture_output=True)
    (row,) = csv.DictReader((cacti / f"{name}.out").read_text().splitlines(), skipinitialspace=True)
    energies = [round(float(row[f"Dynamic {access} energy (nJ)"]) * 1000, 2) for access in ("read", "write")]
    return [round(float(row["Area (mm2)"]), 4), *energies]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, TABLE.open("w") as table:
        cacti = shutil.copytree(Path(zigzag.__file__).parent / "cacti/cacti_master", Path(scratch, "cacti"))
        (cacti / "cacti").chmod(0o755)
        writer = csv.writer(table, lineterminator="\n")
        writer.writerow(["size_kb", "area_mm2", "read_pj", "write_pj"])
        writer.writerows([size_kb, *measure(cacti, size_kb)] for size_kb in SIZES_KB)


if __name__ == "__main__":
    main()
