title: Configure a DDR5 controller
domain: memory
adapter: rvsim
suites: [core]
deliverables: [design.json]
metric: {name: cycles, direction: lower}
baseline:
  description: FR-FCFS with same-bank refresh, the storage shared about evenly, and writes drained from 85% to 50%
constraints:
  - {metric: storage_bytes, max: 4896, description: MSHRs and the two queues of a subchannel}
limits: {submissions: 6, attempts: 20, cpu_seconds: 60, memory_mb: 1024}
parameters:
  warmup: 160000
  instructions: 450000
  core: {width: 4, rob: 192, issue_queue: 32, load_queue: 64, store_queue: 48, registers: 352, int_alus: 4}
  predictor: {kind: tage, entries: 1024, btb: 2048}
  l1i: {sets: 128, ways: 4, policy: lru}
  l1d: {sets: 32, ways: 8, policy: lru}
  l2: {sets: 128, ways: 8, policy: lru, inclusion: nine}
  mshrs: {l1d: 12}
  prefetch: {load_l1_lines: 4, load_l2_lines: 12, store_lines: 8, stride_entries: 16}
  memory: {kind: ddr5, bank_groups: 4, banks_per_group: 2, column_bits: 6}
space:
  mshrs.l2: {choices: [12, 16, 20, 24, 28, 32, 40], description: Misses and prefetches that the L2 can have in flight}
  dram.scheduler: [Fcfs, FrFcfs]
  dram.mapping: [RoCoRaBaCh, RoRaBaChCo, RoRaBaCoCh]
  dram.refresh: [AllBank, SameBank]
  dram.read_queue: [2, 4, 8, 12, 16, 24]
  dram.write_queue: [8, 12, 16, 20, 24, 32]
  dram.drain_start_percent: {choices: [40, 55, 70, 85, 100], description: Occupancy of the write queue at which draining starts}
  dram.drain_stop_percent: {choices: [0, 10, 25, 50, 75], description: Occupancy at which it stops}
  dram.min_writes: {choices: [1, 4, 8, 16, 32], description: Writes before the bus may turn back to reads}
