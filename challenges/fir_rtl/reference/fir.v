// Transposed form in carry-save arithmetic, one sample a cycle.
//
// Each tap adds its sixteen product bits to the partial sum of the tap before it. No carry ripples far: a tap stops
// adding when the cycle is used up, and stores the bits that are left, several for some weights. So the registers of
// the delay line are the pipeline too, and only the result goes through a full-width adder.
module fir (
    input clk,
    input rst,
    input reg_write,
    input [1:0] reg_address,
    input [3:0] reg_wdata,
    output [3:0] reg_rdata,
    input in_valid,
    output in_ready,
    input [3:0] in_data,
    output reg out_valid,
    input out_ready,
    output [9:0] out_data
);
  reg [3:0] c0, c1, c2, c3;
  assign reg_rdata = reg_address[1] ? (reg_address[0] ? c3 : c2) : (reg_address[0] ? c1 : c0);

  // A coefficient that is neither written nor retained becomes 0, so the reset needs no gate for each bit.
  wire [3:0] write = rst ? 0 : reg_write << reg_address;
  wire [3:0] retain = rst ? 0 : ~(reg_write << reg_address);
  always @(posedge clk) begin
    c0 <= {4{write[0]}} & reg_wdata | {4{retain[0]}} & c0;
    c1 <= {4{write[1]}} & reg_wdata | {4{retain[1]}} & c1;
    c2 <= {4{write[2]}} & reg_wdata | {4{retain[2]}} & c2;
    c3 <= {4{write[3]}} & reg_wdata | {4{retain[3]}} & c3;
  end

  // The sample waits in a register, which keeps the delay of the pins out of the adders' paths. A second copy halves
  // the load on each flip-flop. It is inverted so that synthesis does not merge the two.
  reg [3:0] x, not_x;
  reg full;
  wire room = out_ready || !out_valid;
  assign in_ready = out_ready || !(out_valid && full);

  always @(posedge clk) begin
    if (in_ready) {x, not_x} <= {in_data, ~in_data};
    full <= !rst && (in_valid || !in_ready);
    out_valid <= !rst && (full || !room);
  end

  // As with the coefficients, the history becomes 0 if it is neither loaded nor kept.
  wire load = full && room && !rst;
  wire keep = !(full && room) && !rst && !reg_write;

  // Each tap's partial sum, and the register that holds it for the next. The last is two rows, still to be added.
  wire [10:0] sum3;
  wire [14:0] sum2;
  wire [14:0] sum1;
  wire [9:0] first_row, second_row;
  reg [10:0] held3;
  reg [14:0] held2;
  reg [14:0] held1;
  reg [9:0] first_held, second_held;
  tap3 t3 (c3, ~not_x, sum3);
  tap2 t2 (c2, x, held3, sum2);
  tap1 t1 (c1, ~not_x, held2, sum1);
  tap0 t0 (c0, x, held1, first_row, second_row);

  always @(posedge clk) begin
    held3 <= {11{load}} & sum3 | {11{keep}} & held3;
    held2 <= {15{load}} & sum2 | {15{keep}} & held2;
    held1 <= {15{load}} & sum1 | {15{keep}} & held1;
    if (room) {first_held, second_held} <= {first_row, second_row};
  end
  assign out_data = first_held + second_held;
endmodule

// These add bits of one weight. Bit 0 of `out` has that weight, and bit 1 the next.
module add2 (output [1:0] out, input a, b);
  assign out = {a & b, a ^ b};
endmodule

// `late` has the shorter path.
module add3 (output [1:0] out, input a, b, late);
  assign out = {a & b | (a ^ b) & late, a ^ b ^ late};
endmodule

// In the taps, the digit in a name is a power of two: h3 holds the bits of weight 8 from the tap before, and a3 and b3
// are sums of bits of that weight. `sum` lists the bits that are left, heaviest first.
module tap3 (input [3:0] c, x, output [10:0] sum);
  wire [1:0] a2, a3, b3, a4, a5;
  add3 add_a2 (a2, c[1] & x[1], c[2] & x[0], c[0] & x[2]);
  add3 add_a3 (a3, c[1] & x[2], c[2] & x[1], c[3] & x[0]);
  add3 add_b3 (b3, c[0] & x[3], a2[1], a3[0]);
  add3 add_a4 (a4, c[2] & x[2], c[1] & x[3], c[3] & x[1]);
  add3 add_a5 (a5, c[2] & x[3], c[3] & x[2], a4[1]);

  assign sum = {
    a5[1], c[3] & x[3],  // weight 64
    a5[0],  // weight 32
    b3[1], a4[0], a3[1],  // weight 16
    b3[0],  // weight 8
    a2[0],  // weight 4
    c[0] & x[1], c[1] & x[0],  // weight 2
    c[0] & x[0]  // weight 1
  };
endmodule

