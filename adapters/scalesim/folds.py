"""Asks SCALE-Sim how long an array takes for one fold: to load, to stream, and to drain."""

from functools import cache

import numpy as np
from scalesim.compute.systolic_compute_is import systolic_compute_is
from scalesim.compute.systolic_compute_os import systolic_compute_os
from scalesim.compute.systolic_compute_ws import systolic_compute_ws
from scalesim.scale_config import scale_config

MODELS = {"os": systolic_compute_os, "ws": systolic_compute_ws, "is": systolic_compute_is}
AXES = {"os": ("m", "n", "k"), "ws": ("k", "n", "m"), "is": ("k", "m", "n")}
"""Of an m×k by k×n product: the loop along the array's rows, that along its columns, and that which streams."""


@cache
def fold_cycles(rows: int, columns: int, dataflow: str, stream: int) -> int:
    """The length of SCALE-Sim's trace of outputs, which has a line for each cycle. An empty stream is no fold."""
    if not stream:
        return 0
    size = dict(zip(AXES[dataflow], (rows, columns, stream), strict=True))
    config = scale_config()
    config.set_arr_dims(rows, columns)
    config.valid_conf_flag = True
    model = MODELS[dataflow]()
    # Addresses decide nothing while the operands are in SRAM.
    model.set_params(
        config_obj=config,
        ifmap_op_mat=np.broadcast_to(0, (size["m"], size["k"])),
        filter_op_mat=np.broadcast_to(0, (size["k"], size["n"])),
        ofmap_op_mat=np.broadcast_to(0, (size["m"], size["n"])),
    )
    model.create_ofmap_demand_mat()
    return len(model.ofmap_demand_matrix)
