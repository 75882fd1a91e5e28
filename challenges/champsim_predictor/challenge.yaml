title: Predict branch directions in ChampSim with 8 KiB
domain: cpu_core
adapter: champsim
suites: [paper]
deliverables: [predictor.cc]
metric: {name: conditional_mpki, direction: lower, unit: "mispredictions per 1,000 instructions"}
baseline: {description: "A tournament of a bimodal table and gshare, within the same budget", design: tournament}
constraints:
  - {metric: state_bytes, max: 8192, description: "all static storage, constant tables included, and code beyond 8 KiB"}
limits: {submissions: 10, cpu_seconds: 40}
parameters: {warmup_instructions: 300000, instructions: 300000}
