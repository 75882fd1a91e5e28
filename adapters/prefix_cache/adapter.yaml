title: Prefix cache replay
uses: [policy]
stages: [prepare, build, simulate]
source:
  path: /adapters/prefix_cache/simulator
  include: ["*.py", "*.cc"]
  browse: ["*.py", "*.cc"]
  usage: >-
    eviction/compile.py turns eviction.cc into a shared object; give it the task's cache_blocks as --cache-blocks.
    `python3 -m simulator.replay eviction.so TRACE` replays a trace, such as one in evidence/, and prints its counts. Its
    options --warmup-requests and --requests are the task's parameters. It compiles the engine from the source beside
    it, so your changes take effect.
  example: |
    python3 eviction/compile.py eviction.cc
    for t in 0 1; do echo '{"timestamp": '$t', "input_length": 900, "output_length": 9, "hash_ids": [0, 1]}'; done > tiny.jsonl
    python3 -m simulator.replay eviction.so tiny.jsonl
  runs: '-m\s+simulator\.replay|import\s+simulator\.replay'
  builds: 'compile\.py'
