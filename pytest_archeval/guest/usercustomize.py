"""Python imports this at its start in an L2 workspace. It tells `executions.py` of each module that is imported."""

from __future__ import annotations

import os
import sys
from _frozen_importlib_external import PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType


class ReportingFinder:
    """Finds what Python's own finder would find next."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        if spec and spec.origin and not spec.origin.startswith("/opt/base/"):
            try:
                os.execv("/proc/archeval-import", [name, spec.origin])
            except (OSError, ValueError):
                return spec
        return spec


sys.meta_path.insert(sys.meta_path.index(PathFinder), ReportingFinder)
