title: Schedule an AllReduce on a tree of switches
domain: system
adapter: collective
deliverables: [schedule.py]
metric: {name: time_us, direction: lower, unit: microseconds}
baseline: {description: A ring through the ranks in the order of their numbers}
limits: {cpu_seconds: 5, memory_mb: 1024}
