"""Regenerates the accuracies in the evidence of crossbar_network_codesign.

From the root, with the packages of adapters/libraries/accuracy: python -m tools.mnsim_evidence
"""

from pathlib import Path

from adapters.accuracy.digits import Crossbar, Network, accuracy

TABLE = Path("challenges/crossbar_network_codesign/evidence/accuracy.md")
SHAPES = [((), ()), ((), (64,)), ((), (128,)), ((8,), ()), ((8, 16), ())]
PRECISIONS = [(3, 2), (4, 4), (6, 6)]
CONVERTERS = [(16, 1, 4), (64, 1, 4), (64, 4, 4), (64, 4, 6)]


def main() -> None:
    crossbars = [Crossbar(rows, adc, dac, differential=True) for rows, dac, adc in CONVERTERS]
    titles = [f"{rows} × {dac}-bit DACs, {adc}-bit ADC" for rows, dac, adc in CONVERTERS]
    rows = [["Convolutions", "Hidden", "Weight bits", "Activation bits", "Exact sums", *titles]]
    rows.append(["---"] * len(rows[0]))
    for shape in SHAPES:
        for bits in PRECISIONS:
            measured = [f"{accuracy(Network(*shape, *bits), crossbar):.3f}" for crossbar in [None, *crossbars]]
            rows.append([*(", ".join(map(str, widths)) or "none" for widths in shape), *map(str, bits), *measured])
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    TABLE.parent.mkdir(exist_ok=True)
    TABLE.write_text(f"# Accuracy\n\nMeasured as the verifier does, on a split that is not scored.\n\n{table}")


if __name__ == "__main__":
    main()
