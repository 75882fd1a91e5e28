title: Divide 1 KiB between a replacement policy and a prefetcher
domain: memory
adapter: champsim
suites: [paper]
deliverables: [replacement.cc, prefetcher.cc]
metric: {name: ipc, direction: higher}
baseline:
  description: True LRU, and a stride prefetcher of degree two for 127 load addresses
  exempt: together they take 1.5 KiB
constraints:
  - {metric: state_bytes, max: 1024, description: "the static storage of both policies together, and the code of each beyond 8 KiB"}
limits: {submissions: 10, cpu_seconds: 40}
parameters: {executable: archeval_small, llc_sets: 64, warmup_instructions: 300000, instructions: 300000}
source:
  example: |
    python3 policy/compile.py --sets 64 replacement.cc prefetcher.cc
    python3 packed.py evidence/sample-minisat.memory.packed.xz minisat.trace
    export ARCHEVAL_REPLACEMENT=$PWD/replacement.so ARCHEVAL_PREFETCHER=$PWD/prefetcher.so
    simulator/bin/archeval_small -w 10000 -i 10000 minisat.trace
