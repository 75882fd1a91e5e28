title: Timeloop
installation:
  include:
    - README.md
    - SConstruct
    - bin/timeloop-mapper
    - configs/**/*
    - doc/*.md
    - include/**/*
    - lib/*.so*
    - pat-public/src/**/*
    - problem-shapes/*
    - src/**/*
    - src/pat/*
  requires: [bin/timeloop-model]
  system: ["/usr/lib/python3*/*-packages/SCons*", /usr/lib/scons]  # for a rebuild at L2
  remedy: Build it with SCons, and name the top of the checkout.
  url: https://github.com/NVlabs/timeloop
  revisions: [4cf6d4c]
uses: [installed]
stages: [check, simulate]
warm: true
source:
  path: /installation
  include: ["**/*"]
  hide: ["configs/mapper/eyeriss*", "configs/mapper/simba*", "configs/mapper/chen*"]
  browse: [src/loop-analysis/tiling.cpp, src/model/buffer.cpp, src/model/topology.cpp]
  usage: >-
    `simulator/bin/timeloop-model FILE` evaluates a YAML or libconfig file with an `architecture`, a `problem` and a
    `mapping`, and writes `timeloop-model.stats.txt`. It finds its libraries through `LD_LIBRARY_PATH`, and the shapes
    of problems through `TIMELOOP_DIR`. There are examples in `simulator/configs`. The host's compilers are in `/usr`.
  example: |
    export TIMELOOP_DIR=$PWD/simulator LD_LIBRARY_PATH=$PWD/simulator/lib:/usr/local/lib
    simulator/bin/timeloop-model simulator/configs/model/sample.cfg
  runs: timeloop-(model|mapper)
  builds: \b(scons|g\+\+)(\s|$)
