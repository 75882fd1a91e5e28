"""Figures and untrusted text as strings."""

from ..schema.result import Result

NOTHING = "-"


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


def percent(value: float | None) -> str:
    return number(value, ".0%")


def standing(result: Result) -> str:
    """A trial's score, else its reward, else its outcome."""
    if result.score is not None:
        return number(result.score)
    return f"reward {number(result.reward)}" if result.outcome.valid else result.outcome.value
