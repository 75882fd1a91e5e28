"""Write a fresh instance for `archeval generate`. Delete this file if you need none."""

from adapters.generation.instance import Instance

instance = Instance()
chance = instance.chance

strides = [chance.choice([4, 8, 16, 264]) for _ in range(chance.randint(2, 6))]
for name in ("workloads/first", "workloads/second", "holdout/third"):
    streams = [[32768 * chance.randrange(1, 1000), stride] for stride in strides]
    instance.write(f"{name}.json", {"iterations": 2000, "streams": streams})
instance.write("evidence/loops.json", {"strides_in_bytes": strides, "arrays_are_aligned_to": 32768})
instance.write_search(guesses=[], verdicts=15 if instance.quick else 60)
