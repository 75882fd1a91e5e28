"""Regenerates the accuracies in the evidence of crossbar_network_codesign.

From the root, with the packages of adapters/libraries/accuracy: python -m tools.mnsim_evidence
"""

import json
from pathlib import Path

import yaml
from adapters.accuracy.digits import Crossbar, Network, accuracy

CHALLENGE = Path("challenges/crossbar_network_codesign")
SHAPES = [((), ()), ((), (32,)), ((), (64,)), ((), (128,)), ((8,), ())]
PRECISIONS = [(3, 2), (4, 3), (5, 4)]
CONVERTERS = [(32, 2, 4), (64, 4, 4), (64, 4, 6), (128, 4, 6)]


def main() -> None:
    parameters = yaml.safe_load((CHALLENGE / "challenge.yaml").read_bytes())["parameters"]
    first_seed = json.loads((CHALLENGE / "workloads/digits.json").read_bytes())["seed"]
    seeds = range(first_seed, first_seed + parameters["trainings"])
    noise = {name: parameters[name] for name in ("cell_noise", "read_noise")}
    crossbars = [Crossbar(rows, adc, dac, differential=True, **noise) for rows, dac, adc in CONVERTERS]
    titles = [f"{rows} × {dac}-bit DACs, {adc}-bit ADC" for rows, dac, adc in CONVERTERS]
    rows = [["Convolutions", "Hidden", "Weight bits", "Activation bits", "Exact sums", *titles]]
    rows.append(["---"] * len(rows[0]))
    for shape in SHAPES:
        for bits in PRECISIONS:
            measured = [f"{accuracy(Network(*shape, *bits), crossbar, seeds):.3f}" for crossbar in [None, *crossbars]]
            rows.append([*(", ".join(map(str, widths)) or "none" for widths in shape), *map(str, bits), *measured])
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    (CHALLENGE / "evidence/accuracy.md").write_text(
        f"# Accuracy\n\nThe verifier's figures for some designs.\n\n{table}"
    )


if __name__ == "__main__":
    main()
