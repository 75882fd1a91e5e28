"""The rules of `machine.md` in closed form. They are hundreds of times faster than ZigZag, and only guide searches."""

import math
from functools import cache
from itertools import permutations
from typing import Any, NamedTuple

from adapters.zigzag_cost.cost import prime_factors, unroll

from adapters.zigzag_cim.measures import Knobs, layers
from adapters.zigzag_cim.workspace import hardware
from adapters.zigzag_cim.workspace.hardware import BANKS, REGISTER_PJ_PER_BIT, SUM_BITS

GATE_PJ = 0.0002835
BUFFER_BITS = hardware.BANKS_IN_A_BUFFER * hardware.BANK_BITS


class Macro(NamedTuple):
    """In the letters of `machine.md`."""

    rows: int
    columns: int
    w: int
    a: int
    d: int
    b: int
    sets: int

    @classmethod
    def of(cls, knobs: Knobs) -> "Macro":
        names = ("rows", "columns", "weight_bits", "activation_bits", "dac_bits", "adc_bits", "weight_sets")
        return cls(*(knobs[name] for name in names))

    @property
    def adder_bits(self) -> float:
        return self.b * (self.w - 1) + self.w * (math.log2(self.w) - 0.5)

    @property
    def accumulator_bits(self) -> int:
        return self.a + self.b + self.w if self.d < self.a else 0

    @property
    def period_ns(self) -> float:
        adders = 0.2294 * math.log2(self.w) + 0.0956 * self.w - 0.1147
        accumulator = 0.0956 * self.a + 0.1147 if self.d < self.a else 0
        return 0.0478 + self.b * (0.00653 * self.rows + 0.64) + adders + accumulator

    def area_um2(self, cell_size: float) -> float:
        cells = self.rows * self.w * (0.149504 * cell_size * self.sets + 0.614)
        adcs = self.w * 2**self.b * 10 ** (1.206 - 0.0369 * self.b)
        return float(self.columns * (cells + adcs + self.adder_bits * 4.7892 + self.accumulator_bits * 8.4732))

    def cycle_pj(self, r: int, c: int) -> float:
        array = (self.rows * c + r * self.columns) * self.w * GATE_PJ
        dacs = r * self.d * 0.0405 if self.d > 1 else 0
        adcs = c * self.w * (0.081 * self.b + 8.1e-7 * 4**self.b)
        return float(array + dacs + adcs + c * (self.adder_bits * 0.003402 + self.accumulator_bits * 0.005103))


class Stay(NamedTuple):
    """What the cells, or a register, hold between two refills."""

    values: int
    steps: int
    reuse: int
    """The trips of the outermost of these loops that only use the values again."""


class Nest(NamedTuple):
    weights: Stay
    inputs: Stay
    outputs: Stay
    steps_on_one_set: int


def area(knobs: Knobs) -> float:
    macros = Macro.of(knobs).area_um2(knobs["cell_size"]) * knobs["macros_c"] * knobs["macros_ox"]
    return float(macros / 1e6 + hardware.port_area(knobs))


def edp(knobs: Knobs, workload: dict[str, Any]) -> float:
    """Infinite if a layer does not fit the buffers."""
    energy_pj = time_ns = 0.0
    for layer in layers(knobs, workload):
        runs = runs_of(knobs, {"K": layer["K"], "C": layer["C"], "OX": layer["pixels"] * workload["batch"]})
        energy, time = min(runs, key=math.prod, default=(math.inf, math.inf))
        energy_pj += energy * layer["times"]
        time_ns += time * layer["times"]
    return float(energy_pj / 1000 * time_ns / workload["batch"] ** 2)


def runs_of(knobs: Knobs, sizes: dict[str, int]) -> list[tuple[float, float]]:
    """The energy and the time of a layer in each order of its loops that fits the buffers."""
    macro = Macro.of(knobs)
    spatial, trips = unroll(sizes, [(loop, knobs[knob]) for loop, knob in hardware.SIDES.values()])
    c, r, macros_c, macros_ox = (width for _, width in spatial)
    macros, steps, step_cycles = macros_c * macros_ox, math.prod(trips.values()), macro.a // macro.d
    weight_port, activation_port = knobs["weight_port_bits"], knobs["activation_port_bits"]
    bank = BANKS[activation_port]

    runs = []
    for nest in nests(trips["K"], trips["C"], trips["OX"], macro.sets):
        weight_loads, input_loads, stores = (steps // stay.steps for stay in nest[:3])
        partial = stores > trips["K"] * trips["OX"]
        reloads = stores if partial else 0
        weight_bits = r * c * macros_c * macro.w
        input_bits = r * macros * macro.a
        output_bits = c * macros_ox * (SUM_BITS if partial else macro.a)
        activation_bits = trips["OX"] * (trips["C"] * input_bits + trips["K"] * output_bits)
        if max(activation_bits, trips["K"] * trips["C"] * weight_bits) > BUFFER_BITS:
            continue
        weight_words = math.ceil(nest.weights.values * weight_bits / weight_port)
        input_words, output_words = (math.ceil(bits / activation_port) for bits in (input_bits, output_bits))

        energy = macro.cycle_pj(r, c) * macros * steps * step_cycles
        energy += weight_loads * weight_words * BANKS[weight_port].read
        energy += (input_loads * input_words + reloads * output_words) * bank.read + stores * output_words * bank.write
        written_bits = weight_loads * nest.weights.values * weight_bits * macros_ox
        sum_accesses = 2 * steps + reloads + (stores if partial or macros_c > 1 else 0)
        register_bits = 2 * input_loads * input_bits + sum_accesses * c * macros * SUM_BITS
        energy += (written_bits + register_bits) * REGISTER_PJ_PER_BIT
        if macro.sets > 1:
            energy += steps / nest.steps_on_one_set * weight_bits * macros_ox * (1 + macro.sets) * GATE_PJ

        double_buffered = 2 * nest.weights.values <= macro.sets
        window = step_cycles * (nest.weights.steps if double_buffered else nest.weights.steps // nest.weights.reuse)
        weight_stall = (weight_words - window) * (weight_loads - 1)
        traffic = input_words * (input_loads - 1) + output_words * (stores - 1) * (1 + partial)
        activation_stall = traffic - step_cycles * (max(input_loads, stores) - 1)
        cycles = steps * step_cycles + max(0, weight_stall, activation_stall)
        runs.append((energy, (max(weight_words, input_words) + cycles + output_words) * macro.period_ns))
    return runs


@cache
def nests(k_trips: int, c_trips: int, ox_trips: int, sets: int) -> list[Nest]:
    trips = {"K": k_trips, "C": c_trips, "OX": ox_trips}
    found = []
    for order in permutations(trips):
        loops = [(name, prime) for name in order for prime in prime_factors(trips[name])]
        on_one_set = ox_trips if loops and loops[0][0] == "OX" else 1
        found.append(Nest(stay(loops, "OX", sets), stay(loops, "K", 1), stay(loops, "C", 1), on_one_set))
    return list(dict.fromkeys(found))


def stay(loops: list[tuple[str, int]], reusing: str, capacity: int) -> Stay:
    """A memory takes the innermost loops while their values fit. The loop `reusing` needs no new values."""
    values = steps = reuse = 1
    for name, trips in loops:
        if name == reusing:
            reuse *= trips
        elif values * trips <= capacity:
            values, reuse = values * trips, 1
        else:
            break
        steps *= trips
    return Stay(values, steps, reuse)
