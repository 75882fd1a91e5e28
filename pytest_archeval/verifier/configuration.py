"""The configuration checker: prove that a trial is the one that its card and setting describe."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from ..sandbox.client import Sandbox
from ..sandbox.trees import Listing, file_digest, select
from ..schema.errors import BadInput, Fault
from ..schema.setting import Setting
from .verifier import Verifier
from .visibility import SOURCE_MOUNT

_VERIFIER_ONLY = {"/challenge", "/adapters", "/installation"}
_SIMULATOR_ONLY = {"/opt/sim", "/prepared", SOURCE_MOUNT}


def check_configuration(verifier: Verifier, setting: Setting, workspace: Sandbox) -> None:
    """Runs before the agent starts, and raises Fault."""
    check_challenge(verifier)
    runnable = setting.rules.simulator and not verifier.card.tools
    forbidden = _VERIFIER_ONLY if runnable else _VERIFIER_ONLY | _SIMULATOR_ONLY
    forbidden = forbidden - {SOURCE_MOUNT} if setting.rules.simulator else forbidden
    survey = workspace.ask("survey")[0]
    if found := sorted(forbidden.intersection(survey["entries"])):
        raise Fault(f"the {setting} workspace holds {', '.join(found)}, which {setting} does not allow")
    if workspace.spec.system and not runnable:
        raise Fault(f"the {setting} workspace holds the system's programs, among which a simulator may be")
    for inside, tree in workspace.spec.mounts.items():
        if not setting.rules.simulator and inside not in verifier.simulator.common:
            _check_brought(verifier, inside, tree)
    if survey["network"]:
        raise Fault("the workspace has a network")


@lru_cache(maxsize=64)
def check_challenge(verifier: Verifier) -> None:
    """What holds in every setting."""
    adapter, directory = verifier.simulator.adapter, verifier.challenge.directory
    if "simulate" not in adapter.manifest.stages:
        raise BadInput(f"{directory}: adapter `{adapter.name}` has no `simulate` stage: it only serves other adapters")
    tools = {name for member in adapter.family for name in member.manifest.tools.names}
    if shared := sorted(tools & adapter.manifest.environment.names):
        raise BadInput(f"adapter {adapter.name}: `tools` would bring {shared[0]} to L3: list it only in `environment`")
    for shown, hidden in copies(verifier.visibility.everything, verifier.visibility.scored_inputs).items():
        raise BadInput(f"{directory}: the agent would see {shown}, which is a copy of {hidden}: remove it")
    verifier.baseline()


def require_absent(title: str, source: Listing, holder: str, paths: Mapping[str, str]) -> None:
    """Refuse what would bring a simulator to L1 and L3: most of its source files. `paths` is by content."""
    wanted = contents(source)
    if 2 * len(found := sorted(paths[content] for content in wanted & paths.keys())) > len(wanted):
        raise BadInput(f"{holder} holds {title} ({found[0]}), which no agent may have at L1 or L3: leave it out")


def contents(files: Listing) -> set[str]:
    return {file_digest(path) for path in files.values() if path.stat().st_size}


@lru_cache(maxsize=64)
def _check_brought(verifier: Verifier, inside: str, tree: Path) -> None:
    source = verifier.visibility.source
    paths = {file_digest(tree / name): f"{inside}/{name}" for name in copies(select(tree, ["**/*"]), source)}
    require_absent(verifier.simulator.adapter.manifest.title, source, "what the agent brings", paths)


def copies(visible: Listing, hidden: Listing) -> Mapping[str, str]:
    """The visible files that equal a hidden one, with its name."""
    sizes = {path.stat().st_size for path in hidden.values()} - {0}
    names = {file_digest(path): name for name, path in hidden.items()}
    alike = {name: file_digest(path) for name, path in visible.items() if path.stat().st_size in sizes}
    return {name: names[content] for name, content in alike.items() if content in names}
