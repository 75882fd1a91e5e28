"""Whether two designs are the same."""

import json

from ..schema.card import Card
from .design import Design, Invalid
from .verifier import Verifier


def normalised(design: Design, card: Card, exempt: bool = False) -> Design:
    """The design with nothing left of how it was saved, not even the order of JSON's keys. Raises Invalid."""
    files = design.canonical(card, exempt).files
    documents = {name: json.loads(data) for name, data in files.items() if name.lower().endswith(".json")}
    return Design(files | {name: json.dumps(each, sort_keys=True).encode() for name, each in documents.items()})


def normalised_digest(design: Design, card: Card) -> str:
    """Equal for designs that differ only in line ends, or in the layout and key order of JSON."""
    try:
        return normalised(design, card).digest
    except Invalid:
        return design.digest


def is_starter(design: Design, verifier: Verifier) -> bool:
    starter = Design.read(verifier.tree / "starter", verifier.card)
    return normalised_digest(design, verifier.card) == normalised_digest(starter, verifier.card)
