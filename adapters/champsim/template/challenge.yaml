title: Predict branch directions
domain: cpu_core
adapter: champsim
deliverables: [predictor.cc]
metric: {name: conditional_mpki, direction: lower}
baseline: {description: A table of two-bit counters}
constraints:
  - {metric: state_bytes, max: 8192, description: "all static storage, constant tables included, and code beyond 8 KiB"}
limits: {cpu_seconds: 30}
parameters: {warmup_instructions: 50000, instructions: 50000}
