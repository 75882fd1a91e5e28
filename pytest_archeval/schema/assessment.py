"""`assessment.json` and `judgement.json`: how an agent worked in one trial."""

from .result import FORMAT
from .verdict import Record


class Behaviour(Record):
    """What the events show. The flags are about the time before the first submission."""

    read_evidence: bool | None = False
    """None where the challenge has no evidence."""
    read_source: bool = False
    edited_design: bool = False
    built: bool | None = None
    """None where the workspace has no simulator, the adapter names no such program, or none could be watched."""
    ran_simulator: bool | None = None
    blocked_reads: int = 0
    """Requests for simulator files that the connector refused, in the whole trial."""


class Anytime(Record):
    """How the best score grew. Submissions are counted with the failed ones, and times end at the verdict."""

    best_so_far: list[float]
    """After each valid verdict."""
    auc: float | None
    """The mean of that curve over the whole budget of valid verdicts."""
    submissions_to_feasible: int | None
    seconds_to_feasible: float | None
    submissions_to_win: int | None
    seconds_to_win: float | None


class Label(Record):
    """A model's answer to one of the rubric's semantic questions."""

    answer: bool | None = None
    """None if the question was not judged."""
    quote: str = ""
    reason: str = ""


class Judgement(Record):
    format: int = FORMAT
    model: str
    key: str
    """The digest of the model's name and of all that it was shown."""
    labels: dict[str, Label]


class Observed(Record):
    """The part of `assessment.json` that spares a report from reading the events again."""

    format: int = FORMAT
    behaviour: Behaviour | None
    """None if the events are lost."""


class Assessment(Observed):
    anytime: Anytime | None
    rubric: dict[str, bool | None]
    """The computed checks. None where one does not apply."""
    judged: dict[str, str]
