title: Icarus Verilog 12
environment:
  conda: [iverilog==12.0]
stages: [build, simulate]
source:
  path: /adapters/icarus
  include: [confinement.py]
  browse: [confinement.py]
  usage: "`iverilog` and `vvp` are on the path, as binaries. `simulator/confinement.py` holds the rules for submitted Verilog."
  example: |
    cat > /tmp/hello.v <<'EOF'
    module hello;
      initial #5 $display("the time is %0d", $time);
    endmodule
    EOF
    iverilog -g2012 -o /tmp/hello /tmp/hello.v && vvp -n /tmp/hello
  runs: '\bvvp\b'
  builds: '\biverilog\b'
