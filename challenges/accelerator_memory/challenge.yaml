title: Size an accelerator's accumulators and buffers under an area cap
domain: accelerator
adapter: zigzag
suites: [core]
deliverables: [design.json]
metric: {name: edp, direction: lower, unit: µJ × cycles}
baseline:
  description: >-
    The best of six designs with three equal buffers: 8 or 16 accumulators, and 2, 4 or 8 of the largest banks that fit
constraints:
  - {metric: area_mm2, max: 3.1, description: "the accumulators, the banks and their ports"}
limits: {attempts: 30, cpu_seconds: 10, memory_mb: 1024}
parameters:
  problem: memory
  array: {columns: 32, rows: 32}
  bank_port_mm2: 0.06
  dram: {bits: 64, pj_per_bit: 11}
space:
  accumulators: {choices: [2, 4, 6, 8, 10, 12, 14, 16], description: Of each multiplier}
  inputs.banks: &banks {min: 1, max: 12}
  inputs.bank_kb: &sizes [2, 4, 8, 16, 32, 64, 128, 256]
  weights.banks: *banks
  weights.bank_kb: *sizes
  outputs.banks: *banks
  outputs.bank_kb: *sizes
