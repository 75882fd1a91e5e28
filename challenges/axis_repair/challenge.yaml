title: Repair a stream upsizer
domain: rtl
adapter: icarus
suites: [rtl]
deliverables: [upsizer.v]
metric: {name: function, direction: higher, kind: pass}
parameters: {top: upsizer}
gates:
  function: The block keeps all ten rules under hidden stimuli
limits: {submissions: 1, attempts: 3, cpu_seconds: 30, deliverable_kb: 64}
tools:
  simulation:
    description: Runs `tb.v`, which is yours to change, on `upsizer.v` in Icarus Verilog
    command: iverilog -g2012 -s tb -o sim tb.v upsizer.v && vvp -n sim
    files: [tb.v]
source: {include: [confinement.py]}
