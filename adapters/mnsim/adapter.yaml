title: MNSIM 2.0
installation:
  include: [README.md, main.py, "MNSIM/**/*.py"]
  requires: [SimConfig.ini, MNSIM/Latency_Model/Model_latency.py]
  remedy: Name the top of the checkout. It needs no build.
  url: https://github.com/thu-nics/MNSIM-2.0
  revisions: [ca39ccb]
uses: [accuracy, installed]
stages: [check, simulate]
warm: true
source:
  path: /installation
  include: ["**/*"]
  browse:
    - SimConfig.ini
    - MNSIM/Hardware_Model/*.py
    - MNSIM/Latency_Model/PE_latency.py
    - MNSIM/Latency_Model/Tile_latency.py
    - MNSIM/Mapping_Model/Tile_connection_graph.py
  usage: >-
    `import MNSIM` loads this copy, so your changes take effect, and `simulator/main.py` shows how the models are
    called. PyTorch and pandas are not installed. The hardware models import them but never use them, so first put an
    empty module under each name in `sys.modules`. Write the `NetStruct` yourself: for each layer,
    `[(layer_info, None)]`, with the dictionary that `MNSIM/Interface/quantize.py` makes. The latency model needs a
    convolution as the first layer: write a fully connected first layer as one whose kernel covers its input. Where a
    challenge has an accuracy floor, `/prepared/accuracy/tools/digits.py` is the module that measures it.
  example: |
    python3 - <<'EOF'
    import sys, types
    sys.modules.update(torch=types.ModuleType("torch"), pandas=types.ModuleType("pandas"))
    from MNSIM.Area_Model.Model_Area import Model_area
    from MNSIM.Latency_Model.Model_latency import Model_latency
    shared = {"Weightbit": 4, "Inputbit": 4, "outputbit": 4, "Inputindex": [-1]}
    first = {"type": "conv", "Inputchannel": 1, "Inputsize": [8, 8], "Kernelsize": 8, "Stride": 1, "Padding": 0,
             "Outputchannel": 32, "Outputsize": [1, 1], "Outputindex": [1]}
    last = {"type": "fc", "Infeature": 32, "Outfeature": 10, "Outputindex": []}
    network = [[(shared | layer, None)] for layer in (first, last)]
    timing = Model_latency(network, "simulator/SimConfig.ini")
    timing.calculate_model_latency(mode=1)
    print(max(timing.finish_time[-1]), "ns", Model_area(network, "simulator/SimConfig.ini").arch_total_area, "um2")
    EOF
  runs: MNSIM|digits
