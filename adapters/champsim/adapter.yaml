title: ChampSim
uses: [policy, installed]
stages: [prepare, build, simulate]
installation:
  include:
    - "src/**/*"
    - "inc/**/*"
    - "config/*.py"
    - config.sh
    - Makefile
    - global.options
    - module.options
    - archeval_small.json
    - bin/archeval_small
    - "vcpkg_installed/*/include/**/*"
    - "vcpkg_installed/*/lib/*.a"
    # ChampSim's other modules are answers to the challenges. These are its defaults, without which it does not build.
    - "branch/hashed_perceptron/*"
    - "btb/basic_btb/*"
    - "prefetcher/no/*"
    - "replacement/lru/*"
    - "*/archeval_*/*"
  requires: [bin/archeval, archeval.json]
  remedy: Add the bridge modules to it once, as docs/simulators/champsim.md describes.
  url: https://github.com/ChampSim/ChampSim
  revisions: ["2ff2501"]
source:
  path: /installation
  include: ["**/*"]
  browse: ["archeval*.json", "src/*.cc", "inc/*.h", "inc/archeval/*.h", "*/archeval_*/*.h"]
  usage: >-
    `python3 policy/compile.py predictor.cc` writes predictor.so, and a replacement policy also needs `--sets`.
    `python3 packed.py evidence/NAME.packed.xz NAME.trace` unpacks a sample. Then
    `ARCHEVAL_PREDICTOR=$PWD/predictor.so simulator/bin/archeval -w WARMUP -i INSTRUCTIONS NAME.trace` runs ChampSim;
    ARCHEVAL_BTB, ARCHEVAL_REPLACEMENT and ARCHEVAL_PREFETCHER name the other policies. If the task has the parameter
    `executable`, run that program in place of `archeval`. A policy needs no rebuild of ChampSim. If you change ChampSim
    itself, its own config.sh and Makefile work here; a program's configuration is the JSON file of its name.
  example: |
    python3 policy/compile.py --sets 512 *.cc
    for kind in $(basename -s .cc *.cc); do export ARCHEVAL_${kind^^}=$PWD/$kind.so; done
    python3 -c 'import struct; open("tiny.trace", "wb").write(struct.pack("<Q56x", 4096) * 9999)'
    simulator/bin/archeval -w 1000 -i 1000 tiny.trace
  runs: 'bin/archeval'
  builds: 'compile\.py|config\.sh|\bmake\b'
