title: Count the ones in a word
domain: rtl
adapter: cocotb
deliverables: [rtl/ones.sv]
metric: {name: function, direction: higher, kind: pass}
gates: {function: The module passes the hidden tests}
parameters: {top: ones}
limits: {submissions: 1, cpu_seconds: 30}
