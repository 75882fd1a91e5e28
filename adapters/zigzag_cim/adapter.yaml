title: ZigZag 3.9, in memory
uses: [zigzag_cost, accuracy]
stages: [check, build, simulate]
warm: true
source:
  path: /opt/sim/site
  include: ["zigzag/**/*.py", "zigzag/inputs/**/*.yaml"]
  browse:
    - zigzag/cost_model/*.py
    - zigzag/hardware/architecture/imc_*.py
    - zigzag/mapping/mapping.py
    - zigzag/opt/loma/memory_allocator.py
  usage: >-
    `import zigzag` loads this copy, so your changes take effect. Its YAML parsers, `SpatialMappingConversionStage`,
    `MemoryAllocator` and cost models run here. `zigzag.api`, the mapping search engines and the plots do not,
    because ONNX, SymPy and Matplotlib are not installed. `/prepared/accuracy/tools/digits.py` measures accuracy. The
    example shows both, with the verifier's two corrections to ZigZag.
  example: |
    python3 - <<'EOF'
    import sys, types
    import hardware
    from zigzag.cost_model.cost_model_imc import CostModelEvaluationForIMC
    from zigzag.datatypes import LayerDim, LayerOperand
    from zigzag.hardware.architecture.memory_port import DataDirection
    from zigzag.mapping.data_movement import DataMoveAttr, DataMovePattern
    from zigzag.mapping.temporal_mapping import TemporalMappingType
    from zigzag.opt.loma.memory_allocator import MemoryAllocator
    from zigzag.parser.accelerator_factory import AcceleratorFactory
    from zigzag.parser.accelerator_validator import AcceleratorValidator
    from zigzag.parser.workload_factory import LayerNodeFactory
    from zigzag.stages.evaluation.cost_model_evaluation import CostModelStage
    from zigzag.stages.mapping.spatial_mapping_conversion import SpatialMappingConversionStage

    # With several weight sets, ZigZag asks for a count under a name that it no longer defines.
    READ = DataDirection.RD_OUT_TO_LOW
    DataMovePattern.data_elem_move_count = property(lambda pattern: types.SimpleNamespace(
        rd_out_to_low=pattern.get_attribute(DataMoveAttr.DATA_ELEM_MOVE_COUNT).get(READ)))

    knobs = dict(rows=32, columns=16, macros_c=1, macros_ox=2, weight_sets=2, cell_size=2, dac_bits=2, adc_bits=5,
                 weight_bits=4, activation_bits=4, activation_port_bits=256, weight_port_bits=256)
    validator = AcceleratorValidator(hardware.in_memory(knobs))
    description = validator.normalized_data
    assert validator.validate()
    accelerator = AcceleratorFactory(description).create()
    workload = dict(
        id=0, name="layer", operator_type="Gemm", equation="O[k][ox]+=W[k][c]*I[c][ox]", dimension_relations=[],
        loop_dims=["K", "C", "OX"], loop_sizes=[16, 64, 8], operand_source={"W": 0, "I": -1},
        operand_precision={"W": 4, "I": 4, "O": 24, "O_final": 4},
    )
    mapping = dict(
        name="layer", memory_operand_links={"O": "O", "W": "I2", "I": "I1"},
        spatial_mapping={"D1": ["K, 16"], "D2": ["C, 32"], "D3": ["C, 1"], "D4": ["OX, 2"]},
    )
    layer = LayerNodeFactory(workload, [mapping]).create()
    layer.spatial_mapping.initialize_oa_dims(accelerator.operational_array.dimension_sizes)
    stage = SpatialMappingConversionStage([CostModelStage], accelerator=accelerator, layer=layer)
    spatial, _ = stage.convert_user_spatial_mapping(layer.spatial_mapping)
    loops = [(LayerDim("C"), 2), (LayerDim("OX"), 2), (LayerDim("OX"), 2)]  # innermost first
    temporal = MemoryAllocator(accelerator, layer, spatial, loops, TemporalMappingType.UNEVEN).run()
    cost = CostModelEvaluationForIMC(accelerator, layer, spatial, spatial, temporal)

    # ZigZag lets a macro compute with weights that are still arriving. The verifier makes it wait.
    first_weights = cost.real_data_trans_cycle[LayerOperand("W")][1].get(READ)
    cycles = cost.latency_total2 + max(0, first_weights - cost.data_onloading_cycle)
    print(cost.energy_total, "pJ", cycles * cost.tclk, "ns")

    sys.path.append("/prepared/accuracy/tools")
    import digits
    crossbar = digits.Crossbar(rows=32, adc_bits=5, dac_bits=2, cell_noise=0.2 / 2**0.5, read_noise=0.003)
    print(digits.accuracy(digits.Network((), (32,), 4, 4), crossbar, seeds=range(2), chips=1))
    EOF
  runs: '^import (zigzag\.cost_model\.cost_model|digits)'
