// Sends one packet of six bytes to a sink that is always ready, and prints the words.
module tb;
  reg clk = 0, rst = 1, s_valid = 0, s_keep = 1, s_last = 0, s_error = 0, m_ready = 1;
  reg [7:0] s_data = 0;
  wire s_ready, m_valid, m_last, m_error;
  wire [31:0] m_data;
  wire [3:0] m_keep;
  wire [4:0] packets;
  upsizer dut (.*);

  always #5 clk = !clk;
  always @(posedge clk)
    if (!rst && m_valid && m_ready) $display("%h keep %b last %b error %b", m_data, m_keep, m_last, m_error);

  initial begin
    @(negedge clk) rst = 0;
    for (int k = 1; k <= 6; k++) begin
      {s_valid, s_data, s_last} = {1'b1, k[7:0], k == 6};
      #4 while (!s_ready) #10;
      @(negedge clk) s_valid = 0;
    end
    #100 $finish;
  end
endmodule
