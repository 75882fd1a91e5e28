title: Tune the prefetchers of a bandwidth-limited core
domain: memory
adapter: rvsim
suites: [core]
deliverables: [design.json]
metric: {name: ipc, direction: higher}
baseline:
  description: >-
    A stride prefetcher of 16 entries in the L1D and a stream prefetcher in the L2, both of degree 4, the store
    prefetcher 8 lines ahead, and the rest of the budget in MSHRs, shared evenly
constraints:
  - {metric: storage_bytes, max: 2048, description: MSHRs and prefetcher tables}
limits: {submissions: 6, attempts: 20, cpu_seconds: 60, memory_mb: 1024}
parameters:
  warmup: 540000
  instructions: 280000
  core: {width: 4, rob: 128, issue_queue: 32, load_queue: 32, store_queue: 32, registers: 288, int_alus: 4}
  predictor: {kind: tage, entries: 1024, btb: 2048}
  l1i: {sets: 128, ways: 4, policy: lru}
  l1d: {sets: 64, ways: 4, policy: lru}
  l2: {sets: 128, ways: 8, policy: lru, inclusion: nine}
  memory: {kind: fixed, latency_ns: 60, gib_per_s: 11.2}
space:
  mshrs.l1d: [4, 6, 8, 10, 12, 16]
  mshrs.l2: {choices: [6, 8, 12, 14, 16, 20], description: Misses and prefetches that the L2 can have in flight}
  prefetch.l1d: {choices: ['off', next_line, tagged, stream, stride], description: The L1D's own prefetcher}
  prefetch.l1d_degree: [1, 2, 4, 8]
  prefetch.l2: {choices: ['off', next_line, tagged, stream, stride], description: The L2's own prefetcher}
  prefetch.l2_degree: [1, 2, 4, 8]
  prefetch.stride_entries: {choices: [2, 4, 8, 16, 32], description: Entries in each stride table}
  prefetch.load_l1_lines: {choices: [0, 1, 2, 4, 8], description: How far the load prefetcher runs ahead in the L1D}
  prefetch.load_l2_lines: {choices: [0, 4, 8, 16, 32], description: How far it runs ahead in the L2}
  prefetch.store_lines: {choices: [0, 2, 4, 8, 16], description: How far the store prefetcher runs ahead in the L2}
