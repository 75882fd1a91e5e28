title: Trace replay
uses: [policy]
stages: [prepare, build, simulate]
source:
  path: /adapters/replay/simulator
  include: ["*.py", "*.cc", "*.h"]
  browse: ["*.py", "*.cc", "*.h"]
  usage: >-
    policy/compile.py turns predictor.cc, btb.cc or replacement.cc into a shared object; give it the task's llc_sets
    as --sets. simulator/replay.py replays a trace, such as one in evidence/, and prints its counts. The task's other
    parameters are its options, such as --warmup-instructions. It compiles the engine from the sources beside it, so
    your changes take effect.
  example: |
    python3 policy/compile.py --sets 512 *.cc
    python3 -c 'from events import *; write("tiny.events.xz", [Event(64, 128, 5, CONDITIONAL, 1), Event(128, 4096, 0, LOAD, 0)] * 99)'
    for kind in $(basename -s .cc *.cc); do python3 simulator/replay.py --$kind $kind.so tiny.events.xz; done
  runs: 'replay\.py|-m\s+replay|import\s+replay'
  builds: 'compile\.py'
