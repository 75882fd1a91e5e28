title: Size an out-of-order core under an area budget
domain: cpu_core
adapter: rvsim
suites: [core]
deliverables: [design.json]
metric: {name: instructions_per_ns, direction: higher}
baseline:
  description: A three-wide core with three ALUs, a TAGE predictor, a 128-entry window, and queues of a quarter of that
constraints:
  - {metric: area_mm2, max: 0.44, description: "The core and its predictor, as costs.py computes them"}
limits: {submissions: 6, attempts: 20, cpu_seconds: 60, memory_mb: 1024}
parameters:
  warmup: 480000
  instructions: 250000
  l1i: {sets: 128, ways: 4, policy: lru}
  l1d: {sets: 128, ways: 4, policy: lru}
  l2: {sets: 512, ways: 8, policy: lru, inclusion: nine}
  mshrs: {l1d: 12, l2: 16}
  memory: {kind: fixed, latency_ns: 50, gib_per_s: 25.6}
space:
  core.width: {choices: [1, 2, 3, 4, 6], description: Instructions per cycle in every stage}
  core.rob: {choices: [64, 96, 128, 160, 192, 256], description: Reorder buffer entries}
  core.issue_queue: [16, 24, 32, 48, 64, 96]
  core.load_queue: [16, 24, 32, 48, 64]
  core.store_queue: [12, 16, 24, 32]
  core.registers: {choices: [128, 160, 192, 208, 224, 256], description: "Physical registers, for integers and floating point together"}
  core.int_alus: [1, 2, 3, 4]
  predictor.kind: [tournament, tage, perceptron]
  predictor.entries: {choices: [256, 512, 1024, 2048, 4096], description: Entries in each of its tables}
  predictor.btb: {choices: [256, 512, 1024, 2048, 4096], description: Branch target buffer entries}
