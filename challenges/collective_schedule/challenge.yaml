title: Schedule collectives on any fabric
domain: system
adapter: collective
suites: [core, ai_systems]
deliverables: [schedule.py]
metric: {name: time_us, direction: lower, unit: microseconds}
baseline:
  description: >-
    A greedy schedule that fills steps of a fixed length, the nearest senders and the rarest blocks first, with the best
    of six settings for each fabric. Its AllReduce is such an AllGather run backwards, and then one run forwards
limits: {cpu_seconds: 5, memory_mb: 1024, deliverable_kb: 64}
