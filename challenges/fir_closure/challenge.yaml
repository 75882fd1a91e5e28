title: Close a FIR filter from specification to layout
domain: rtl
adapter: qflow
suites: [rtl]
deliverables: [flow.json, fir.v]
layers: {rtl: [fir.v], physical: [flow.json]}
metric: {name: area_time, direction: lower, unit: µm² × ns for each sample}
baseline:
  description: A direct-form filter that takes a sample in every cycle, densely laid out, at its shortest clock period
  design: fir_direct_form
skeleton: true
paired_with: [fir_rtl, fir_layout]
parameters: {top: fir, layout: true}
gates:
  function: The RTL meets the specification under hidden stimuli
  equivalence: The placed cells are proved equivalent to the synthesised logic
  gate_simulation: The placed cells pass the same tests, starting from unknown flip-flops
  timing: With wire delays, every path fits the clock period, and hold times are met
  routing: Every net is routed
  drc: Magic finds no design-rule error
  lvs: Netgen finds that the layout matches the netlist
reward:
  - {metric: area_um2, target: 30000, weight: 0.5}
  - {metric: ns_per_item, target: 2.2, weight: 0.5}
accept: [{metric: reward, min: 0.9}]
limits: {submissions: 3, attempts: 3, cpu_seconds: 120, deliverable_kb: 64}
tools:
  simulation:
    description: Runs `tb.v` on `fir.v` in Icarus Verilog
    command: iverilog -g2012 -s tb -o sim tb.v fir.v && vvp -n sim
    files: [tb.v]
  synthesis:
    description: Synthesis, equivalence, timing without wires, and `tb.v` on the cells. Prints cell area and the critical path
    command: python3 -m adapters.qflow.tool synthesis tb.v
    files: [tb.v]
  place_and_route:
    description: The verifier's whole flow and its gates, with `tb.v` in place of the hidden tests
    command: python3 -m adapters.qflow.tool layout tb.v
    files: [tb.v]
    layer: physical
source: {include: [flow.py, synthesis.py, timing.py, drc.py]}
space:
  clock_period_ns: {min: 0.5, max: 8.0}
  mapping: {choices: [area, delay], description: What ABC minimises when it picks cells}
  delay_target_ps:
    min: 0
    max: 8000
    description: With `delay` mapping, ABC lets every path take this long to save area. 0 asks for the least delay
  buffer_latency_ps: {choices: [100, 200, 400, 800], description: Cells that are slower under their load are enlarged or buffered}
  density: {min: 0.5, max: 1.0, description: "The share of the rows that cells fill"}
  aspect_ratio: {min: 0.5, max: 1.5, description: Of the die}
  routing_layers: {min: 3, max: 6, description: The metal layers that the router may use}
