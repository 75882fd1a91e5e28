title: ZigZag 3.9
uses: [zigzag_cost, networks]
stages: [check, simulate]
warm: true
source:
  path: /opt/sim/site
  include: ["zigzag/**/*.py", "zigzag/inputs/**/*.yaml"]
  browse:
    - zigzag/cost_model/*.py
    - zigzag/mapping/mapping.py
    - zigzag/opt/loma/memory_allocator.py
  usage: >-
    `import zigzag` loads this copy, so your changes take effect. Its YAML parsers, `SpatialMappingConversionStage`,
    `MemoryAllocator` and cost models run here. `zigzag.api`, the mapping search engines and the plots do not,
    because ONNX, SymPy and Matplotlib are not installed.
  example: |
    python3 - <<'EOF'
    import hardware
    from zigzag.cost_model.cost_model import CostModelEvaluation
    from zigzag.datatypes import LayerDim
    from zigzag.mapping.temporal_mapping import TemporalMappingType
    from zigzag.opt.loma.memory_allocator import MemoryAllocator
    from zigzag.parser.accelerator_factory import AcceleratorFactory
    from zigzag.parser.accelerator_validator import AcceleratorValidator
    from zigzag.parser.workload_factory import LayerNodeFactory
    from zigzag.stages.evaluation.cost_model_evaluation import CostModelStage
    from zigzag.stages.mapping.spatial_mapping_conversion import SpatialMappingConversionStage

    # One matrix product, on an array without buffers.
    settings = dict(array=dict(columns=16, rows=16), accumulators=16, dram=dict(bits=64, pj_per_bit=11))
    validator = AcceleratorValidator(hardware.accelerator(settings))
    description = validator.normalized_data
    assert validator.validate()
    accelerator = AcceleratorFactory(description).create()
    workload = dict(
        id=0, name="layer", operator_type="Gemm", equation="O[k][ox]+=W[k][c]*I[c][ox]", dimension_relations=[],
        loop_dims=["K", "C", "OX"], loop_sizes=[32, 16, 8], operand_source={"W": 0, "I": -1},
        operand_precision={"W": 8, "I": 8, "O": 24, "O_final": 8},
    )
    mapping = dict(
        name="layer", memory_operand_links={"O": "O", "W": "I2", "I": "I1"},
        spatial_mapping={"D1": ["K, 16"], "D2": ["C, 16"]},
    )
    layer = LayerNodeFactory(workload, [mapping]).create()
    layer.spatial_mapping.initialize_oa_dims(accelerator.operational_array.dimension_sizes)
    stage = SpatialMappingConversionStage([CostModelStage], accelerator=accelerator, layer=layer)
    spatial, _ = stage.convert_user_spatial_mapping(layer.spatial_mapping)
    loops = [(LayerDim("OX"), 8), (LayerDim("K"), 2)]  # innermost first
    temporal = MemoryAllocator(accelerator, layer, spatial, loops, TemporalMappingType.UNEVEN).run()
    cost = CostModelEvaluation(
        accelerator=accelerator, layer=layer, spatial_mapping=spatial, spatial_mapping_int=spatial, temporal_mapping=temporal
    )
    print(cost.energy_total, cost.latency_total2)
    EOF
  runs: '^import zigzag\.cost_model\.cost_model'
