"""`archeval pin ADAPTER`."""

from argparse import Namespace

from ..verifier.pins import write_lock
from .context import adapters, project_root


def pin(arguments: Namespace) -> int:
    adapter = adapters(project_root()).load(arguments.adapter)
    path = write_lock(adapter)
    print(f"wrote {path}: keep it with the adapter" if path else f"{adapter.name} names no package")
    return 0
