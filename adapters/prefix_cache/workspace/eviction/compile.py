"""Compile an eviction policy as the verifier does, and print the size of its state."""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from runpy import run_path

HERE = Path(__file__).resolve().parent
DEFAULT_BLOCKS = 4096


@contextmanager
def as_replacement_policy(source: Path) -> Iterator[Path]:
    """The file that policy/compile.py is to compile for this eviction policy."""
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("eviction.h", "message.h", "replacement.cc"):
            shutil.copyfile(HERE / name, Path(scratch, name))
        shutil.copyfile(source, Path(scratch, "eviction.cc"))
        yield Path(scratch, "replacement.cc")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--cache-blocks", type=int, default=DEFAULT_BLOCKS, help="the task's (default: %(default)s)")
    options = parser.parse_args()
    compiler = run_path(str(HERE.parent / "policy/compile.py"))
    try:
        with as_replacement_policy(options.source) as wrapped:
            size = compiler["compile_policy"](wrapped, options.source.with_suffix(".so"), options.cache_blocks)
    except (OSError, compiler["CompileError"], compiler["RuleError"]) as error:
        sys.exit(str(error))
    print(f"{options.source}: {size.state} bytes of state")
    print(f"Its code takes {size.code} bytes. Those beyond {compiler['FREE_CODE_BYTES']} count as state.")
