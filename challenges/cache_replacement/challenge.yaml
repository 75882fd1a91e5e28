title: Beat LRU in a 512 KiB cache with half of its state
domain: memory
adapter: replay
suites: [core]
deliverables: [replacement.cc]
metric: {name: llc_mpki, direction: lower, unit: "load and store misses per 1,000 instructions"}
baseline:
  description: True LRU
  design: lru
  exempt: it takes four bits a line
constraints:
  - {metric: state_bytes, max: 2048, description: "all static storage, constant tables included, and code beyond 8 KiB"}
limits: {cpu_seconds: 20, memory_mb: 1024}
parameters: {llc_sets: 512, l2_sets: 256, warmup_accesses: 100000, accesses: 200000}
