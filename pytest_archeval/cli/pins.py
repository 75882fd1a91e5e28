"""`archeval pin ADAPTER`."""

from argparse import Namespace

from ..verifier.pins import write_lock
from .context import project


def pin(arguments: Namespace) -> int:
    adapter = project(arguments).adapters.load(arguments.adapter)
    path = write_lock(adapter)
    print(f"wrote {path}: keep it with the adapter" if path else f"{adapter.name} names no package")
    return 0
