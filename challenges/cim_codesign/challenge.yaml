title: Design a network and its in-memory macro together
domain: cim
adapter: zigzag_cim
suites: [core]
deliverables: [design.json]
metric: {name: edp, direction: lower, unit: nJ × ns for each image}
baseline:
  description: >-
    The network chosen first (64 hidden units at 4 bits), and then a macro tuned for it: 64 × 64, with 4-bit DACs and ADCs
constraints:
  - {metric: area_mm2, max: 0.1, description: all macros together}
  - {metric: accuracy, min: 0.95, description: measured through the macro on unseen images}
limits: {attempts: 40, cpu_seconds: 10, memory_mb: 1024}
space:
  hidden: {choices: [0, 16, 24, 32, 48, 64, 96, 128], description: Units in the hidden layer; 0 leaves it out}
  weight_bits: [2, 4, 8]
  activation_bits: [2, 4, 8]
  rows: {choices: [16, 32, 64, 128, 256], description: Products that one ADC conversion sums}
  columns: {choices: [8, 16, 32, 64], description: Weights in each row}
  macros: [1, 2, 4, 8]
  macro_split: {choices: [K, C, OX], description: "What the macros divide: filters, fan-in, or pixels and images"}
  dac_bits: {choices: [1, 2, 4], description: Input bits in each cycle}
  adc_bits: {min: 2, max: 6}
