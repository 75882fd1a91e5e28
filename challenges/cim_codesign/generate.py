"""Writes an instance: batch sizes of its own, and its own area, noise and accuracy floor."""

from adapters.zigzag_cim.generation.instance import Effort, MacroInstance

AREAS_MM2 = [0.04, 0.05, 0.06, 0.2, 0.25, 0.3, 0.4]
"""Far from the original's, whose best design would otherwise still be good."""
BATCH_FACTORS = [1, 2, 4, 8]
NETWORK = {"hidden": 48, "weight_bits": 4, "activation_bits": 4}
RULE = (
    "The network chosen first (48 hidden units at 4 bits), "
    "and then the best hardware that a search found for it within the same bounds"
)
FULL = Effort(walks=2, steps=4000, evidence_rows=80, verdicts=15, sampling={"trainings": 10})
QUICK = Effort(walks=1, steps=600, evidence_rows=5, verdicts=0, sampling={"trainings": 1})


def main() -> None:
    instance = MacroInstance(FULL, QUICK)
    draw = instance.chance
    smallest = 8 if instance.public else draw.choice([2, 4, 8, 12])
    factors = BATCH_FACTORS[1::2] if instance.quick else BATCH_FACTORS
    ranges = [range(smallest * factor, 2 * smallest * factor) for factor in factors]
    workloads = []
    for number, batches in enumerate(ranges, 1):
        scored, held_out = draw.sample(batches, 2)
        workloads.append({"batch": scored})
        instance.write(f"workloads/range_{number}.json", {"batch": scored})
        instance.write(f"holdout/range_{number}.json", {"batch": held_out})
    instance.write_table("evidence/batches.csv", [{"least": batches[0], "most": batches[-1]} for batches in ranges])

    problem = instance.problem(workloads, AREAS_MM2)
    instance.finish(problem, NETWORK, RULE)


if __name__ == "__main__":
    main()
