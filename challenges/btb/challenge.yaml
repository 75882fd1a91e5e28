title: Predict branch targets with 8 KiB
domain: cpu_core
adapter: replay
suites: [core]
deliverables: [btb.cc]
metric: {name: branch_mpki, direction: lower, unit: "wrong targets per 1,000 instructions"}
baseline:
  description: A four-way LRU table of 1,324 32-bit targets with a 32-entry return stack, within the same budget
  design: associative_btb
constraints:
  - {metric: state_bytes, max: 8192, description: "all static storage, constant tables included, and code beyond 8 KiB"}
limits: {cpu_seconds: 20, memory_mb: 1024}
parameters: {warmup_instructions: 2000000, instructions: 4000000}
