"""Writes an instance: batch sizes of its own, and its own area, noise and accuracy floor."""

from adapters.zigzag_cim.generation.instance import Effort, Instance

AREAS_MM2 = [0.04, 0.05, 0.06, 0.07, 0.08, 0.12, 0.15, 0.2, 0.25]
BATCH_FACTORS = [1, 2, 4, 8]
NETWORK = {"hidden": 48, "weight_bits": 4, "activation_bits": 4}
RULE = (
    "The network chosen first (48 hidden units at 4 bits), "
    "and then the best hardware that a search found for it within the same bounds"
)


def main() -> None:
    instance = Instance(full=Effort(3, 4000, 140, verdicts=30), quick=Effort(1, 400, 10, verdicts=0))
    draw = instance.draw
    smallest = 8 if instance.shipped else draw.choice([2, 4, 8, 12])
    ranges = [range(smallest * factor, 2 * smallest * factor) for factor in BATCH_FACTORS]
    workloads = []
    for number, batches in enumerate(ranges, 1):
        scored, held_out = draw.sample(batches, 2)
        workloads.append({"batch": scored})
        instance.write(f"workloads/range_{number}.json", {"batch": scored})
        instance.write(f"holdout/range_{number}.json", {"batch": held_out})
    instance.write_table("evidence/batches.csv", [{"least": batches[0], "most": batches[-1]} for batches in ranges])

    problem = instance.problem(workloads, AREAS_MM2, trainings=3)
    instance.finish(problem, NETWORK, RULE)


if __name__ == "__main__":
    main()
