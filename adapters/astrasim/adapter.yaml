title: ASTRA-sim
installation:
  include:
    - CMakeLists.txt
    - README.md
    - astra-sim/**/*
    - build/astra_analytical/*
    - examples/**/*
    - extern/graph_frontend/chakra/schema/**/*
    - extern/graph_frontend/chakra/src/**/*
    - extern/helper/**/*
    - extern/network_backend/analytical/**/*
    - extern/remote_memory_backend/analytical/**/*
    - build/astra_analytical/build/bin/AstraSim_Analytical_Congestion_Unaware
  requires: [build/astra_analytical/build/bin/AstraSim_Analytical_Congestion_Aware]
  generated: ["**/*.pb.*", "**/*_pb2.py*"]
  remedy: Build its analytical back end, and name the top of the checkout.
  url: https://github.com/astra-sim/astra-sim
  revisions: [4f387bc]
environment:
  pypi: [protobuf==5.29.5]  # for ASTRA-sim's own workload generators, at L2
uses: [installed]
stages: [check, simulate]
warm: true
source:
  path: /installation
  include: ["**/*"]
  hide: [examples/system, "**/.git"]
  browse:
    - astra-sim/system/astraccl/native_collectives/collective_algorithm/*.cc
    - astra-sim/system/PacketBundle.cc
    - extern/network_backend/analytical/congestion_aware/*/*.cpp
  usage: >-
    The program is `simulator/build/astra_analytical/build/bin/AstraSim_Analytical_Congestion_Aware`.
    `examples/run_scripts` shows its options, `examples/workload/microbenchmarks/generator_scripts` writes workloads,
    and `Sys::initialize_sys` reads the system file, in which the verifier sets `collective-optimization` to
    `baseline`. `directions` is the option `--num-queues-per-dim`, and `active-chunks-per-dimension` counts both.
    ASTRA-sim takes too little time for the reductions of `halvingDoubling`. So the verifier runs each collective by
    itself, and for that algorithm multiplies `local-mem-bw` by (N/2 - 1) / (N - 1).
    The host's compilers are in `/usr`.
  example: |
    cd simulator
    python3 -c 'from examples.workload.microbenchmarks.generator_scripts.all_reduce import *; generate_all_reduce(8, 2)'
    cat > system.json <<'EOF'
    {"all-reduce-implementation": ["ring"], "all-gather-implementation": ["ring"], "all-to-all-implementation": ["ring"],
     "reduce-scatter-implementation": ["ring"], "preferred-dataset-splits": 1, "local-mem-bw": 50,
     "scheduling-policy": "LIFO", "collective-optimization": "baseline"}
    EOF
    build/astra_analytical/build/bin/AstraSim_Analytical_Congestion_Aware --system-configuration=system.json \
      --workload-configuration=all_reduce/8npus_2MB/all_reduce \
      --network-configuration=examples/network/analytical/Ring_8npus.yml \
      --remote-memory-configuration=examples/remote_memory/analytical/no_memory_expansion.json
  runs: AstraSim_Analytical
  builds: \b(cmake|make|build\.sh|g\+\+)(\s|$)
