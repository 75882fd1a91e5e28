"""Find copies of files that an agent must not have, by their content."""

from collections.abc import Mapping

from ..sandbox.trees import Listing, file_digest
from ..schema.errors import BadInput


def copies(visible: Listing, hidden: Listing) -> Mapping[str, str]:
    """The visible files that equal a hidden one, with its name."""
    sizes = {path.stat().st_size for path in hidden.values()} - {0}
    names = {file_digest(path): name for name, path in hidden.items()}
    alike = {name: file_digest(path) for name, path in visible.items() if path.stat().st_size in sizes}
    return {name: names[content] for name, content in alike.items() if content in names}


def contents(files: Listing) -> set[str]:
    return {file_digest(path) for path in files.values() if path.stat().st_size}


def require_absent(title: str, source: Listing, holder: str, paths: Mapping[str, str]) -> None:
    """Refuse what would bring a simulator to L1 and L3: most of its source files. `paths` is by content."""
    wanted = contents(source)
    found = sorted(paths[content] for content in wanted & paths.keys())
    if 2 * len(found) > len(wanted):
        raise BadInput(f"{holder} holds {title} ({found[0]}), which no agent may have at L1 or L3: leave it out")
