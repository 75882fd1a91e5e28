"""A fresh instance of a challenge: what its generator wrote, with a reference and probes that are found for it."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from ...sandbox.trees import list_files, without
from ...schema.challenge import CARD, GENERATOR, Adapters, Challenge
from ...schema.documents import Strict, parse_json
from ...schema.errors import BadInput
from ...schema.predictions import MIN_CANDIDATES
from ...verifier.design import Design
from ...verifier.pool import VerifierPool
from ...verifier.verifier import Verifier
from ..deep.drawing import choose_probes
from ..deep.survey import Survey, Tried
from ..drafts import Draft
from ..soundness import MIN_REFERENCE_SCORE
from .climbing import Climber
from .scripts import run_generator

DRAWS = 5
"""A draw can leave too little to gain. The next one is then taken, so that a seed always gives a sound instance."""
WANDERING_SHARE = 0.2
_CARD_FIELDS, _SEARCH, _CANDIDATES = "card.json", "search.json", "candidates"

Files = dict[str, bytes]


class SearchBudget(Strict):
    verdicts: int = Field(100, ge=0, le=1_000_000)


@dataclass(frozen=True)
class Instance:
    directory: Path
    reference_score: float
    public_attainment: float
    """What the reference of the original challenge attains here."""
    designs: int
    """How many valid designs the reference is the best of."""


class Unsound(Exception):
    """Why a draw cannot be used."""


def instance_name(challenge: Challenge, seed: int) -> str:
    return f"{challenge.name}_s{seed}"


def has_generator(challenge: Challenge) -> bool:
    return (challenge.directory / GENERATOR).is_file()


@dataclass(frozen=True)
class Generation:
    original: Challenge
    seed: int
    quick: bool
    verifiers: VerifierPool
    adapters: Adapters
    on_design: Callable[[], None]

    def write(self, out: Path) -> Instance:
        """The instance has passed `archeval check` before anything is written."""
        reasons = []
        for draw in range(DRAWS):
            try:
                return self._write_draw(out / instance_name(self.original, self.seed), self._seed_of(draw))
            except Unsound as reason:
                reasons.append(str(reason))
        causes = "\n".join(dict.fromkeys(reasons))
        raise BadInput(f"{self.original.directory / GENERATOR}: none of {DRAWS} draws was sound:\n{causes}")

    def _seed_of(self, draw: int) -> int:
        """Unrelated to that of any other challenge, and to the small seeds from which public challenges are made."""
        hashed = hashlib.sha256(f"{self.original.name}/{self.seed}/{draw}".encode())
        return int.from_bytes(hashed.digest()[:6])

    def _write_draw(self, directory: Path, seed: int) -> Instance:
        simulator = self.verifiers.simulator(self.original.adapter)
        written = run_generator(self.original, simulator, seed, self.quick)
        card = self._card(self._document(written, _CARD_FIELDS))
        budget = self._budget(self._document(written, _SEARCH))
        files = self._files(written)
        with Draft(card, files, self._executable).written(directory.name) as scratch:
            challenge = Challenge.load(scratch, self.adapters)
            with closing(Verifier(challenge, simulator)) as verifier:
                survey = _survey(verifier, self.on_design)
                public = survey.reference
                candidates = [Design.among(each, challenge.card) for each in _directories(written, _CANDIDATES)]
                survey.reference = _find_reference(survey, candidates, seed, budget.verdicts)
                probes = _probes(survey)
                reference_score = survey.final(survey.reference).merit
                public_attainment = survey.attainment(public if public.valid else None)
        files = _replaced(files, {"reference": _inside("reference", survey.reference.design), "probes": probes})
        found = Instance(directory, reference_score, public_attainment, len(survey.valid))
        draft = Draft(card, files, self._executable, self._header(found))
        problems = draft.install(directory, self.verifiers, self.adapters)
        if problems:
            raise Unsound("\n".join(problems))
        return found

    def _document(self, written: Files, name: str) -> dict[str, Any]:
        try:
            document = parse_json(written.get(name, b"{}"))
        except ValueError as error:
            raise BadInput(f"{self.original.directory / GENERATOR} wrote {name}: {error}") from None
        if not isinstance(document, dict):
            raise BadInput(f"{self.original.directory / GENERATOR} wrote {name}, which is not a JSON object")
        return document

    def _budget(self, document: dict[str, Any]) -> SearchBudget:
        try:
            return SearchBudget.model_validate(document)
        except ValidationError:
            example = SearchBudget().model_dump_json()
            raise BadInput(
                f"{self.original.directory / GENERATOR} wrote {_SEARCH}, which is not like {example}"
            ) from None

    def _card(self, changes: dict[str, Any]) -> dict[str, Any]:
        card = self.original.card.model_dump(mode="json", exclude_unset=True, exclude={"baseline": {"design"}})
        return {"title": card["title"], "instance_of": self.original.name} | card | changes

    def _files(self, written: Files) -> Files:
        """The original's, with each entry that the generator wrote in place of its own."""
        original = self.original
        listing = without(list_files(original.directory), CARD, GENERATOR, "baseline")
        if original.card.baseline:
            listing |= list_files(original.baseline, "baseline/")
        # Probes are drawn anew where there is a space. Elsewhere, measuring them all would not be quick.
        if original.card.space or self.quick:
            listing = without(listing, "probes")
        entries: dict[str, Files] = {}
        for name, data in without(written, _CARD_FIELDS, _SEARCH, _CANDIDATES).items():
            entries.setdefault(name.partition("/")[0], {})[name] = data
        return _replaced({name: path.read_bytes() for name, path in listing.items()}, entries)

    @property
    def _executable(self) -> set[str]:
        return {name for name, path in list_files(self.original.directory).items() if os.access(path, os.X_OK)}

    def _header(self, found: Instance) -> str:
        command = f"archeval generate {self.original.name} --seed={self.seed}{' --quick' if self.quick else ''}"
        guesses = "the original's reference and the generator's guesses"
        method = f"a hill climb from {guesses}" if self.original.card.space else guesses
        lines = [f"Made by `{command}`.", f"The reference is the best of {found.designs} designs: {method}."]
        if self.quick:
            lines.append("It is weaker than that of a full instance, so use this one for training and not for ranking.")
        return "".join(f"# {line}\n" for line in lines)


