title: Divide 16 KiB between a branch predictor and a BTB
domain: cpu_core
adapter: champsim
suites: [paper]
deliverables: [predictor.cc, btb.cc]
metric: {name: ipc, direction: higher}
baseline: {description: "8 KiB each for a tournament predictor and a four-way LRU BTB with a return stack"}
constraints:
  - {metric: state_bytes, max: 16384, description: "the static storage of both policies together, and the code of each beyond 8 KiB"}
limits: {submissions: 10, cpu_seconds: 40}
parameters: {warmup_instructions: 300000, instructions: 300000}
