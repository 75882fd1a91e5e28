"""A fresh instance of a challenge: what its generator wrote, with a reference and probes that are found for it."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from ...sandbox.cache import log
from ...sandbox.trees import list_files, without
from ...schema.challenge import CARD, GENERATOR, Adapters, Challenge
from ...schema.documents import Strict, parse_json
from ...schema.errors import BadInput
from ...schema.predictions import MIN_CANDIDATES
from ...schema.verdict import Outcome
from ...verifier.design import Design
from ...verifier.pool import VerifierPool
from ...verifier.verifier import Verifier
from ..deep.check import ProgressDisplay
from ..deep.drawing import choose_probes
from ..deep.survey import Survey, Tried
from ..drafts import Draft, copy_if_sound
from ..soundness import MIN_REFERENCE_SCORE
from .climbing import Climber
from .scripts import run_generator

DRAWS = 10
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
    public_attainment: float | None
    """What the reference of the original challenge attains here. None if it is not valid."""
    designs: int
    """How many valid designs the reference is the best of."""
    timeouts: int
    """How many others ran out of time. They might not on a faster machine."""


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
    display: ProgressDisplay

    def write(self, out: Path) -> Instance:
        """The instance has passed `archeval check` before anything is written."""
        reasons = []
        for draw in range(DRAWS):
            try:
                return self._write_draw(out / instance_name(self.original, self.seed), self._seed_of(draw))
            except Unsound as reason:
                reasons.append(str(reason))
                log.info("%s: draw %d is set aside: %s", self.original.name, draw + 1, reason)
        causes = "\n".join(dict.fromkeys(reasons))
        raise BadInput(f"{self.original.directory / GENERATOR}: none of {DRAWS} draws was sound:\n{causes}")

    def _seed_of(self, draw: int) -> int:
        """Unrelated to that of any other challenge, and to the small seeds from which public challenges are made."""
        hashed = hashlib.sha256(f"{self.original.name}/{self.seed}/{draw}".encode())
        return int.from_bytes(hashed.digest()[:6])

    def _write_draw(self, directory: Path, seed: int) -> Instance:
        simulator = self.verifiers.simulator(self.original.adapter)
        self.display.begin(f"running {GENERATOR}")
        written = run_generator(self.original, simulator, seed, self.quick)
        card = self._card(self._document(written, _CARD_FIELDS))
        budget = self._budget(self._document(written, _SEARCH))
        draft = Draft(card, self._files(written), self._executable, self._header(budget))
        # One verifier serves the search and the check, because a simulator can take seconds to load.
        with (
            draft.written(directory.name) as scratch,
            closing(Verifier(Challenge.load(scratch, self.adapters), simulator)) as verifier,
        ):
            self.display.begin("searching for a reference")
            survey = _survey(verifier, self.display.advance)
            public = survey.reference
            candidates = [Design.among(each, verifier.card) for each in _directories(written, _CANDIDATES)]
            survey.reference = _find_reference(survey, candidates, seed, budget.verdicts)
            _adopt(verifier, survey.reference.design, _probes(survey))
            self.display.begin("checking the instance")
            if problems := copy_if_sound(verifier, directory):
                raise Unsound("\n".join(problems))
            return _describe(directory, survey, public)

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
        own = without(written, _CARD_FIELDS, _SEARCH, _CANDIDATES)
        kept = without(listing, *{name.partition("/")[0] for name in own})
        return {name: path.read_bytes() for name, path in kept.items()} | own

    @property
    def _executable(self) -> set[str]:
        return {name for name, path in list_files(self.original.directory).items() if os.access(path, os.X_OK)}

    def _header(self, budget: SearchBudget) -> str:
        command = f"archeval generate {self.original.name} --seed={self.seed}{' --quick' if self.quick else ''}"
        lines = [f"Made by `{command}`.", "The reference is the best of the original's and the generator's guesses."]
        if self.original.card.space and budget.verdicts:
            lines.append(f"A search of {budget.verdicts} verdicts then tried to improve it.")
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
    for candidate in candidates:
        survey.attempt(candidate)
    if survey.card.space:
        _search(survey, seed, verdicts)
    best = survey.best(survey.valid)
    if best is None:
        raise Unsound("no design is valid on both the workloads and the hold-out")
    score = min(best.merit, survey.final(best).merit)
    if not survey.card.metric.graded and score < MIN_REFERENCE_SCORE:
        raise Unsound(f"the best design scores {score:.4f}, but must beat the baseline by 5%")
    return best


def _search(survey: Survey, seed: int, verdicts: int) -> None:
    climber, wandering = Climber(survey, seed), int(verdicts * WANDERING_SHARE)
    baseline = survey.attempt(survey.verifier.baseline_design)
    starter = survey.attempt(Design.read(survey.verifier.tree / "starter", survey.card))
    climber.wander(baseline if baseline.valid else starter, wandering)
    climber.climb(max(survey.tried, key=lambda tried: tried.merit), verdicts - wandering)


def _probes(survey: Survey) -> dict[str, Design]:
    """None at all if they are too few to grade a model."""
    valid = {name: tried for name, tried in choose_probes(survey).items() if tried.valid}
    if len({tried.merit for tried in valid.values()}) < MIN_CANDIDATES:
        return {}
    return {name: tried.design for name, tried in valid.items()}


def _adopt(verifier: Verifier, reference: Design, probes: dict[str, Design]) -> None:
    """In place of the original's, on disk and in the verifier."""
    directory = verifier.challenge.directory
    for entry in "reference", "probes":
        shutil.rmtree(directory / entry, ignore_errors=True)
    reference.write(directory / "reference")
    for name, design in probes.items():
        design.write(directory / "probes" / name)
    verifier.reference, verifier.probes = reference, probes


def _describe(directory: Path, survey: Survey, public: Tried) -> Instance:
    transfers = public.valid and survey.final(public).outcome.valid
    return Instance(
        directory,
        reference_score=survey.final(survey.reference).merit,
        public_attainment=survey.attainment(public) if transfers else None,
        designs=len(survey.valid),
        timeouts=sum(tried.evaluation.outcome is Outcome.SIM_TIMEOUT for tried in survey.tried),
    )


def _directories(files: Files, parent: str) -> Iterator[Files]:
    """The files of each directory in the parent."""
    found: dict[str, Files] = {}
    for path, data in files.items():
        top, _, rest = path.partition("/")
        directory, _, name = rest.partition("/")
        if top == parent:
            found.setdefault(directory, {})[name] = data
    yield from found.values()
