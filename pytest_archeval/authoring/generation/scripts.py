"""Run a challenge's generator, or its adapter's writer of evidence, in a sandbox."""

from collections.abc import Sequence

from ...sandbox.backend import ENVIRONMENT, Spec
from ...sandbox.cache import repair
from ...sandbox.client import Sandbox
from ...sandbox.environments import python_tree
from ...sandbox.trees import cached_copy, list_files
from ...schema.challenge import GENERATION, GENERATOR, SUITE, Challenge
from ...schema.errors import BadInput
from ...verifier.simulator import Simulator
from ...verifier.stages import run_queued

CPU_SECONDS = 1800
MEMORY_MB = 4096
OUTPUT_MB = 1024
_OUT = "out"
_SHARED, _SHARED_MOUNT = SUITE / "adapters/libraries" / GENERATION, f"/adapters/{GENERATION}"
"""What every generator can import, whatever its adapter."""


def run_generator(challenge: Challenge, simulator: Simulator, seed: int, quick: bool) -> dict[str, bytes]:
    arguments = [f"--seed={seed}", *(["--quick"] if quick else [])]
    return _run(challenge, simulator, GENERATOR, arguments)


def run_evidence_writer(challenge: Challenge, simulator: Simulator) -> dict[str, bytes]:
    """The script is given the card's parameters as JSON."""
    script = f"{GENERATION}/evidence.py"
    if not (challenge.adapter.directory / script).is_file():
        raise BadInput(f"the adapter {challenge.adapter.name} cannot write evidence: it has no {script}")
    parameters = challenge.card.model_dump_json(include={"deliverables", "parameters"})
    return _run(challenge, simulator, f"/adapters/{challenge.adapter.name}/{script}", [parameters])


def _run(challenge: Challenge, simulator: Simulator, script: str, arguments: Sequence[str]) -> dict[str, bytes]:
    """The files that the script wrote in the directory that is its first argument."""
    mounts = {**simulator.generating, "/challenge": cached_copy("challenge", list_files(challenge.directory))}
    mounts[_SHARED_MOUNT] = python_tree("adapter", list_files(_SHARED), _SHARED_MOUNT)
    repair(mounts.values())
    # Sets of strings are iterated in the order of their hashes, which must be the same every time.
    env = {"PYTHONPATH": f"{ENVIRONMENT['PYTHONPATH']}:/", "PYTHONHASHSEED": "0"}
    command = f'mkdir {_OUT} && cd /challenge && exec python3 "$@"'
    argv = ["/opt/base/bin/bash", "-c", command, "bash", script, f"/workspace/{_OUT}", *arguments]
    with Sandbox(simulator.backend, Spec(mounts, simulator.system, MEMORY_MB, OUTPUT_MB)) as sandbox:
        done = run_queued(sandbox, CPU_SECONDS, argv=argv, env=env)
        if done.exceeded:
            limits = f"{CPU_SECONDS} CPU seconds and {MEMORY_MB} MB"
            raise BadInput(f"{challenge.name}: {script} did not keep within {limits}")
        if done.exit_code:
            raise BadInput(f"{challenge.name}: {script} exited with status {done.exit_code}:\n{done.output[-4000:]}")
        written = sandbox.read(trees=[_OUT], file_limit=OUTPUT_MB << 20, total_limit=OUTPUT_MB << 20)
    for name, problem in written.problems.items():
        raise BadInput(f"{challenge.name}: {script} wrote {name.removeprefix(f'{_OUT}/')}, which {problem}")
    return {name.removeprefix(f"{_OUT}/"): file.data for name, file in sorted(written.files.items())}
