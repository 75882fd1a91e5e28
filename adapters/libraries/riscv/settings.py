"""A machine's settings: an adapter's defaults, then a card's parameters, then a design."""

import json
from collections.abc import Mapping
from pathlib import Path

from adapters.riscv.workspace.costs import Section

from pytest_archeval.guest.kit import Reject

Machine = Mapping[str, Section]


def settings(defaults: Path, *layers: Machine) -> Machine:
    machine: dict[str, dict[str, object]] = json.loads(defaults.read_bytes())
    for layer in layers:
        for name, section in layer.items():
            for key, value in section.items():
                if key not in machine.get(name, {}):
                    raise Reject(f"{name}.{key} is not a setting of {defaults.name}")
                machine[name][key] = value
    return machine
