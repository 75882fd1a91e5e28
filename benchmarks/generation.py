"""What `archeval generate` costs on each shipped challenge, and what the public reference attains on its instances.

Run `python benchmarks/generation.py [--full] [--seeds=1,2,3,4,5] [NAME...]`. Times are CPU seconds of the command and
its sandboxes. The simulators are installed first, and no measurement comes from the cache.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tabulate import tabulate
from trivial import childrens_cpu_seconds

from pytest_archeval.sandbox.cache import cache_root
from pytest_archeval.schema.challenge import GENERATOR, SUITE, Adapters, Challenge
from pytest_archeval.schema.space import flatten
from pytest_archeval.verifier.pool import VerifierPool

HEADERS = ["Challenge", "Median CPU s", "Most", "Reference scores", "Public attains", "Invalid", "Knobs that differ"]


class Made(NamedTuple):
    cpu_seconds: float
    score: float
    attainment: float | None
    other_knobs: int


def other_knobs(original: Challenge, instance: Path) -> int:
    space = original.card.space
    if not space:
        return 0
    public, found = (
        flatten(json.loads((directory / "reference/design.json").read_bytes()), space)
        for directory in (original.directory, instance)
    )
    return sum(public[name] != found[name] for name in space)


def generate(challenge: Challenge, seed: int, full: bool) -> Made:
    with tempfile.TemporaryDirectory() as scratch:
        cache = Path(scratch, "cache")
        cache.mkdir()
        for entry in cache_root().iterdir():
            if entry.name != "measurements":
                (cache / entry.name).symlink_to(entry)
        command = [sys.executable, "-m", "pytest_archeval.cli", "generate", str(challenge.directory)]
        command += [f"--seed={seed}", f"--out={scratch}", *([] if full else ["--quick"])]
        before = childrens_cpu_seconds()
        printed = subprocess.check_output(command, env=os.environ | {"ARCHEVAL_CACHE": str(cache)}, text=True)
        cpu_seconds = childrens_cpu_seconds() - before
        score, attained = re.findall(r"scores ([\d.]+),.*original's (?:attains ([\d.]+))?", printed)[0]
        differing = other_knobs(challenge, Path(scratch, f"{challenge.name}_s{seed}"))
    made = Made(round(cpu_seconds, 1), float(score), float(attained) if attained else None, differing)
    print(challenge.name, seed, made, file=sys.stderr)
    return made


def row(challenge: Challenge, instances: list[Made]) -> list[object]:
    seconds, scores, attainments, differing = zip(*instances, strict=True)
    return [
        f"`{challenge.name}`",
        median(seconds),
        max(seconds),
        round(median(scores), 2),
        median(attainment or 0 for attainment in attainments),
        f"{attainments.count(None)} of {len(instances)}",
        f"{median(differing)} of {len(challenge.card.space)}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--seeds", default="1,2,3,4,5")
    arguments = parser.parse_args()
    shipped = sorted(path.parent.name for path in SUITE.glob(f"challenges/*/{GENERATOR}"))
    rows = []
    for name in arguments.names or shipped:
        challenge = Challenge.load(SUITE / "challenges" / name, Adapters())
        with VerifierPool() as pool:
            pool.simulator(challenge.adapter).generating  # noqa: B018 - this installs it
        seeds = map(int, arguments.seeds.split(","))
        rows.append(row(challenge, [generate(challenge, seed, arguments.full) for seed in seeds]))
    print(tabulate(rows, HEADERS, "github"))


if __name__ == "__main__":
    main()
