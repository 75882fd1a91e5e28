title: SCALE-Sim 3.0
environment:
  pypi: [scalesim==3.0.0, numpy==2.3.5, tqdm==4.70.2]
stages: [check, simulate]
warm: true
source:
  path: /opt/sim/site
  include: ["scalesim/**/*.py"]
  browse:
    - scalesim/scale_config.py
    - scalesim/single_layer_sim.py
    - scalesim/compute/systolic_compute_*.py
    - scalesim/memory/double_buffered_scratchpad_mem.py
    - scalesim/memory/read_buffer.py
    - scalesim/memory/write_buffer.py
  usage: >-
    `import scalesim` loads this copy, so your changes take effect. `scalesim.scale_sim.scalesim` takes a
    configuration file, a topology file and a layout file, which may be empty. `save_disk_space=True` turns
    its large traces off.
  example: |
    mkdir -p /tmp/example && cd /tmp/example
    cat > scale.cfg <<'EOF'
    [general]
    run_name = example
    [run_presets]
    InterfaceBandwidth = CALC
    UseRamulatorTrace = False
    [architecture_presets]
    ArrayHeight = 4
    ArrayWidth = 4
    Dataflow = os
    IfmapSramSzkB = 4
    FilterSramSzkB = 4
    OfmapSramSzkB = 4
    IfmapOffset = 0
    FilterOffset = 10000000
    OfmapOffset = 20000000
    ReadRequestBuffer = 60
    WriteRequestBuffer = 60
    [layout]
    IfmapCustomLayout = False
    IfmapSRAMBankBandwidth = 8
    IfmapSRAMBankNum = 1
    IfmapSRAMBankPort = 2
    FilterCustomLayout = False
    FilterSRAMBankBandwidth = 8
    FilterSRAMBankNum = 1
    FilterSRAMBankPort = 2
    [sparsity]
    SparsitySupport = False
    EOF
    cat > topology.csv <<'EOF'
    name, input height, input width, kernel height, kernel width, channels, filters, stride,
    layer, 8, 8, 3, 3, 4, 8, 1,
    EOF
    python3 - <<'EOF'
    from scalesim.scale_sim import scalesim
    simulator = scalesim(save_disk_space=True, verbose=False, config="scale.cfg", topology="topology.csv", layout="/dev/null")
    simulator.run_scale(top_path=".")
    EOF
    cat example/COMPUTE_REPORT.csv
  runs: '^import scalesim\.(single_layer_sim|compute|memory)'
