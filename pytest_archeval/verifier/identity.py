"""Whether two designs are the same."""

import json

from ..schema.card import Card
from .design import Design, Invalid
from .verifier import Verifier


def identity(design: Design, card: Card) -> str:
    """Equal for designs that differ only in line ends, or in the layout and key order of JSON."""
    try:
        files = design.canonical(card).files
    except Invalid:
        return design.digest
    documents = {name: json.loads(data) for name, data in files.items() if name.lower().endswith(".json")}
    return Design(files | {name: json.dumps(each, sort_keys=True).encode() for name, each in documents.items()}).digest


def is_starter(design: Design, verifier: Verifier) -> bool:
    starter = Design.read(verifier.tree / "starter", verifier.card)
    return identity(design, verifier.card) == identity(starter, verifier.card)
