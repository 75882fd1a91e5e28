title: Design a network and its crossbar accelerator together
domain: cim
adapter: mnsim
suites: [paper]
deliverables: [design.json]
metric: {name: edp, direction: lower, unit: µJ × µs}
baseline:
  description: >-
    The network chosen first (a hidden layer of 64, 5-bit weights, 4-bit activations), and then crossbars tuned for it:
    64 × 32, with 2-bit DACs and a 4-bit ADC for each column
constraints:
  - {metric: area_mm2, max: 6}
  - {metric: accuracy, min: 0.955, description: "On unseen images, through the design's own converters, as a mean"}
limits: {submissions: 20, attempts: 30, cpu_seconds: 60}
parameters: {trainings: 24, cell_noise: 0.1, read_noise: 0.002}
space:
  network.first_convolution: {choices: [0, 4, 8, 16], description: Filters; 0 leaves the layer out}
  network.second_convolution: [0, 8, 16]
  network.hidden: {choices: [0, 32, 64, 128], description: Neurons; 0 leaves the layer out}
  weight_bits: {min: 3, max: 6, description: With the sign}
  activation_bits: {min: 2, max: 6}
  hardware.rows: {choices: [64, 128], description: Of a crossbar}
  hardware.columns: [32, 64, 128, 256]
  hardware.rows_per_dac: [1, 2, 4, 8, 16]
  hardware.columns_per_adc: [1, 2, 4, 8, 16, 32]
  hardware.dac_bits: [1, 2, 3, 4]
  hardware.adc_bits: [4, 6, 8, 10]
  hardware.groups: {choices: [1, 2, 4], description: Crossbar pairs in a PE}
  hardware.tile_side: {choices: [1, 2], description: A tile is a square of PEs}
