"""Makes MNSIM's power model count the converters that its latency model uses.

In a crossbar that a layer does not fill, the latency model spreads the used columns over all the ADCs. The power model
packs them behind as few ADCs as the multiplexers allow, so that empty columns would make conversions free. The same
goes for rows and DACs. In a full crossbar the two agree, and nothing changes here.
"""

import math
from typing import Any

_BESIDE_EACH_DAC = ("DAC", "input_demux", "iReg")
_BESIDE_EACH_ADC = ("ADC", "output_mux", "shiftreg", "adder", "oReg", "jointmodule")


def charge_working_converters(power: Any) -> None:
    """Rescales, in place, the figures of a `Model_inference_power` that the energy model reads."""
    tile = power.graph.tile
    for index, layer in enumerate(power.graph.layer_tileinfo):
        rows, columns = layer["max_row"], layer["max_column"]
        if not rows:  # a pooling layer
            continue
        row_rounds = math.ceil(rows / tile.PE_group_DAC_num)
        column_rounds = math.ceil(columns / tile.PE_group_ADC_num)

        # The mean number at work in a round, over the number that MNSIM charged.
        dacs = rows / row_rounds / math.ceil(rows / tile.input_demux)
        adcs = columns / column_rounds / math.ceil(columns / tile.output_mux)
        cells = tile.input_demux * tile.output_mux / (row_rounds * column_rounds)

        factors = dict.fromkeys(_BESIDE_EACH_DAC, dacs) | dict.fromkeys(_BESIDE_EACH_ADC, adcs) | {"xbar": cells}
        for part, factor in factors.items():
            getattr(power, f"arch_{part}_power")[index] *= factor
