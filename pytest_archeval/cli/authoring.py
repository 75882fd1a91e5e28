"""The subcommands that make challenges from a brief or from another benchmark."""

import re
from argparse import Namespace
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..authoring.benchmarks import read_problems
from ..authoring.benchmarks.problems import Problem, Unsupported
from ..authoring.brief import Brief
from ..authoring.drafting import complete_brief
from ..authoring.drafts import require_new
from ..reporters.text import plain
from ..schema.documents import read_text
from ..schema.errors import BadInput
from ..verifier.cores import CORES
from .context import project, verifier_pool


def from_brief(arguments: Namespace, directory: Path) -> int:
    text = read_text(arguments.brief)
    with verifier_pool(arguments) as pool:

        def install(brief: Brief) -> list[str]:
            return brief.draft(directory.name).install(directory, pool, project(arguments).adapters_for(directory))

        try:
            given = whole = Brief.parse(text, arguments.brief.parent)
            if arguments.adapter:
                given.card.setdefault("adapter", arguments.adapter)
            drafted = bool(arguments.model and any(given.gaps()))
            if drafted:
                whole, problems = complete_brief(given, text, arguments.model, install)
            else:
                problems = install(given)
        except BadInput as error:
            raise BadInput(plain("\n".join(f"{arguments.brief}: {line}" for line in str(error).split("\n")))) from None
    if problems:
        print(plain("\n".join(f"{directory.name}: FAILED: {problem}" for problem in problems)))
        print(f"nothing was written: correct {arguments.brief}")
        return 1
    print(f"wrote {directory}, which passes `archeval check`")
    if drafted:
        parts = [*sorted(whole.files.keys() - given.files.keys()), "challenge.yaml", "prompt.md"]
        print(plain(f"read what {arguments.model} drafted or added to: {', '.join(parts)}"))
    return 0


def import_(arguments: Namespace) -> int:
    """A problem whose own solution fails its testbench could score nobody, and is left out."""
    suite = arguments.benchmark.replace("-", "_")
    problems = [found for found in read_problems(arguments.benchmark, arguments.path) if arguments.only in found.name]
    if not problems:
        raise BadInput(f"no problem's name contains `{arguments.only}`")
    directories = [arguments.out / re.sub(r"\W", "_", f"{suite}_{problem.name}") for problem in problems]
    for directory, copies in Counter(directories).items():
        if copies > 1:
            raise BadInput(f"{copies} problems would be written to {directory}: remove or rename all but one")
        require_new(directory)
    written, adapters = [], project(arguments).adapters
    with verifier_pool(arguments) as pool, ThreadPoolExecutor(CORES) as threads:

        def install(problem: Problem | Unsupported, directory: Path) -> list[str]:
            if isinstance(problem, Unsupported):
                return [problem.reason]
            faults = problem.draft(suite, arguments.attempts).install(directory, pool, adapters)
            if not faults:
                written.append(problem)
            return faults

        for problem, faults in zip(problems, threads.map(install, problems, directories), strict=True):
            if faults:
                print(plain(f"{problem.name}: left out: {' '.join(faults[0].split()):.300}"), flush=True)
    print(f"wrote {len(written)} of {len(problems)} problems to {arguments.out}")
    solved = sum(bool(problem.solution) for problem in written)
    if solved:
        print(f"{solved} have a solution of the benchmark's own, and it passes")
    if solved < len(written):
        print(f"{len(written) - solved} have no solution, so nothing proves that their tests can be passed")
    return 0 if written else 1
