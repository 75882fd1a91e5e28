// Four stages in a row, each with a stream on either side: watchdog, skid_buffer, null_remover and packer.
module upsizer (
    input clk,
    input rst,
    input s_valid,
    output s_ready,
    input [7:0] s_data,
    input s_keep,
    input s_last,
    input s_error,
    output m_valid,
    input m_ready,
    output [31:0] m_data,
    output [3:0] m_keep,
    output m_last,
    output m_error,
    output [4:0] packets
);
  // A transfer is {data, keep, last, error}.
  wire [10:0] watched, buffered;
  wire watched_valid, watched_ready, buffered_valid, buffered_ready;
  wire [7:0] byte_data;
  wire byte_valid, byte_ready, byte_last, byte_error;

  watchdog first (
      clk, rst,
      s_valid, s_ready, {s_data, s_keep, s_last, s_error},
      watched_valid, watched_ready, watched
  );
  skid_buffer second (
      clk, rst,
      watched_valid, watched_ready, watched,
      buffered_valid, buffered_ready, buffered
  );
  null_remover third (
      clk, rst,
      buffered_valid, buffered_ready, buffered[10:3], buffered[2], buffered[1], buffered[0],
      byte_valid, byte_ready, byte_data, byte_last, byte_error
  );
  packer fourth (
      clk, rst,
      byte_valid, byte_ready, byte_data, byte_last, byte_error,
      m_valid, m_ready, m_data, m_keep, m_last, m_error, packets
  );
endmodule

// Ends a packet whose source has fallen silent, and drops the rest of it.
module watchdog (
    input clk, rst,
    input s_valid, output s_ready, input [10:0] s_transfer,
    output m_valid, input m_ready, output [10:0] m_transfer
);
  localparam [10:0] ABORT = 11'b011;
  reg in_packet, aborting, dropping;
  reg [4:0] silence;

  assign s_ready = m_ready || dropping;
  assign m_valid = aborting || (s_valid && !dropping);
  assign m_transfer = aborting ? ABORT : s_transfer;
  wire s_last = s_transfer[1];
  wire expires = in_packet && silence == 31;

  always @(posedge clk) begin
    silence <= s_valid ? 0 : silence + 1;
    aborting <= expires;
    if (s_valid && s_ready) begin
      in_packet <= !s_last && !dropping;
      if (s_last) dropping <= 0;
    end
    if (expires) {in_packet, dropping} <= 2'b01;
    if (rst) {in_packet, aborting, dropping, silence} <= 0;
  end
endmodule

// Catches the transfer that is on its way when the next stage stalls.
module skid_buffer (
    input clk, rst,
    input s_valid, output s_ready, input [10:0] s_transfer,
    output m_valid, input m_ready, output [10:0] m_transfer
);
  reg caught;
  reg [10:0] spare;

  assign s_ready = !caught || m_ready;
  assign m_valid = caught || s_valid;
  assign m_transfer = caught ? spare : s_transfer;

  always @(posedge clk) begin
    if (m_ready) caught <= 0;
    if (s_valid && s_ready && (caught || !m_ready)) {caught, spare} <= {1'b1, s_transfer};
    if (rst) caught <= 0;
  end
endmodule

// Holds each byte until it is known whether it is the last of its packet.
module null_remover (
    input clk, rst,
    input s_valid, output s_ready, input [7:0] s_data, input s_keep, s_last, s_error,
    output m_valid, input m_ready, output reg [7:0] m_data, output reg m_last, m_error
);
  reg full;

  assign m_valid = full && (m_last || (s_valid && s_keep));
  assign s_ready = !m_valid || m_ready;
  wire leaves = m_valid && m_ready;
  wire will_hold = s_keep || full;
  wire earlier_error = m_error && !leaves;

  always @(posedge clk) begin
    if (leaves) {full, m_last, m_error} <= 0;
    if (s_valid && s_ready) begin
      if (s_keep) m_data <= s_data;
      full <= will_hold;
      m_last <= s_last && will_hold;
      m_error <= s_error || earlier_error;
    end
    if (rst) {full, m_last, m_error} <= 0;
  end
endmodule

// Gathers bytes into words, and counts the good packets.
module packer (
    input clk,
    input rst,
    input s_valid,
    output s_ready,
    input [7:0] s_data,
    input s_last,
    input s_error,
    output reg m_valid,
    input m_ready,
    output reg [31:0] m_data,
    output reg [3:0] m_keep,
    output reg m_last,
    output reg m_error,
    output reg [4:0] packets
);
  reg [23:0] held;
  reg [1:0] lane;
  reg failed;

  assign s_ready = !m_valid || m_ready;
  wire take = s_valid && s_ready;
  wire flush = lane == 3 || s_last;
  wire [31:0] word = {8'b0, held} | {24'b0, s_data} << 8 * lane;
  wire ends = m_valid && m_ready && m_last;

  always @(posedge clk) begin
    if (m_ready) m_valid <= 0;
    if (take && flush) begin
      m_valid <= 1;
      m_data <= word;
      m_keep <= 4'b1111 >> 3 - lane;
      m_last <= s_last;
      m_error <= s_last && (failed || s_error);
    end
    if (take) begin
      held <= flush ? 0 : word[23:0];
      lane <= flush ? 0 : lane + 1;
      failed <= !s_last && (failed || s_error);
    end
    if (ends && !m_error && packets != 31) packets <= packets + 1;
    if (rst) {m_valid, held, lane, failed, packets} <= 0;
  end
endmodule
