title: rvsim 2.1
uses: [riscv]
environment:
  pypi: [rvsim==2.1.0, unicorn==2.1.4]
stages: [prepare, check, simulate]
warm: true
source:
  path: /opt/sim/site
  include: ["rvsim/**/*.py", "rvsim/_core.pyi", "rvsim/_core.abi3.so"]
  hide: ["rvsim/cli/*", "rvsim/__main__.py"]
  browse: ["rvsim/config/*.py", "rvsim/_core.pyi"]
  usage: >-
    `import rvsim` loads this copy, so your changes to its Python layer take effect; its Rust core comes compiled.
    `machine.md` says how a design maps to a `rvsim.Config`. `programs/inputs.py` makes an executable from any file of
    `evidence/`, with its sample input. A program never ends, so use `run_to` and not `run`. One CPU second simulates
    about 400,000 instructions.
  example: |
    python3 programs/inputs.py "$(ls evidence/*.json | head -n 1)" sample.elf
    python3 - <<'EOF'
    import rvsim
    simulator = rvsim.Simulator(rvsim.Config(width=2), binary="sample.elf")
    simulator.run_to(instructions=20_000)  # The warm-up. The verifier's is longer.
    simulator.reset_stats()
    simulator.run_to(instructions=20_000)
    print(simulator.stats.cycles, simulator.stats.ipc)
    EOF
  runs: '^import rvsim\b'
