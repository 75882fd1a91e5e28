"""Figures and untrusted text as strings."""

from ..analysis.outcomes import fails_holdout
from ..schema.result import Result
from ..schema.verdict import Verdict

NOTHING = "-"
MAX_MESSAGE = 800
"""The characters of a warning, or of a gate's check."""


def plain(text: str) -> str:
    """Text from an agent, without the control characters that a terminal would obey."""
    if text.replace("\n", "").isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\n\t" else repr(c)[1:-1] for c in text)


def one_line(text: str, limit: int = 160) -> str:
    line = plain(" ".join(text[: 4 * limit].split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def clip(text: str, limit: int) -> str:
    """The beginning and the end of a long text."""
    if len(text) > limit:
        text = f"{text[: limit // 2]}\n[{len(text) - limit:,} characters left out]\n{text[-limit // 2 :]}"
    return plain(text.rstrip())


def number(value: float | None, style: str = ".3f") -> str:
    return NOTHING if value is None else format(value, style if abs(value) < 1e12 else ".3g")


def quantity(value: float | None) -> str:
    """A measurement in any unit, to about four digits."""
    return number(value, ",.0f" if value and abs(value) >= 1000 else ".4g")


def percent(value: float | None) -> str:
    return number(value, ".0%")


def dollars(value: float | None) -> str:
    return NOTHING if value is None else f"${value:.2f}" if value >= 0.01 or not value else f"${value:.4f}"


def standing(result: Result) -> str:
    """A trial's attainment, with its score or reward or what went wrong."""
    if not result.outcome.scored:
        return result.outcome.value
    if not result.outcome.valid:
        detail = result.outcome.value
    else:
        detail = f"reward {number(result.reward)}" if result.score is None else f"score {number(result.score)}"
        if fails_holdout(result):
            detail += ", invalid on the hold-out"
        elif result.holdout and result.holdout.score:
            detail += f", {number(result.holdout.score)} on the hold-out"
    return detail if result.attainment is None else f"{number(result.attainment)} ({detail})"


def verdict_line(verdict: Verdict | Result) -> str:
    figures = {"score": verdict.score, "reward": verdict.reward}
    known = [f"{name} {number(value)}" for name, value in figures.items() if value is not None]
    return ", ".join([verdict.outcome, *known])
