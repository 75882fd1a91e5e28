title: ZigZag 3.9, in memory
uses: [zigzag_cost, accuracy]
stages: [check, simulate]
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
    because ONNX, SymPy and Matplotlib are not installed. Where a challenge has an accuracy floor,
    `/prepared/accuracy/tools/digits.py` measures it: add that directory to `sys.path`, and `import digits`.
  runs: '^import (zigzag\.cost_model\.cost_model|digits)'
