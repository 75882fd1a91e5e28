title: Predict branch targets in ChampSim with 8 KiB
domain: cpu_core
adapter: champsim
suites: [paper]
deliverables: [btb.cc]
metric: {name: branch_mpki, direction: lower, unit: "mispredictions per 1,000 instructions"}
baseline:
  description: A four-way LRU table of 1,324 32-bit targets with a 32-entry return stack, within the same budget
  design: associative_btb
constraints:
  - {metric: state_bytes, max: 8192, description: "all static storage, constant tables included, and code beyond 8 KiB"}
limits: {submissions: 10, cpu_seconds: 40}
parameters: {warmup_instructions: 300000, instructions: 300000}
