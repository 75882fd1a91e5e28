title: rvsim 2.1
uses: [riscv]
environment:
  pypi: [rvsim==2.1.0]
stages: [check, simulate]
warm: true
source:
  path: /opt/sim/site
  include: ["rvsim/**/*.py", "rvsim/_core.pyi", "rvsim/_core.abi3.so"]
  hide: ["rvsim/cli/*", "rvsim/__main__.py"]
  browse: ["rvsim/config/*.py", "rvsim/_core.pyi"]
  usage: >-
    `import rvsim` loads this copy, so your changes to its Python layer take effect; its Rust core comes compiled.
    `rvsim.Simulator(rvsim.Config(...), binary=PATH)` has `run()` and `stats`, and `machine.md` says how a design maps
    to a `Config`. The programs, with the sample inputs of `evidence/`, are `/prepared/riscv/tools/<program>.elf`.
  example: |
    python3 - <<'EOF'
    import rvsim
    simulator = rvsim.Simulator(rvsim.Config(width=2), binary="/prepared/riscv/tools/cipher.elf")
    assert simulator.run() == 0
    print(simulator.stats.cycles, simulator.stats.ipc)
    EOF
  runs: '^import rvsim\b'
