title: Choose what a prefix cache evicts
domain: memory
adapter: prefix_cache
deliverables: [eviction.cc]
metric: {name: hit_ratio, direction: higher}
baseline: {description: True LRU, exempt: it keeps a linked list of all slots}
constraints:
  - {metric: state_bytes, max: 8192, description: "all static storage, constant tables included, and code beyond 8 KiB"}
limits: {cpu_seconds: 30}
parameters: {cache_blocks: 4096, warmup_requests: 500, requests: 3000}
