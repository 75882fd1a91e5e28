// A three-stage pipeline in carry-save arithmetic that takes one sample a cycle. Model-written.
//
// The taps work in pairs. One bit from each of two coefficients selects 0, either sample, or the sum of both, so a pair
// has 20 product bits to add instead of 32. Both pairs use x[n], x[n-2] and the one sum of them: the odd taps' share
// waits in `partial` until the next sample, when those two have become x[n-1] and x[n-3].
//
// No carry ripples far. A stage stops adding when the cycle is used up, and stores the bits that are left, several for
// some weights.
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
  // The coefficients.
  wire [3:0] c0, c1, c2, c3;
  wire [3:0] chosen = 4'b1 << reg_address;
  wire [3:0] write = {4{!rst && reg_write}} & chosen;
  wire [3:0] retain = {4{!rst}} & ~write;
  register #(4) c0_register (clk, write[0], retain[0], reg_wdata, c0);
  register #(4) c1_register (clk, write[1], retain[1], reg_wdata, c1);
  register #(4) c2_register (clk, write[2], retain[2], reg_wdata, c2);
  register #(4) c3_register (clk, write[3], retain[3], reg_wdata, c3);
  assign reg_rdata = reg_address[1] ? (reg_address[0] ? c3 : c2) : (reg_address[0] ? c1 : c0);

  // A stage moves on if the result is taken, or if it or a later stage is empty. `gap` says so of the three stages, and
  // `late_gap` of the last two. They are flip-flops so that each enable is one gate away from `out_ready`.
  reg x_valid, total_valid, gap, late_gap;
  wire room = out_ready || !out_valid;
  wire total_room = out_ready || late_gap;
  assign in_ready = out_ready || gap;
  wire next_x_valid = in_valid || !in_ready;
  wire next_total_valid = x_valid || !total_room;
  wire next_out_valid = total_valid || !room;
  always @(posedge clk) begin
    x_valid <= !rst && next_x_valid;
    total_valid <= !rst && next_total_valid;
    out_valid <= !rst && next_out_valid;
    gap <= rst || !(next_x_valid && next_total_valid && next_out_valid);
    late_gap <= rst || !(next_total_valid && next_out_valid);
  end

  // The history moves only with a new sample. `both` is x0 + x2.
  wire load = in_ready && (in_valid && !rst);
  wire keep = !load && !(rst || reg_write);
  wire [3:0] x0, x1, x2;
  wire [4:0] both;
  wire [4:0] next_both = in_data + x1;
  register #(4) x0_register (clk, load, keep, in_data, x0);
  register #(4) x1_register (clk, load, keep, x0, x1);
  register #(4) x2_register (clk, load, keep, x1, x2);
  register #(5) both_register (clk, load, keep, next_both, both);

  // c1 * x0 + c3 * x2, which belongs to the next result and so is history too.
  wire [4:0] odd0, odd1, odd2, odd3;
  wire [14:0] next_partial, partial;
  products odd_products (c1, c3, x0, x2, both, odd0, odd1, odd2, odd3);
  odd_taps first_stage (odd0, odd1, odd2, odd3, next_partial);
  register #(15) partial_register (clk, load, keep, next_partial, partial);

  // c0 * x0 + c2 * x2 + partial. From here on the valid bits say what counts, so nothing needs a reset.
  wire [4:0] even0, even1, even2, even3;
  wire [20:0] next_total, total;
  products even_products (c0, c2, x0, x2, both, even0, even1, even2, even3);
  even_taps second_stage (even0, even1, even2, even3, partial, next_total);
  register #(21) total_register (clk, total_room, !total_room, next_total, total);

  wire [10:0] next_result, result;
  last_carries third_stage (total, next_result);
  register #(11) result_register (clk, room, !room, next_result, result);

  // The one carry that is left is added on the way out. No result reaches 1024, so the top bit needs only an OR.
  wire [9:0] first = {result[10:8], result[6:0]};
  wire [9:0] second = {3'b0, result[7], 6'b0};
  wire [9:0] carry = {first[8:0] & second[8:0] | (first[8:0] | second[8:0]) & carry[8:0], 1'b0};
  assign out_data = {first[9] | carry[9], first[8:0] ^ second[8:0] ^ carry[8:0]};
endmodule

// It becomes 0 if it is neither loaded nor kept, so clearing it needs no gate for each bit.
module register #(parameter WIDTH = 1) (input clk, load, keep, input [WIDTH-1:0] d, output reg [WIDTH-1:0] q);
  always @(posedge clk) q <= {WIDTH{load}} & d | {WIDTH{keep}} & q;
endmodule

// Row j is c[j] * x + d[j] * y, given that `both` is x + y. It has the weight 2^j.
module products (input [3:0] c, d, x, y, input [4:0] both, output [4:0] row0, row1, row2, row3);
  assign row0 = c[0] & d[0] ? both : {5{c[0]}} & x | {5{d[0]}} & y;
  assign row1 = c[1] & d[1] ? both : {5{c[1]}} & x | {5{d[1]}} & y;
  assign row2 = c[2] & d[2] ? both : {5{c[2]}} & x | {5{d[2]}} & y;
  assign row3 = c[3] & d[3] ? both : {5{c[3]}} & x | {5{d[3]}} & y;
endmodule

// These add bits of one weight. Bit 0 of `out` has that weight, and bit 1 the next.
module add2 (output [1:0] out, input a, b);
  assign out = {a & b, a ^ b};
endmodule

// `late` has the shorter path. The XORs are spelt out so that the sum and the carry share gates.
module add3 (output [1:0] out, input a, b, late);
  wire one = ~(a & b) & (a | b);
  assign out = {a & b | one & late, (one | late) & ~(one & late)};
endmodule

// In a stage, the digit in a name is a power of two: h3 holds the bits of weight 8 from the stage before, and a3 and b3
// are sums of bits of that weight. `sum` lists the bits that are left, heaviest first.
module odd_taps (input [4:0] row0, row1, row2, row3, output [14:0] sum);
  wire [1:0] a2, a3, a4, b4, a5, a6;
  add3 add_a2 (a2, row2[0], row0[2], row1[1]);
  add3 add_a3 (a3, row3[0], row1[2], row0[3]);
  add2 add_a4 (a4, row0[4], row1[3]);
  add3 add_b4 (b4, row2[2], row3[1], a4[0]);
  add3 add_a5 (a5, row1[4], row2[3], row3[2]);
  add3 add_a6 (a6, row2[4], row3[3], a5[1]);

  assign sum = {
    a6[1], row3[4],  // weight 128
    a6[0],  // weight 64
    a5[0], b4[1], a4[1],  // weight 32
    b4[0], a3[1],  // weight 16
    a3[0], a2[1], row2[1],  // weight 8
    a2[0],  // weight 4
    row0[1], row1[0],  // weight 2
    row0[0]  // weight 1
  };
endmodule

module even_taps (input [4:0] row0, row1, row2, row3, input [14:0] held, output [20:0] sum);
  wire h0, h2, h6;
  wire [1:0] h1, h4, h7;
  wire [2:0] h3, h5;
  assign {h7, h6, h5, h4, h3, h2, h1, h0} = held;

  wire [1:0] a0, a1, b1, a2, b2, a3, b3, d3, a4, b4, d4, a5, b5, d5, a6, a7, b7;
  add2 add_a0 (a0, h0, row0[0]);
  add3 add_a1 (a1, h1[0], h1[1], row1[0]);
  add3 add_b1 (b1, row0[1], a0[1], a1[0]);
  add2 add_a2 (a2, h2, row2[0]);
  add3 add_b2 (b2, row0[2], row1[1], a1[1]);
  add3 add_a3 (a3, h3[0], h3[2], h3[1]);
  add3 add_b3 (b3, row3[0], a3[0], row2[1]);
  add3 add_d3 (d3, row1[2], a2[1], row0[3]);
  add3 add_a4 (a4, h4[1], h4[0], a3[1]);
  add3 add_b4 (b4, row0[4], row1[3], row2[2]);
  add3 add_d4 (d4, row3[1], a4[0], b3[1]);
  add3 add_a5 (a5, h5[0], h5[1], h5[2]);
  add3 add_b5 (b5, row1[4], a5[0], a4[1]);
  add3 add_d5 (d5, row2[3], row3[2], b4[1]);
  add3 add_a6 (a6, h6, row2[4], a5[1]);
  add2 add_a7 (a7, h7[1], h7[0]);
  add3 add_b7 (b7, a7[0], row3[4], a6[1]);

  assign sum = {
    b7[1], a7[1],  // weight 256
    b7[0],  // weight 128
    d5[1], b5[1], a6[0], row3[3],  // weight 64
    d5[0], d4[1], b5[0],  // weight 32
    d4[0], b4[0], d3[1],  // weight 16
    b3[0], d3[0], b2[1],  // weight 8
    b2[0], b1[1], a2[0],  // weight 4
    b1[0],  // weight 2
    a0[0]  // weight 1
  };
endmodule

module last_carries (input [20:0] held, output [10:0] sum);
  wire h0, h1, h7;
  wire [1:0] h8;
  wire [2:0] h2, h3, h4, h5;
  wire [3:0] h6;
  assign {h8, h7, h6, h5, h4, h3, h2, h1, h0} = held;

  wire [1:0] a2, a3, b3, a4, b4, a5, b5, a6, b6, a7, a8;
  add3 add_a2 (a2, h2[0], h2[2], h2[1]);
  add2 add_a3 (a3, h3[0], h3[1]);
  add3 add_b3 (b3, h3[2], a3[0], a2[1]);
  add3 add_a4 (a4, h4[0], h4[1], h4[2]);
  add3 add_b4 (b4, a3[1], a4[0], b3[1]);
  add3 add_a5 (a5, h5[0], h5[2], h5[1]);
  add3 add_b5 (b5, a4[1], a5[0], b4[1]);
  add3 add_a6 (a6, h6[3], h6[0], h6[2]);
  add3 add_b6 (b6, h6[1], a5[1], a6[0]);
  add3 add_a7 (a7, h7, a6[1], b6[1]);
  add3 add_a8 (a8, h8[0], h8[1], a7[1]);

  assign sum = {
    a8[1],  // weight 512
    a8[0],  // weight 256
    a7[0],  // weight 128
    b5[1], b6[0],  // weight 64
    b5[0],  // weight 32
    b4[0],  // weight 16
    b3[0],  // weight 8
    a2[0],  // weight 4
    h1,  // weight 2
    h0  // weight 1
  };
endmodule
