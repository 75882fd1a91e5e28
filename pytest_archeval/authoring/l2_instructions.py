"""Whether an agent can start the simulator at L2, as the prompt tells it to."""

import re
import shlex
from collections.abc import Iterator
from pathlib import PurePosixPath

from ..sandbox.client import Done, File
from ..sandbox.trees import list_files, without
from ..schema.documents import read_text
from ..schema.setting import Setting
from ..trial.workspace import Workspace
from ..verifier.verifier import Verifier

_NAMED_SCRIPT = re.compile(r"(?<![\w/])simulator/([\w./-]+\.(?:py|sh))\b")


def l2_problems(verifier: Verifier) -> Iterator[str]:
    """With metered tools no workspace holds the simulator, and the tools are checked instead."""
    if verifier.card.tools:
        return
    policy = verifier.visibility.policy
    if policy.example.strip():
        done = _run_at_l2(verifier, f"set -e -o pipefail\n{policy.example}", {})
        if done.exit_code:
            yield f"the simulator cannot be started at L2: `source.example` {_failure(done)}"
        return
    for name in _NAMED_SCRIPT.findall(policy.usage):
        if name not in verifier.visibility.source:
            yield f"`source.usage` names simulator/{name}, which the agent does not get at L2"
    if verifier.challenge.adapter.name == "script":
        yield from _script_problems(verifier)


def l2_notes(verifier: Verifier) -> Iterator[str]:
    """What could not be checked."""
    policy = verifier.visibility.policy
    if verifier.card.tools or policy.example.strip():
        return
    if policy.usage.strip():
        yield "the L2 instructions were not run: put their commands in `source.example`"
    elif not verifier.visibility.source:
        yield "the agent gets no simulator at L2: name its files in `source.include`"


def _script_problems(verifier: Verifier) -> Iterator[str]:
    """Run `evaluate.sh` on the files that the agent gets, if these name a file that it does not get.

    What only `evaluate.sh` or a workload names, such as expected outputs or a trace, is hidden for good reasons.
    """
    withheld = _withheld_but_named(verifier)
    if not withheld:
        return
    challenge = verifier.challenge
    workload = f"workloads/{challenge.inputs('workloads')[0]}"
    inputs = {name: path for name, path in list_files(verifier.tree).items() if f"{name}/".startswith(f"{workload}/")}
    files = {f".check/{name}": File(path.read_bytes()) for name, path in inputs.items()}
    files |= {f".check/design/{name}": File(data) for name, data in verifier.reference.files.items()}
    files[".check/evaluate.sh"] = File(read_text(verifier.tree / "evaluate.sh").encode())
    arguments = shlex.join(f"/workspace/.check/{name}" for name in ("evaluate.sh", "design", workload, "result.json"))
    done = _run_at_l2(verifier, f"cd simulator && bash {arguments}", files)
    if done.exit_code:
        yield (
            f"the simulator cannot be started at L2: it names {', '.join(withheld)}, which the agent does not get. "
            f"Add that to `source.include`, or give a `source.example` that works. evaluate.sh {_failure(done)}"
        )


def _withheld_but_named(verifier: Verifier) -> list[str]:
    source = verifier.visibility.source
    code = "\n".join(path.read_text(errors="replace") for path in source.values())
    not_simulator = ("workloads", "holdout", "starter", "evidence", "evaluate.sh", "challenge.yaml", "prompt.md")
    withheld = []
    for name in without(list_files(verifier.tree), *not_simulator):
        path = PurePosixPath(name)
        word = path.stem if path.suffix == ".py" else path.name
        if name not in source and re.search(rf"(?<!\w){re.escape(word)}(?!\w)", code):
            withheld.append(name)
    return withheld


def _run_at_l2(verifier: Verifier, commands: str, files: dict[str, File]) -> Done:
    """In a new workspace, with all the time that an agent has."""
    with Workspace(verifier, Setting.L2) as workspace:
        workspace.sandbox.write(files)
        return workspace.run(commands, seconds=60 * verifier.card.limits.minutes)


def _failure(done: Done) -> str:
    cause = f"exceeds its limit ({done.exceeded})" if done.exceeded else f"exits with status {done.exit_code}"
    return f"{cause}: {done.output[-2000:].strip()}"
