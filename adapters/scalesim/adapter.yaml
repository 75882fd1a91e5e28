title: SCALE-Sim 3.0
environment:
  pypi: [scalesim==3.0.0, numpy==2.3.5, tqdm==4.70.2]
uses: [networks]
stages: [prepare, check, simulate]
warm: true
source:
  path: /opt/sim/site
  include: ["scalesim/**/*.py"]
  browse:
    - scalesim/scale_config.py
    - scalesim/compute/systolic_compute_*.py
  usage: >-
    `import scalesim` loads this copy, so your changes take effect. It times the folds. The code that cuts layers into
    tiles and adds up their times is in `/prepared/scalesim/tools/adapters/scalesim`. There, `simulate(settings, layers)`
    of `chip.py` (for `problem: array`) or of `schedule.py` (for `problem: mapping`) gives a workload's metrics. `settings`
    has the fixed parameters and the design together, and `adapters.networks.layers.read_layers(path)` reads the layers.
  example: |
    PYTHONPATH=$PYTHONPATH:/prepared/scalesim/tools python3 - <<'EOF'
    from adapters.scalesim.tiling import Core, Product, best_tiling
    core = Core(rows=16, columns=16, ifmap_kb=32, filter_kb=32, ofmap_kb=32)
    print(best_tiling(Product(g=1, m=196, k=576, n=64), core, dataflow="ws", bandwidth=16))
    EOF
  runs: '^import scalesim\.(single_layer_sim|compute|memory)'
