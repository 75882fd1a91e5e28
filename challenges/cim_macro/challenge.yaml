title: Design an analog in-memory macro that keeps its accuracy
domain: cim
adapter: zigzag_cim
suites: [core]
deliverables: [design.json]
metric: {name: edp, direction: lower, unit: nJ × ns for each image}
baseline: {description: "One macro of 64 rows and 32 columns, with 2-bit DACs and 6-bit ADCs that lose almost nothing"}
constraints:
  - {metric: area_mm2, max: 0.1, description: all macros together}
  - {metric: accuracy, min: 0.95, description: measured through the macro on unseen images}
limits: {attempts: 40, cpu_seconds: 10, memory_mb: 1024}
parameters: {weight_bits: 4, activation_bits: 4, batch: 16}
space:
  rows: {choices: [16, 32, 64, 128, 256], description: Products that one ADC conversion sums}
  columns: {choices: [8, 16, 32, 64], description: Weights in each row}
  macros: [1, 2, 4, 8]
  macro_split: {choices: [K, C, OX], description: "What the macros divide: filters, fan-in, or pixels and images"}
  dac_bits: {choices: [1, 2, 4], description: Input bits in each cycle}
  adc_bits: {min: 2, max: 7}
