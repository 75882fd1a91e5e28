title: DRAMSys
installation:
  include:
    - CMakeLists.txt
    - README.md
    - apps/simulator/*
    - build/_deps/*-src/**/*
    - build/lib/*.so*
    - cmake/*
    - configs/**/*
    - lib/**/*
    - src/**/*
  requires: [build/bin/DRAMSys, configs/memspec/JEDEC_4Gb_DDR4-2400_8bit_A.json]
  remedy: Build it in build/, and name the top of the checkout.
  url: https://github.com/tukl-msd/DRAMSys
  revisions: ["2107966"]
uses: [dram, installed]
stages: [simulate]
warm: true
source:
  path: /installation
  include: ["**/*"]
  browse:
    - configs/README.md
    - configs/memspec/JEDEC_4Gb_DDR4-2400_8bit_A.json
    - src/DRAMSys/controller/BankMachine.cpp
    - src/DRAMSys/controller/checker/CheckerDDR4.cpp
    - src/DRAMSys/controller/scheduler/*.cpp
  usage: >-
    `simulator/build/bin/DRAMSys FILE` runs a configuration, and `simulator/configs/README.md` explains its format and
    the traces'. The host's compilers are in `/usr`, and the sources of the dependencies that DRAMSys downloaded are in
    `simulator/build/_deps`.
  example: simulator/build/bin/DRAMSys simulator/configs/ddr4-example.json
  runs: bin/DRAMSys
  builds: \b(cmake|make|g\+\+)(\s|$)
