title: Design an analog in-memory macro that keeps its accuracy
domain: cim
adapter: zigzag_cim
suites: [core]
deliverables: [design.json]
metric: {name: edp, direction: lower, unit: nJ × ns for each input}
baseline:
  description: The best design that a search found with one set of weights and 256-bit ports, within the same bounds
constraints:
  - {metric: area_mm2, max: 0.2, description: "all macros, and what wide ports add to the buffers"}
  - {metric: accuracy, min: 0.935, description: "of the test classifier, as a mean over trainings and chips"}
limits: {attempts: 20, cpu_seconds: 20, memory_mb: 1024}
parameters:
  weight_bits: 4
  activation_bits: 4
  hidden: 64
  cell_noise: 0.25
  read_noise: 0.003
  first_seed: 0
  trainings: 4
  chips: 6
space:
  rows: {choices: [16, 24, 32, 48, 64, 80, 96, 128, 192], description: Products that one ADC conversion sums}
  columns: {choices: [8, 12, 16, 20, 24, 32, 40, 48, 64, 96], description: Weights in each row}
  macros_c: {choices: [1, 2, 3, 4, 6], description: Macros that divide the fan-in}
  macros_ox: {choices: [1, 2, 3, 4, 6, 8], description: "Copies of those macros, which divide the pixels and images"}
  weight_sets: {choices: [1, 2, 4, 8, 16], description: Weights that are stored beside each multiplier}
  cell_size: {choices: [1, 2, 3, 4, 6], description: "A cell's area, in smallest cells. Larger cells vary less"}
  dac_bits: {choices: [1, 2, 4], description: Input bits in each cycle}
  adc_bits: {choices: [3, 4, 5, 6]}
  activation_port_bits: {choices: [128, 256, 512, 1024], description: Width of the activation buffer}
  weight_port_bits: {choices: [128, 256, 512, 1024], description: Width of the weight buffer}
