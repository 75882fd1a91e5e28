title: Ramulator 2.1
installation:
  include:
    - CMakeLists.txt
    - README.md
    - examples/**/*
    - ext/*/[!.]*
    - ext/*/[!.]*/**/*
    - python/**/*.py
    - src/**/*
    - tests/utils/*
  requires: [libramulator.so, "python/ramulator/_ramulator.cpython-3*.so"]
  generated: [src/ramulator/dram/impl]
  remedy: Build it with its Python bindings, and name the top of the checkout.
  url: https://github.com/CMU-SAFARI/ramulator2
  revisions: [c5b1c3a]
uses: [dram, installed]
stages: [check, simulate]
warm: true
source:
  path: /installation
  include: ["**/*"]
  browse:
    - python/ramulator/dram/ddr4*.py
    - src/ramulator/controller/controller_base.cpp
    - src/ramulator/controller/impl/generic_ddr_controller.cpp
    - src/ramulator/controller/plugin/impl/graphene.cpp
    - src/ramulator/controller/plugin/impl/para.cpp
    - src/ramulator/controller/rowpolicy/impl/*.cpp
    - src/ramulator/controller/scheduler/impl/*.cpp
    - src/ramulator/frontend/impl/processor/simpleO3/*.cpp
  usage: >-
    Ramulator is the Python package in `simulator/python`, with `simulator/libramulator.so`. Put those directories on
    `PYTHONPATH` and `LD_LIBRARY_PATH`, and use the version of Python in the name of
    `simulator/python/ramulator/_ramulator.*.so`. `simulator/README.md` is the manual.
    It says how to rebuild Ramulator, which takes minutes. There is no network here, so that needs the option
    `FETCHCONTENT_FULLY_DISCONNECTED`.
  example: |
    cd simulator
    version=$(ls python/ramulator | sed -n 's/^_ramulator.cpython-3\([0-9]*\).*/\1/p' | tail -1)
    PATH=$PATH:/usr/local/bin PYTHONPATH=python LD_LIBRARY_PATH=. "python3.$version" examples/example_config.py
  runs: '^import ramulator\b|-m ramulator|examples/\S+\.py'
  builds: \b(cmake|make|g\+\+)(\s|$)
