"""A simulated agent that runs twice, for measuring how often the gate fails."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

from pytest_archeval.analysis.regression import compare
from pytest_archeval.schema.result import Result
from pytest_archeval.schema.verdict import Outcome, Verdict

FAILS, OVERFITS = "a hard failure", "invalid on the hold-out"


@dataclass(frozen=True)
class Scenario:
    changes: Sequence[float | str] = ()
    """What becomes of the first challenges in the new run's first setting: a factor, FAILS or OVERFITS."""
    challenges: int = 13
    repeats: int = 3
    earlier_repeats: int | None = None
    settings: Sequence[str] = ("L1",)
    sigma: float = 0.15
    noise: str = "normal"
    """Of log scores: `normal`, `heavy` (Student's t with 3 degrees), or `uneven` (each challenge has its own σ)."""
    failures: float = 0
    """The chance of a hard failure, in both runs."""

    def failed_gates(self, runs, seed=0):
        generator = random.Random(seed)
        return sum(not all(each.passed for each in self.compare(generator)) for _ in range(runs))

    def compare(self, generator):
        # Each challenge's reference scores from 1.1 to 6, as in the core suite, and the agent attains 0.5 to 1.
        references = [math.exp(0.1 * 18 ** generator.random()) for _ in range(self.challenges)]
        levels = [reference ** generator.uniform(0.5, 1) for reference in references]
        sigmas = [self.sigma * (generator.lognormvariate(0, 0.7) if self.noise == "uneven" else 1) for _ in levels]

        def trial(number, setting, repeat, change):
            key = {"challenge": f"c{number}", "agent": "mine", "setting": setting, "repeat": repeat}
            key["reference_score"] = references[number]
            if change == FAILS or generator.random() < self.failures:
                return Result(**key, outcome=Outcome.BUILD_FAIL)
            score = levels[number] * math.exp(sigmas[number] * self._draw(generator))
            if change == OVERFITS:
                return Result(**key, outcome=Outcome.SIM_OK, score=score, holdout=Verdict(outcome="VALIDATION_REJECT"))
            return Result(**key, outcome=Outcome.SIM_OK, score=score * change)

        def run(repeats, changes):
            return [
                trial(number, setting, repeat, changes.get((number, setting), 1))
                for setting in self.settings
                for number in range(self.challenges)
                for repeat in range(repeats)
            ]

        changes = {(number, self.settings[0]): change for number, change in enumerate(self.changes)}
        return compare(run(self.earlier_repeats or self.repeats, {}), run(self.repeats, changes)).comparisons

    def _draw(self, generator):
        spread = math.sqrt(generator.gammavariate(1.5, 2) / 3) if self.noise == "heavy" else 1
        return generator.gauss(0, 1) / spread
