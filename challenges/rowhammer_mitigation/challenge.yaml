title: Stop RowHammer at the least cost in performance
domain: memory
adapter: ramulator
suites: [paper]
deliverables: [design.json]
metric: {name: ipc, direction: higher}
baseline:
  description: PARA alone, with a probability of 0.15
constraints:
  - {metric: disturbance, max: 128, description: Activations of its neighbours since a row was restored}
  - {metric: tracker_bytes, max: 2560, description: "Graphene's tables"}
limits: {submissions: 15, attempts: 15, cpu_seconds: 40}
parameters:
  instructions: 150000
  attack_requests: 30000
  scheduler: FRFCFS
  close_after: 0
  write_drain: {start: 0.8, stop: 0.2}
  mapping: {order: [low_column, high_column, rank, bank_group, bank, row], low_column_bits: 7, xor: {}}
space:
  para.probability: {choices: [0, 0.15, 0.2, 0.3], description: 0 turns PARA off}
  graphene.entries: {choices: [0, 4, 8, 16, 32, 48], description: For each bank; 0 turns Graphene off}
  graphene.threshold: {min: 16, max: 64, step: 4}
  graphene.reset_us: {choices: [20, 40, 80, 160]}
