title: Choose what a language model's prefix cache evicts
domain: memory
adapter: prefix_cache
suites: [core, ai_systems]
deliverables: [eviction.cc]
metric: {name: hit_ratio, direction: higher, unit: the share of the prompts' blocks that need not be computed}
baseline:
  description: True LRU, which evicts the last of a request's blocks first
  exempt: it keeps a linked list of all slots
constraints:
  - {metric: state_bytes, max: 8192, description: "all static storage, constant tables included, and code beyond 8 KiB"}
limits: {cpu_seconds: 10, memory_mb: 1024}
parameters: {cache_blocks: 4096, warmup_requests: 2000, requests: 8000}