def _survey(verifier: Verifier, on_design: Callable[[], None]) -> Survey:
    try:
        for split in verifier.splits:
            verifier.baseline(split)
    except BadInput as error:
        raise Unsound(str(error).removeprefix(f"{verifier.challenge.baseline}: ")) from None
    return Survey(verifier, on_design)


def _find_reference(survey: Survey, candidates: list[Design], seed: int, verdicts: int) -> Tried:
    baseline = survey.attempt(survey.verifier.baseline_design)
    guesses = [survey.reference, *map(survey.attempt, candidates), baseline]
    if survey.card.space:
        climber, wandering = Climber(survey, seed), int(verdicts * WANDERING_SHARE)
        starter = survey.attempt(Design.read(survey.verifier.tree / "starter", survey.card))
        climber.wander(baseline if baseline.valid else starter, wandering)
        climber.climb(max([*guesses, *survey.valid], key=lambda tried: tried.merit), verdicts - wandering)
    best = survey.best(survey.valid)
    if best is None:
        raise Unsound("no design is valid on both the workloads and the hold-out")
    score = min(best.merit, survey.final(best).merit)
    if not survey.card.metric.graded and score < MIN_REFERENCE_SCORE:
        raise Unsound(f"the best design scores {score:.4g}, but must beat the baseline by 5%")
    return best


def _probes(survey: Survey) -> Files:
    """None at all if they are too few to grade a model."""
    valid = {name: tried for name, tried in choose_probes(survey).items() if tried.valid}
    if len({tried.merit for tried in valid.values()}) < MIN_CANDIDATES:
        return {}
    return {
        path: data for name, tried in valid.items() for path, data in _inside(f"probes/{name}", tried.design).items()
    }


def _inside(directory: str, design: Design) -> Files:
    return {f"{directory}/{name}": data for name, data in design.files.items()}


def _replaced(files: Files, entries: Mapping[str, Files]) -> Files:
    kept = without(files, *entries)
    return kept | {name: data for entry in entries.values() for name, data in entry.items()}


def _directories(files: Files, parent: str) -> Iterator[Files]:
    """The files of each directory in the parent."""
    found: dict[str, Files] = {}
    for path, data in files.items():
        top, _, rest = path.partition("/")
        directory, _, name = rest.partition("/")
        if top == parent:
            found.setdefault(directory, {})[name] = data
    yield from found.values()
