title: Shape a 4 KB data cache
domain: memory
adapter: script
deliverables: [design.json]
metric: {name: cycles, direction: lower}
baseline: {description: A direct-mapped 4 KB cache with 32-byte lines}
constraints:
  - {metric: data_bytes, max: 4096, description: sets × ways × line_bytes}
limits: {submissions: 12, attempts: 12, cpu_seconds: 10}
source:
  example: |
    echo '{"iterations": 100, "streams": [[0, 4], [16384, 4]]}' > /tmp/loop.json
    python3 simulator/simulate.py design.json /tmp/loop.json /tmp/result.json && cat /tmp/result.json
space:
  sets: [8, 16, 32, 64, 128]
  ways: [1, 2, 4, 8]
  line_bytes: [16, 32, 64, 128]
