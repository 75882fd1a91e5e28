title: Prefetch into the L1 data cache with 1 KiB
domain: memory
adapter: champsim
suites: [paper]
deliverables: [prefetcher.cc]
metric: {name: ipc, direction: higher}
baseline:
  description: A stride prefetcher of degree two for 127 load addresses, within the same budget
  design: ip_stride
constraints:
  - {metric: state_bytes, max: 1024, description: "all static storage, constant tables included, and code beyond 8 KiB"}
limits: {submissions: 10, cpu_seconds: 40}
parameters: {warmup_instructions: 300000, instructions: 300000}
