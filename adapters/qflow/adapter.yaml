title: qflow with the OSU 0.18 µm cells
uses: [icarus]
stages: [build, simulate]
installation:
  programs: [qflow, yosys, yosys-abc, graywolf, qrouter, magic, netgen-lvs, tcsh, /usr/share/qflow/tech/osu018/osu018.sh]
  system: [/usr/share/qflow, /usr/lib/netgen, /usr/share/tcltk, /usr/lib/tcltk, "/usr/lib/tcl8*"]
  remedy: "run `sudo apt-get install qflow qflow-tech-osu018` on Debian 12"
  url: http://opencircuitdesign.com/qflow/
source:
  path: /adapters/qflow
  include: [flow.py, synthesis.py, timing.py, drc.py]
  browse: ["*.py"]
  usage: "`qflow`, `yosys` and `iverilog` are on the path, as binaries. `simulator/` shows how the verifier calls them."
  example: |
    mkdir -p flow/source flow/synthesis flow/layout && cd flow
    echo 'module top(input clk, input a, output reg y); always @(posedge clk) y <= y ^ a; endmodule' > source/top.v
    qflow synthesize -T osu018 top
    cat synthesis/top.rtlnopwr.v
  runs: '\b(qflow|yosys)\b'
