"""All that we need to know of mini-swe-agent's insides: how to import it quietly, and its stock configuration."""

import os
from typing import Any, cast

import yaml
from jinja2 import StrictUndefined, Template

from ..sandbox.cache import cache_root

# On import it would print a banner, and load the `.env` file of the user's own installation.
os.environ["MSWEA_SILENT_STARTUP"] = "1"
os.environ["MSWEA_GLOBAL_CONFIG_DIR"] = str(cache_root() / "mini-swe-agent")

from minisweagent import __version__, package_dir
from minisweagent.agents.default import DefaultAgent
from minisweagent.exceptions import FormatError, Submitted
from minisweagent.models.utils.actions_toolcall import BASH_TOOL

__all__ = ["BASH", "HABITUAL_END", "OBSERVATION", "VERSION", "DefaultAgent", "FormatError", "Submitted"]

VERSION: str = __version__
BASH = cast(dict[str, Any], BASH_TOOL["function"])
HABITUAL_END = "COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
"""How its stock prompt tells a model to stop."""
_STOCK = yaml.safe_load((package_dir / "config/mini.yaml").read_bytes())
OBSERVATION = Template(_STOCK["model"]["observation_template"], undefined=StrictUndefined)
"""How it shows a command's result."""
