"""Variations on the shipped challenges whose designs are data."""

import json
import shutil
from pathlib import Path

import yaml

from pytest_archeval.schema.challenge import SUITE, Adapters, Challenge
from pytest_archeval.schema.space import accept_design, flatten, nest

OUTPUTS = Path(__file__).parent / "outputs"


def load(challenge):
    return Challenge.load(SUITE / "challenges" / challenge, Adapters())


def design(challenge, kind, changes=()):
    """The starter, baseline or reference, with the knobs that `changes` names in dotted form."""
    loaded = load(challenge)
    values = flatten(json.loads((loaded.directory / kind / "design.json").read_text()), loaded.card.space)
    return nest(values | dict(changes))


def files(challenge, kind, changes=()):
    return {"design.json": design(challenge, kind, changes)}


def admit(challenge, changes):
    """The verifier's first check, which needs no simulator. Raises ValueError."""
    return accept_design(design(challenge, "baseline", changes), load(challenge).card.space)


def variant(tmp_path, challenge, workload=None, **fields):
    """A copy of the challenge in which the card's `fields` are replaced and, if given, there is one `workload`."""
    copy = shutil.copytree(load(challenge).directory, tmp_path / "variant")
    card = copy / "challenge.yaml"
    card.write_text(yaml.safe_dump(yaml.safe_load(card.read_text()) | fields))
    if workload is not None:
        shutil.rmtree(copy / "workloads")
        (copy / "workloads").mkdir()
        (copy / "workloads/only.json").write_text(json.dumps(workload))
    return copy
