title: Shape a small systolic array
domain: accelerator
adapter: scalesim
deliverables: [design.json]
metric: {name: cycles, direction: lower}
baseline: {description: A square weight-stationary array}
constraints:
  - {metric: area_mm2, max: 0.8, description: "the array, the SRAMs and the DRAM interface"}
limits: {cpu_seconds: 10}
parameters:
  problem: array
  ifmap_kb: 16
  filter_kb: 16
  ofmap_kb: 16
  dram_bytes_per_cycle: 16
  area_um2: {pe: 570, further_dataflow: 90, port: 8000, sram_kb: 1900, dram_byte_per_cycle: 18000}
space:
  arrays.main.count: [1, 2]
  arrays.main.rows: [4, 8, 16, 32]
  arrays.main.columns: [4, 8, 16, 32]
  arrays.main.dataflows: [os, ws, is]
