title: Shape systolic arrays for CNNs and transformers
domain: accelerator
adapter: scalesim
suites: [core]
deliverables: [design.json]
metric: {name: cycles, direction: lower}
baseline:
  description: >-
    The best of 36 conventional chips: no side arrays, square main arrays of 16, 32 or 64, and one dataflow. Three equal
    SRAMs take an eighth or a quarter of the area, so does the DRAM interface, and the arrays take the rest
constraints:
  - {metric: area_mm2, max: 8, description: "arrays, SRAMs and the DRAM interface"}
limits: {attempts: 40, cpu_seconds: 10, memory_mb: 1024}
parameters:
  problem: array
  area_um2: {pe: 570, further_dataflow: 90, port: 8000, sram_kb: 1900, dram_byte_per_cycle: 18000}
space:
  arrays.main.count: {min: 1, max: 32}
  arrays.main.rows: {min: 8, max: 128, step: 4}
  arrays.main.columns: {min: 8, max: 128, step: 4}
  arrays.main.dataflows: [os, ws, is, os+ws, os+is, ws+is, os+ws+is]
  arrays.side.count: {min: 0, max: 32}
  arrays.side.rows: {min: 1, max: 32}
  arrays.side.columns: {min: 1, max: 32}
  arrays.side.dataflows: [os, ws, is]
  ifmap_kb: {min: 16, max: 1024, step: 16, description: The SRAM for inputs}
  filter_kb: {min: 16, max: 1024, step: 16, description: The SRAM for weights}
  ofmap_kb: {min: 16, max: 1024, step: 16, description: The SRAM for sums}
  dram_bytes_per_cycle: {min: 4, max: 256, step: 4}
