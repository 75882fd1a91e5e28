title: Shape an in-memory macro for a digit classifier
domain: cim
adapter: zigzag_cim
deliverables: [design.json]
metric: {name: edp, direction: lower, unit: nJ × ns for each image}
baseline: {description: A macro of 32 rows and 16 columns with 6-bit ADCs}
constraints:
  - {metric: area_mm2, max: 0.08}
  - {metric: accuracy, min: 0.93, description: as a mean over trainings and chips}
limits: {cpu_seconds: 20}
parameters:
  hidden: 32
  weight_bits: 4
  activation_bits: 4
  dac_bits: 4
  macros_c: 1
  macros_ox: 1
  weight_sets: 1
  cell_size: 2
  activation_port_bits: 256
  weight_port_bits: 256
  cell_noise: 0.1
  read_noise: 0.002
  first_seed: 0
  trainings: 4
  chips: 6
space:
  rows: [16, 32, 64, 128]
  columns: [8, 16, 32, 64]
  adc_bits: [3, 4, 5, 6]
