"""DataTables, which sorts, filters and pages the trials. The `itables` package ships it."""

from functools import cache
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path


@cache
def source() -> str | None:
    """A JavaScript module whose default export is DataTable. Importing `itables` itself would import pandas.

    None in a broken installation, which is no reason to end a run without its page.
    """
    try:
        path = distribution("itables").locate_file("itables/html/dt_bundle.js")
        return Path(str(path)).read_text(encoding="utf-8")
    except (PackageNotFoundError, FileNotFoundError):
        return None
