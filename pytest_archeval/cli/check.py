"""`archeval check`."""

from argparse import Namespace

from ..authoring.soundness import examine
from ..reporters.text import plain
from ..schema.errors import BadInput, Fault
from .challenges import load
from .context import challenge_directories, verifier_pool


def check(arguments: Namespace) -> int:
    sound = []
    with verifier_pool(arguments) as pool:
        for directory in challenge_directories(arguments.paths):
            try:
                challenge = load(directory)
                if arguments.marker and arguments.marker not in challenge.card.markers:
                    continue
                findings = examine(pool.verifier(challenge), arguments.record)
                problems = findings.problems
            except Fault as fault:
                problems = [str(fault)]
            if problems:
                print(plain("\n".join(f"{directory.name}: FAILED: {problem}" for problem in problems)), flush=True)
            else:
                scores = ", ".join(f"{name} {score:.3f}" for name, score in findings.scores.items())
                print(f"{directory.name}: sound: {scores}; {findings.cpu_seconds:.1f} CPU s a verdict", flush=True)
            sound.append(not problems)
    if not sound:
        raise BadInput(f"no challenge is marked `{arguments.marker}`")
    return 0 if all(sound) else 1
