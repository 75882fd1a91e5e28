"""Write a fresh instance for `archeval generate`: generate.py OUT --seed=N [--quick]. Delete it if you need none."""

import argparse
import json
import random
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("out", type=Path)
parser.add_argument("--seed", type=int, required=True)
parser.add_argument("--quick", action="store_true")
arguments = parser.parse_args()
chance = random.Random(arguments.seed)


def write(name, value):
    path = arguments.out / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value) + "\n")


strides = [chance.choice([4, 8, 16, 264]) for _ in range(chance.randint(2, 6))]
for name in ("workloads/first", "workloads/second", "holdout/third"):
    streams = [[32768 * chance.randrange(1, 1000), stride] for stride in strides]
    write(f"{name}.json", {"iterations": 2000, "streams": streams})
write("evidence/loops.json", {"strides_in_bytes": strides, "arrays_are_aligned_to": 32768})
write("search.json", {"verdicts": 15 if arguments.quick else 60})
