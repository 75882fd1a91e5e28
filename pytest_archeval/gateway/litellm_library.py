"""All that we need to know of litellm's insides: how to import it quietly, and where it keeps its list of models."""

import json
import os
import threading
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_importing = threading.Lock()
_reading = threading.Lock()


def load_litellm() -> Any:
    """Import litellm, which takes seconds, without letting it read `.env` files or fetch anything."""
    with _importing:
        os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
        os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
        os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
        import litellm
        import litellm.cost_calculator  # Its first call fails without this.

        litellm.suppress_debug_info = True
        return litellm


def model_facts(model: str) -> dict[str, Any]:
    """The prices and abilities of PROVIDER/MODEL or MODEL, found without importing litellm. Empty if it is unknown."""
    with _reading:
        table = _read_models()
    return table.get(model) or table.get(model.partition("/")[2], {})


@cache
def _read_models() -> dict[str, dict[str, Any]]:
    package = find_spec("litellm")
    if not (package and package.origin):
        return {}
    path = Path(package.origin).with_name("model_prices_and_context_window_backup.json")
    return dict(json.loads(path.read_bytes()))
