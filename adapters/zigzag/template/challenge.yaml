title: Size an accelerator's three buffers
domain: accelerator
adapter: zigzag
deliverables: [design.json]
metric: {name: edp, direction: lower, unit: µJ × cycles}
baseline: {description: Three equal buffers}
constraints:
  - {metric: area_mm2, max: 0.76, description: the accumulators and the banks}
limits: {cpu_seconds: 10}
parameters: {problem: memory, array: {columns: 16, rows: 16}, accumulators: 14, dram: {bits: 64, pj_per_bit: 11}}
space:
  inputs.banks: [1, 2, 4]
  inputs.bank_kb: [4, 8, 16, 32, 64]
  weights.banks: [1, 2, 4]
  weights.bank_kb: [4, 8, 16, 32, 64]
  outputs.banks: [1, 2, 4]
  outputs.bank_kb: [4, 8, 16, 32, 64]
