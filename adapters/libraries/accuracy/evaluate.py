"""Offers the accuracy measurement at L2, where it counts as a part of the simulator."""

import shutil
from pathlib import Path


def prepare(out: Path) -> None:
    (out / "tools").mkdir(exist_ok=True)
    shutil.copy(Path(__file__).with_name("digits.py"), out / "tools")
