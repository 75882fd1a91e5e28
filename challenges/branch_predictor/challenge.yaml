title: Predict branch directions with 8 KiB
domain: cpu_core
adapter: replay
suites: [core]
deliverables: [predictor.cc]
metric: {name: branch_mpki, direction: lower, unit: "mispredictions per 1,000 instructions"}
baseline: {description: "A tournament of a bimodal table and gshare, within the same budget", design: tournament}
constraints:
  - {metric: state_bytes, max: 8192, description: "all static storage, constant tables included, and code beyond 8 KiB"}
limits: {cpu_seconds: 20, memory_mb: 1024}
parameters: {warmup_instructions: 2000000, instructions: 4000000}
