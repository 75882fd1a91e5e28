title: Lay out an accumulator
domain: rtl
adapter: qflow
deliverables: [flow.json, total.v]
metric: {name: area_time, direction: lower, unit: µm² × ns}
baseline: {description: A loose layout with a slow clock}
parameters: {top: total, layout: true}
gates:
  function: The RTL passes the hidden tests
  equivalence: The placed cells equal the synthesised logic
  gate_simulation: The placed cells pass the same tests
  timing: Every path fits the clock period
  routing: Every net is routed
  drc: No design-rule error
  lvs: The layout matches the netlist
limits: {submissions: 5, attempts: 5, cpu_seconds: 60, deliverable_kb: 64}
space:
  clock_period_ns: {min: 0.5, max: 4.0}
  mapping: [area, delay]
  delay_target_ps: {min: 0, max: 4000}
  buffer_latency_ps: [100, 200, 400]
  density: {min: 0.5, max: 1.0}
  routing_layers: {min: 2, max: 6}