module tap2 (input [3:0] c, x, input [10:0] held, output [14:0] sum);
  wire [0:0] h0, h2, h3, h5;
  wire [1:0] h1, h6;
  wire [2:0] h4;
  assign {h6, h5, h4, h3, h2, h1, h0} = held;

  wire [1:0] a1, a2, b2, a3, b3, d3, a4, b4, d4, e4, a5, b5, a6, b6;
  add3 add_a1 (a1, h1[0], h1[1], c[1] & x[0]);
  add3 add_a2 (a2, h2[0], c[0] & x[2], c[2] & x[0]);
  add3 add_b2 (b2, c[1] & x[1], a1[1], a2[0]);
  add3 add_a3 (a3, h3[0], c[0] & x[3], c[1] & x[2]);
  add2 add_b3 (b3, c[3] & x[0], c[2] & x[1]);
  add3 add_d3 (d3, b3[0], a2[1], a3[0]);
  add2 add_a4 (a4, h4[2], h4[0]);
  add3 add_b4 (b4, h4[1], a4[0], c[2] & x[2]);
  add3 add_d4 (d4, c[1] & x[3], c[3] & x[1], b3[1]);
  add3 add_e4 (e4, b4[0], a3[1], d4[0]);
  add3 add_a5 (a5, h5[0], a4[1], c[2] & x[3]);
  add3 add_b5 (b5, c[3] & x[2], a5[0], b4[1]);
  add3 add_a6 (a6, h6[1], h6[0], c[3] & x[3]);
  add3 add_b6 (b6, a5[1], a6[0], b5[1]);

  assign sum = {
    b6[1], a6[1],  // weight 128
    b6[0],  // weight 64
    e4[1], b5[0], d4[1],  // weight 32
    e4[0], d3[1],  // weight 16
    d3[0], b2[1],  // weight 8
    b2[0],  // weight 4
    a1[0], c[0] & x[1],  // weight 2
    c[0] & x[0], h0[0]  // weight 1
  };
endmodule

module tap1 (input [3:0] c, x, input [14:0] held, output [14:0] sum);
  wire [0:0] h2, h6;
  wire [1:0] h0, h1, h3, h4, h7;
  wire [2:0] h5;
  assign {h7, h6, h5, h4, h3, h2, h1, h0} = held;

  wire [1:0] a0, a1, b1, a2, b2, a3, b3, d3, a4, b4, d4, a5, b5, d5, a6, a7;
  add3 add_a0 (a0, h0[1], h0[0], c[0] & x[0]);
  add3 add_a1 (a1, h1[0], h1[1], c[1] & x[0]);
  add3 add_b1 (b1, c[0] & x[1], a0[1], a1[0]);
  add3 add_a2 (a2, h2[0], c[1] & x[1], c[0] & x[2]);
  add3 add_b2 (b2, c[2] & x[0], a1[1], a2[0]);
  add3 add_a3 (a3, h3[1], h3[0], c[2] & x[1]);
  add3 add_b3 (b3, c[0] & x[3], c[1] & x[2], c[3] & x[0]);
  add3 add_d3 (d3, a3[0], a2[1], b3[0]);
  add3 add_a4 (a4, h4[0], h4[1], c[3] & x[1]);
  add3 add_b4 (b4, c[1] & x[3], c[2] & x[2], a3[1]);
  add3 add_d4 (d4, a4[0], b3[1], b4[0]);
  add3 add_a5 (a5, h5[0], h5[2], h5[1]);
  add3 add_b5 (b5, c[2] & x[3], c[3] & x[2], a5[0]);
  add3 add_d5 (d5, a4[1], b4[1], b5[0]);
  add3 add_a6 (a6, h6[0], c[3] & x[3], a5[1]);
  add3 add_a7 (a7, h7[1], h7[0], a6[1]);

  assign sum = {
    a7[1],  // weight 256
    a7[0],  // weight 128
    d5[1], a6[0], b5[1],  // weight 64
    d5[0], d4[1],  // weight 32
    d4[0], d3[1],  // weight 16
    d3[0], b2[1],  // weight 8
    b2[0], b1[1],  // weight 4
    b1[0],  // weight 2
    a0[0]  // weight 1
  };
endmodule

module tap0 (input [3:0] c, x, input [14:0] held, output [9:0] first_row, second_row);
  wire [0:0] h0, h1, h7, h8;
  wire [1:0] h2, h3, h4, h5;
  wire [2:0] h6;
  assign {h8, h7, h6, h5, h4, h3, h2, h1, h0} = held;

  wire [1:0] a0, a1, a2, b2, a3, b3, d3, a4, b4, d4, a5, b5, d5, a6, b6, d6, a7;
  add2 add_a0 (a0, h0[0], c[0] & x[0]);
  add3 add_a1 (a1, h1[0], c[1] & x[0], c[0] & x[1]);
  add3 add_a2 (a2, h2[1], h2[0], c[2] & x[0]);
  add3 add_b2 (b2, c[0] & x[2], c[1] & x[1], a2[0]);
  add3 add_a3 (a3, h3[0], h3[1], c[1] & x[2]);
  add3 add_b3 (b3, c[3] & x[0], c[0] & x[3], c[2] & x[1]);
  add3 add_d3 (d3, a2[1], a3[0], b2[1]);
  add3 add_a4 (a4, h4[0], h4[1], c[3] & x[1]);
  add3 add_b4 (b4, c[1] & x[3], c[2] & x[2], a3[1]);
  add3 add_d4 (d4, a4[0], b3[1], b4[0]);
  add3 add_a5 (a5, h5[0], h5[1], c[2] & x[3]);
  add3 add_b5 (b5, c[3] & x[2], a4[1], a5[0]);
  add2 add_d5 (d5, b4[1], b5[0]);
  add3 add_a6 (a6, h6[0], h6[2], h6[1]);
  add3 add_b6 (b6, c[3] & x[3], a6[0], a5[1]);
  add2 add_d6 (d6, b6[0], b5[1]);
  add3 add_a7 (a7, h7[0], a6[1], b6[1]);

  assign first_row = {1'b0, h8[0], d6[1], d5[1], d4[1], d3[1], b3[0], a1[1], a0[1], a0[0]};
  assign second_row = {1'b0, a7[1], a7[0], d6[0], d5[0], d4[0], d3[0], b2[0], a1[0], 1'b0};
endmodule
