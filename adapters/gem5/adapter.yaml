title: gem5
uses: [riscv, installed]
stages: [check, simulate]
installation:
  include: ["src/**/*", "configs/**/*"]
  requires: ["build/RISCV/gem5.[fo]*"]
  generated: ["**/parsetab.py", "**/parser.out"]
  remedy: The adapter runs gem5.fast or gem5.opt of the RISCV build.
  url: https://www.gem5.org/documentation/general_docs/building
  revisions: [v24.0.0.1]
source:
  path: /installation
  include: ["build/RISCV/gem5.[fo]*", "src/**/*", "configs/**/*"]
  browse: ["src/cpu/o3/*", "src/cpu/pred/*", "src/mem/cache/*"]
  usage: >-
    Run the binary in `simulator/build/RISCV/` on a configuration script of your own, in syscall-emulation mode.
    `machine.md` says how a design maps to gem5's objects. The programs, with the sample inputs of `evidence/`, are
    `/prepared/riscv/tools/<program>.elf`. The source is for reading: a rebuild takes hours.
  example: |
    cat > run_gem5.py <<'EOF'
    import sys, m5
    from m5 import objects
    system = objects.System(mem_mode="timing", mem_ranges=[objects.AddrRange("64MiB")])
    system.clk_domain = objects.SrcClockDomain(clock="2GHz", voltage_domain=objects.VoltageDomain())
    system.cpu, system.bus = objects.RiscvTimingSimpleCPU(), objects.SystemXBar()
    system.memory = objects.MemCtrl(dram=objects.DDR4_2400_8x8(range=system.mem_ranges[0]))
    system.cpu.icache_port = system.bus.cpu_side_ports
    system.cpu.dcache_port = system.bus.cpu_side_ports
    system.system_port = system.bus.cpu_side_ports
    system.memory.port = system.bus.mem_side_ports
    system.workload = objects.SEWorkload.init_compatible(sys.argv[1])
    system.cpu.workload = objects.Process(cmd=[sys.argv[1]])
    system.cpu.createInterruptController()
    system.cpu.createThreads()
    objects.Root(full_system=False, system=system)
    m5.instantiate()
    print(m5.simulate().getCause())
    EOF
    gem5=(simulator/build/RISCV/gem5.[fo]*)
    "$gem5" run_gem5.py /prepared/riscv/tools/cipher.elf
    grep simInsts m5out/stats.txt
  runs: 'gem5\.(fast|opt)'
