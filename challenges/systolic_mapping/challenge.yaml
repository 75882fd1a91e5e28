title: Schedule four networks on four unequal systolic cores
domain: accelerator
adapter: scalesim
suites: [core, paper]
deliverables: [design.json]
metric: {name: cycles, direction: lower}
baseline:
  description: >-
    The best of all ways to keep each network on one core, and of giving all the cores to one network after
    another. Each stage has the dataflow in which it would be fastest alone
limits: {cpu_seconds: 10, memory_mb: 1024}
parameters:
  problem: mapping
  dram_bytes_per_cycle: 128
  cores:
    A: {rows: 96, columns: 48, ifmap_kb: 128, filter_kb: 128, ofmap_kb: 64}
    B: {rows: 16, columns: 64, ifmap_kb: 64, filter_kb: 192, ofmap_kb: 48}
    C: {rows: 32, columns: 32, ifmap_kb: 48, filter_kb: 48, ofmap_kb: 64}
    D: {rows: 64, columns: 64, ifmap_kb: 64, filter_kb: 48, ofmap_kb: 192}
space:
  resnet1.cores: &cores [A, B, C, D, AB, AC, AD, BC, BD, CD, ABC, ABD, ACD, BCD, ABCD]
  resnet1.dataflow: &dataflows [os, ws, is]
  resnet2.cores: *cores
  resnet2.dataflow: *dataflows
  resnet3.cores: *cores
  resnet3.dataflow: *dataflows
  resnet4.cores: *cores
  resnet4.dataflow: *dataflows
  mobilenet1.cores: *cores
  mobilenet1.dataflow: *dataflows
  mobilenet2.cores: *cores
  mobilenet2.dataflow: *dataflows
  mobilenet3.cores: *cores
  mobilenet3.dataflow: *dataflows
  mobilenet4.cores: *cores
  mobilenet4.dataflow: *dataflows
  vit1.cores: *cores
  vit1.dataflow: *dataflows
  vit2.cores: *cores
  vit2.dataflow: *dataflows
  vit3.cores: *cores
  vit3.dataflow: *dataflows
  vit4.cores: *cores
  vit4.dataflow: *dataflows
  bert1.cores: *cores
  bert1.dataflow: *dataflows
  bert2.cores: *cores
  bert2.dataflow: *dataflows
  bert3.cores: *cores
  bert3.dataflow: *dataflows
  bert4.cores: *cores
  bert4.dataflow: *dataflows
  order:
    permutation: [
      resnet1, resnet2, resnet3, resnet4, mobilenet1, mobilenet2, mobilenet3, mobilenet4,
      vit1, vit2, vit3, vit4, bert1, bert2, bert3, bert4,
    ]
    description: The order in which stages are issued
