"""The configuration checker: prove that a trial is the one that its card and setting describe."""

import re
from functools import lru_cache
from pathlib import Path

from ..sandbox.client import Sandbox
from ..sandbox.system import MARKS, SHARED, TOPS, lies_in
from ..sandbox.trees import file_digest, select
from ..schema.errors import BadInput, Fault
from ..schema.setting import Setting
from .copies import copies, require_absent
from .verifier import Verifier
from .visibility import SOURCE_MOUNT

_VERIFIER_ONLY = {"/challenge", "/adapters", "/installation"}
_SIMULATOR_ONLY = {"/opt/sim", "/prepared"}


def check_configuration(verifier: Verifier, setting: Setting, workspace: Sandbox) -> None:
    """Runs before the agent starts, and raises Fault."""
    check_challenge(verifier)
    runnable = setting.rules.simulator and not verifier.card.tools
    forbidden = set(_VERIFIER_ONLY)
    if not runnable:
        forbidden |= _SIMULATOR_ONLY
    if not setting.rules.simulator:
        forbidden.add(SOURCE_MOUNT)
    survey = workspace.ask("survey")[0]
    if found := sorted(forbidden.intersection(survey["entries"])):
        raise Fault(f"the {setting} workspace holds {', '.join(found)}, which {setting} does not allow")
    if workspace.spec.system and not runnable:
        raise Fault(f"the {setting} workspace holds the system's programs, among which a simulator may be")
    if workspace.spec.system:
        _check_system(workspace, {*verifier.simulator.protected, str(verifier.challenge.directory.resolve())})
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
    leaked = copies(verifier.visibility.everything, verifier.visibility.scored_inputs)
    if leaked:
        shown, hidden = next(iter(leaked.items()))
        raise BadInput(f"{directory}: the agent would see {shown}, which is a copy of {hidden}: remove it")
    verifier.baseline()


def _check_system(workspace: Sandbox, protected: set[str]) -> None:
    """Look among the system's files for anything in a protected directory, and for what marks a project or a run."""
    contents = [re.sub(r"[][*?\\]", r"\\\g<0>", path) + "/*" for path in protected - SHARED if lies_in(path, TOPS)]
    patterns = [*(f"*/{mark}" for mark in MARKS), *contents]
    tests = [word for pattern in patterns for word in ("-o", "-path", pattern)]
    # `find` fails at a directory that the agent cannot enter either, so its status says nothing.
    script = 'find "$@" -print -quit 2>/dev/null; echo searched'
    done = workspace.run(["/opt/base/bin/bash", "-c", script, "find", *TOPS, "(", *tests[1:], ")"], seconds=600)
    if done.output != "searched\n":
        found = done.output.partition("\n")[0] or "files that could not be searched"
        raise Fault(f"the workspace shows {found}, which no agent may see: move it out of the system's directories")


@lru_cache(maxsize=64)
def _check_brought(verifier: Verifier, inside: str, tree: Path) -> None:
    source = verifier.visibility.source
    paths = {file_digest(tree / name): f"{inside}/{name}" for name in copies(select(tree, ["**/*"]), source)}
    require_absent(verifier.simulator.adapter.manifest.title, source, "what the agent brings", paths)
