title: Balance a core's width and ALUs
domain: cpu_core
adapter: rvsim
deliverables: [design.json]
metric: {name: instructions_per_ns, direction: higher}
baseline: {description: A two-wide core with two ALUs}
constraints:
  - {metric: area_mm2, max: 0.45, description: "The core, as costs.py computes it"}
limits: {submissions: 5, cpu_seconds: 10}
parameters:
  warmup: 30000
  instructions: 40000
  core: {rob: 64, issue_queue: 32, load_queue: 24, store_queue: 16, registers: 176}
  predictor: {kind: tage, entries: 1024, btb: 2048}
  l1i: {sets: 128, ways: 4, policy: lru}
  l1d: {sets: 64, ways: 4, policy: lru}
  l2: {sets: 512, ways: 8, policy: lru, inclusion: nine}
  mshrs: {l1d: 8, l2: 16}
  memory: {kind: fixed, latency_ns: 50, gib_per_s: 12.8}
space:
  core.width: [1, 2, 3, 4, 6]
  core.int_alus: [1, 2, 3, 4]
