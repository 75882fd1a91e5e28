"""Writes an instance: six networks of its own, and its own area, noise and accuracy floor."""

from random import Random

from adapters.zigzag_cim.generation.instance import Effort, MacroInstance
from adapters.zigzag_cim.generation.networks import KINDS

AREAS_MM2 = [0.1, 0.12, 0.14, 0.35, 0.4, 0.5, 0.6]
"""Far from the original's, whose best design would otherwise still be good."""
PLAIN = {"weight_sets": 1, "activation_port_bits": 256, "weight_port_bits": 256}
RULE = "The best design that a search found with one set of weights and 256-bit ports, within the same bounds"
FULL = Effort(walks=3, steps=4000, evidence_rows=70, verdicts=15, sampling={"trainings": 4, "chips": 3})
QUICK = Effort(walks=1, steps=600, evidence_rows=8, verdicts=0, sampling={"trainings": 2, "chips": 1})


def main() -> None:
    instance = MacroInstance(FULL, QUICK)
    draw = instance.chance
    workloads, layers = [], []
    for kind in draw.sample(KINDS, 2) if instance.quick else KINDS:
        name, shape, size = kind.__name__, draw.getrandbits(32), draw.random()
        workloads.append(kind(Random(shape), size))
        instance.write(f"workloads/{name}.json", workloads[-1])
        instance.write(f"holdout/{name}.json", kind(Random(shape), (size + 0.5) % 1))

        smallest, largest = kind(Random(shape), 0), kind(Random(shape), 1)
        for small, large in zip(smallest["layers"], largest["layers"], strict=True):
            sizes = {"least_ox": small["pixels"] * smallest["batch"], "most_ox": large["pixels"] * largest["batch"]}
            layers.append({"network": name, "C": small["C"], "K": small["K"], "times": small["times"], **sizes})
    instance.write_table("evidence/layers.csv", layers)

    problem = instance.problem(workloads, AREAS_MM2)
    instance.finish(problem, PLAIN, RULE)


if __name__ == "__main__":
    main()
