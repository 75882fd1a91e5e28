title: Order and tile the loops of CNNs and transformers
domain: accelerator
adapter: zigzag
suites: [core]
deliverables: [design.json]
metric: {name: edp, direction: lower, unit: µJ × cycles}
baseline:
  description: >-
    Textbook blocking. The columns unroll K, and the rows C or else OY. A block along OX fills the accumulators. A square
    tile of outputs fills half of its buffer, and stays there while the deepest tiles of inputs and weights that fit pass
limits: {cpu_seconds: 10, memory_mb: 1024}
parameters:
  problem: mapping
  array: {columns: 32, rows: 32}
  accumulators: 16
  inputs: {banks: 4, bank_kb: 32}
  weights: {banks: 8, bank_kb: 32}
  outputs: {banks: 4, bank_kb: 16}
  dram: {bits: 64, pj_per_bit: 11}
space:
  matrix.columns: [K, C, OX]
  matrix.rows: [K, C, OX]
  matrix.block.OX: &block [1, 2, 4, 8, 16, 32]
  matrix.block.K: *block
  matrix.tile.K: &tile [1, 2, 3, 4, 6, 8, 12, 16, 32, 256]
  matrix.tile.C: *tile
  matrix.tile.OX: *tile
  matrix.inner_order: {permutation: [K, C, OX]}
  matrix.outer_order: {permutation: [K, C, OX]}
  convolution.columns: [K, C, OX, OY]
  convolution.rows: [K, C, OX, OY]
  convolution.block.OX: *block
  convolution.block.K: *block
  convolution.tile.K: *tile
  convolution.tile.C: *tile
  convolution.tile.OY: *tile
  convolution.inner_order: {permutation: [F, K, C, OY]}
  convolution.outer_order: {permutation: [K, C, OX, OY]}
  depthwise.columns: [K, OX, OY]
  depthwise.rows: [K, OX, OY]
  depthwise.block.OX: *block
  depthwise.tile.K: *tile
  depthwise.tile.OY: *tile
  depthwise.inner_order: {permutation: [F, K, OY]}
  depthwise.outer_order: {permutation: [K, OX, OY]}
