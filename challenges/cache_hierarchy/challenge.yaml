title: Divide a cache budget between levels
domain: system
adapter: rvsim
suites: [core]
deliverables: [design.json]
metric: {name: ipc, direction: higher}
baseline:
  description: Four-way 32 KiB L1 caches above an exclusive L2 that fills the budget, all with LRU
constraints:
  - {metric: area_mm2, max: 0.332, description: "The three caches, as costs.py computes them"}
limits: {submissions: 6, attempts: 20, cpu_seconds: 60, memory_mb: 1024}
parameters:
  warmup: 830000
  instructions: 420000
  core: {width: 4, rob: 128, issue_queue: 32, load_queue: 32, store_queue: 32, registers: 288, int_alus: 4}
  predictor: {kind: tage, entries: 1024, btb: 2048}
  mshrs: {l1d: 8, l2: 16}
  memory: {kind: fixed, latency_ns: 50, gib_per_s: 12.8}
space:
  l1i.sets: [64, 128, 256]
  l1i.ways: [1, 2, 3, 4, 5, 6]
  l1i.policy: [random, fifo, plru, lru]
  l1d.sets: [32, 64, 128, 256]
  l1d.ways: [2, 3, 4, 5, 6, 8]
  l1d.policy: [random, fifo, plru, lru]
  l2.sets: [64, 128, 256, 512]
  l2.ways: [4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]
  l2.policy: [random, fifo, plru, lru]
  l2.inclusion: {choices: [inclusive, nine, exclusive], description: nine is neither inclusive nor exclusive}
