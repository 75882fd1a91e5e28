"""Asks ZigZag what one layer costs under a given mapping."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import permutations
from typing import Any

from zigzag.cost_model.cost_model import CostModelEvaluation
from zigzag.cost_model.cost_model_imc import CostModelEvaluationForIMC
from zigzag.datatypes import LayerDim
from zigzag.hardware.architecture.accelerator import Accelerator
from zigzag.hardware.architecture.imc_array import ImcArray
from zigzag.mapping.temporal_mapping import TemporalMappingType
from zigzag.opt.loma.memory_allocator import (
    MemoryAllocator,
    MemoryHierarchyTooSmallException,
    MemoryTooSmallException,
)
from zigzag.parser.accelerator_factory import AcceleratorFactory
from zigzag.parser.accelerator_validator import AcceleratorValidator
from zigzag.parser.workload_factory import LayerNodeFactory
from zigzag.stages.evaluation.cost_model_evaluation import CostModelStage
from zigzag.stages.mapping.spatial_mapping_conversion import SpatialMappingConversionStage

from pytest_archeval.guest.kit import Reject

Description = dict[str, Any]
"""Hardware or a layer, in ZigZag's input format."""

Loops = list[tuple[str, int]]
"""Dimensions and trip counts, innermost first."""


def unroll(sizes: dict[str, int], array: Loops) -> tuple[Loops, dict[str, int]]:
    """Cuts each dimension into the fewest equal parts that fit its side of the array, padding the last part.

    ZigZag itself would clamp an oversized loop silently, and count fractions of a multiplier.
    """
    spatial, steps = [], dict(sizes)
    for dimension, side in array:
        parts = math.ceil(steps[dimension] / side)
        spatial.append((dimension, math.ceil(steps[dimension] / parts)))
        steps[dimension] = parts
    return spatial, steps


def build(hardware: Description) -> Accelerator:
    validator = AcceleratorValidator(hardware)
    normalized = validator.normalized_data
    if not validator.validate():
        raise ValueError(f"ZigZag refuses the hardware: {validator.validator.errors}")
    return AcceleratorFactory(normalized).create()


def cheapest(accelerator: Accelerator, node: Any, schedules: Iterable[Loops]) -> Any:
    """ZigZag's evaluation of the schedule with the lowest energy-delay product."""
    costs = list(evaluate(accelerator, node, schedules))
    if not costs:
        raise Reject("the data of a layer do not fit the memories")
    return min(costs, key=lambda cost: cost.energy_total * cost.latency_total2)


def evaluate(accelerator: Accelerator, node: Any, schedules: Iterable[Loops]) -> Iterator[Any]:
    node.spatial_mapping.initialize_oa_dims(accelerator.operational_array.dimension_sizes)
    conversion = SpatialMappingConversionStage([CostModelStage], accelerator=accelerator, layer=node)
    spatial, _ = conversion.convert_user_spatial_mapping(node.spatial_mapping)
    model = CostModelEvaluationForIMC if isinstance(accelerator.operational_array, ImcArray) else CostModelEvaluation
    for loops in dict.fromkeys(tuple(loop for loop in loops if loop[1] > 1) for loops in schedules):
        ordering = [(LayerDim(dimension), trips) for dimension, trips in loops or [("K", 1)]]
        with suppress(MemoryTooSmallException, MemoryHierarchyTooSmallException):
            temporal = MemoryAllocator(accelerator, node, spatial, ordering, TemporalMappingType.UNEVEN).run()
            yield model(
                accelerator=accelerator,
                layer=node,
                spatial_mapping=spatial,
                spatial_mapping_int=spatial,
                temporal_mapping=temporal,
            )


def layer_node(layer: Description, spatial: Loops, steps: dict[str, int]) -> Any:
    """`layer` has the equation and the operands' precision. `spatial` and `steps` are what `unroll` returns."""
    sizes = dict(steps)
    for dimension, width in spatial:
        sizes[dimension] *= width
    workload = {
        "id": 0,
        "name": "layer",
        "operator_type": "Conv",
        "dimension_relations": [],
        "loop_dims": list(sizes),
        "loop_sizes": list(sizes.values()),
        "operand_source": {"W": 0, "I": -1},
    }
    mapping = {
        "name": "layer",
        "memory_operand_links": {"O": "O", "W": "I2", "I": "I1"},
        "spatial_mapping": {f"D{n}": [f"{name}, {width}"] for n, (name, width) in enumerate(spatial, 1)},
    }
    return LayerNodeFactory(workload | layer, [mapping]).create()


def every_order(steps: dict[str, int], groups: list[list[str]]) -> list[Loops]:
    """Each loop is cut into its prime factors, so that a memory can hold a part of it."""
    return [
        [(name, prime) for group in order for name in group for prime in prime_factors(steps[name])]
        for order in permutations(groups)
    ]


def prime_factors(number: int) -> Iterator[int]:
    for factor in range(2, number + 1):
        while number % factor == 0:
            number //= factor
            yield factor
