title: Design a network and its in-memory macro together
domain: cim
adapter: zigzag_cim
suites: [core]
deliverables: [design.json]
metric: {name: edp, direction: lower, unit: nJ × ns for each image}
baseline:
  description: >-
    The network chosen first (48 hidden units at 4 bits), and then the best hardware that a search found for it within
    the same bounds
constraints:
  - {metric: area_mm2, max: 0.1, description: "all macros, and what wide ports add to the buffers"}
  - {metric: accuracy, min: 0.93, description: as a mean over trainings and chips}
limits: {attempts: 20, cpu_seconds: 20, memory_mb: 1024}
parameters:
  cell_noise: 0.2
  read_noise: 0.003
  first_seed: 0
  trainings: 24
  chips: 1
space:
  hidden: {choices: [12, 16, 20, 24, 32, 40, 48, 64], description: Units in the hidden layer}
  weight_bits: {choices: [2, 4, 8]}
  activation_bits: {choices: [2, 4, 8]}
  rows: {choices: [16, 24, 32, 48, 64], description: Products that one ADC conversion sums}
  columns: {choices: [8, 12, 16, 20, 24, 32, 40, 48, 64, 96], description: Weights in each row}
  macros_c: {choices: [1, 2, 3, 4, 6], description: Macros that divide the fan-in}
  macros_ox: {choices: [1, 2, 3, 4, 6, 8], description: "Copies of those macros, which divide the pixels and images"}
  weight_sets: {choices: [1, 2, 4, 8, 16], description: Weights that are stored beside each multiplier}
  cell_size: {choices: [1, 2, 3, 4, 6], description: "A cell's area, in smallest cells. Larger cells vary less"}
  dac_bits: {choices: [1, 2, 4], description: Input bits in each cycle}
  adc_bits: {choices: [3, 4, 5, 6]}
  activation_port_bits: {choices: [128, 256, 512, 1024], description: Width of the activation buffer}
  weight_port_bits: {choices: [128, 256, 512, 1024], description: Width of the weight buffer}
