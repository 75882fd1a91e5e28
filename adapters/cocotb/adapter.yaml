title: cocotb 2.0 on Icarus Verilog 13
environment:
  conda: [iverilog==13_0]
  pypi: [cocotb==2.0.1, cocotb-bus==0.3.0, cocotbext-axi==0.1.28, pytest==8.3.2]
stages: [check, build, simulate]
source:
  path: /adapters/cocotb
  include: [rules.py]
  browse: [rules.py]
  usage: >-
    `iverilog` and `vvp` are on the path, as binaries, and Python can import `cocotb`. `simulator/rules.py` holds the
    rules for submitted Verilog.
  example: |
    echo 'module hello; initial #5 $display("the time is %0d", $time); endmodule' > /tmp/hello.v
    iverilog -g2012 -o /tmp/hello /tmp/hello.v && vvp -n /tmp/hello
  runs: '\bvvp\b'
  builds: '\biverilog\b'
