title: Beat LRU in ChampSim with 256 bytes
domain: memory
adapter: champsim
suites: [paper]
deliverables: [replacement.cc]
metric: {name: ipc, direction: higher}
baseline:
  description: True LRU
  design: lru
  exempt: it takes four bits a line
constraints:
  - {metric: state_bytes, max: 256, description: "all static storage, constant tables included, and code beyond 8 KiB"}
limits: {submissions: 10, cpu_seconds: 40}
parameters: {executable: archeval_small, llc_sets: 64, warmup_instructions: 300000, instructions: 300000}
source:
  example: |
    python3 policy/compile.py --sets 64 replacement.cc
    python3 packed.py evidence/sample-minisat.memory.packed.xz minisat.trace
    export ARCHEVAL_REPLACEMENT=$PWD/replacement.so
    simulator/bin/archeval_small -w 10000 -i 10000 minisat.trace
