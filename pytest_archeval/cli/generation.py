"""`archeval generate` and `archeval evidence`."""

from argparse import Namespace
from pathlib import Path

from ..authoring.drafts import require_new
from ..authoring.generation.instance import Generation, Instance, has_generator, instance_name
from ..authoring.generation.scripts import run_evidence_writer
from ..reporters.text import plain
from ..sandbox.cache import write_atomically
from ..schema.challenge import GENERATOR, Challenge
from ..schema.errors import BadInput
from .context import project, verifier_pool
from .display import Display


def generate(arguments: Namespace) -> int:
    if arguments.seed < 0:
        raise BadInput("--seed must be 0 or more")
    challenges = _with_generators(arguments)
    for challenge in challenges:
        require_new(arguments.out / instance_name(challenge, arguments.seed))
    with verifier_pool(arguments) as pool:
        for challenge in challenges:
            adapters = project(arguments).adapters_for(challenge.directory)
            with Display(challenge.name) as display:
                generation = Generation(challenge, arguments.seed, arguments.quick, pool, adapters, display)
                made = generation.write(arguments.out)
            print(plain(_describe(made)), flush=True)
    if arguments.quick:
        print("--quick finds weaker references: use these instances for training, and not to rank agents")
    return 0


def evidence(arguments: Namespace) -> int:
    with verifier_pool(arguments) as pool:
        for directory in project(arguments).find_challenges(arguments.paths):
            challenge = project(arguments).load(directory)
            for name, data in run_evidence_writer(challenge, pool.simulator(challenge.adapter)).items():
                path = directory / "evidence" / name
                write_atomically(path, data.decode())
                print(plain(f"wrote {path}"))
    return 0


def _describe(made: Instance) -> str:
    reference = f"the reference scores {made.reference_score:.3f}, and is the best of {made.designs} designs"
    public = "is not valid" if made.public_attainment is None else f"attains {made.public_attainment:.2f}"
    text = f"{made.directory}: {reference}; the original's {public}"
    if made.timeouts:
        text += f"\nnote: {made.timeouts} more ran out of time, so a faster machine may find another reference"
    return text


def _with_generators(arguments: Namespace) -> list[Challenge]:
    """Of a directory of challenges, those that have a generator are taken."""
    chosen: dict[Path, Challenge] = {}
    for path in arguments.paths:
        found = [project(arguments).load(directory) for directory in project(arguments).find_challenges([path])]
        able = list(filter(has_generator, found))
        if not able:
            raise BadInput(f"{path} has no {GENERATOR}, so it cannot make instances")
        chosen |= {challenge.directory: challenge for challenge in able}
    return list(chosen.values())
