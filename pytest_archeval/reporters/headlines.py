"""One sentence for each agent."""

from collections.abc import Sequence

from ..analysis.aggregates import split
from ..analysis.summary import Group, title
from . import rows
from .text import number, one_line


def in_order(groups: Sequence[Group]) -> list[Group]:
    """By setting, and within one the best first."""

    def place(group: Group) -> tuple[object, ...]:
        attained = group.across_agents.attainment if group.across_agents else group.attainment or 0
        return group.setting, not group.contestant, group.rank is None, group.rank or 0, -attained

    return sorted(groups, key=place)


def by_agent(groups: Sequence[Group]) -> dict[str, list[Group]]:
    """By each agent's title. Contestants come first, in the order of the first setting that they played."""
    return split(sorted(in_order(groups), key=lambda group: not group.contestant), title)


def headline(groups: Sequence[Group]) -> str:
    """Of one agent's groups, such as `mine attains 0.62 at L1 and 0.20 at L3`."""
    parts, last_verb = [], ""
    for group in groups:
        verb, figure = _achievement(group)
        parts.append(f"{figure} at {group.setting}" if verb == last_verb else f"{verb} {figure} at {group.setting}")
        last_verb = verb
    *first, last = parts
    return f"{one_line(title(groups[0]))} " + (f"{', '.join(first)} and {last}" if first else last)


def rivals(group: Group, groups: Sequence[Group]) -> int:
    """The other contestants in its setting. Without any, a rank says nothing."""
    return sum(other.contestant and other.setting == group.setting and other is not group for other in groups)


def _achievement(group: Group) -> tuple[str, str]:
    if group.attainment is not None:
        return "attains", rows.attainment(group, ".2f")
    if group.geomean:
        return "scores", f"{number(group.geomean, '.2f')} times the baseline"
    return "has", "no valid design" if group.coverage else "no scored trial"
