// Random traffic, steered towards the corners, against a model of the ten rules. Inputs change on the falling edge.
module tb;
  localparam TIMEOUT = 32, PATIENCE = 4;

  reg clk = 0, rst = 1, s_valid = 0, s_keep = 0, s_last = 0, s_error = 0, m_ready = 0;
  reg [7:0] s_data = 0;
  wire s_ready, m_valid, m_last, m_error;
  wire [31:0] m_data;
  wire [3:0] m_keep;
  wire [4:0] packets;
  upsizer dut (.*);

  integer cycle = 0;

  task automatic demand(input holds, input integer rule);
    if (holds !== 1) begin
      $display("FAIL in cycle %0d: rule %0d", cycle, rule);
      $finish;
    end
  endtask

  // The model: which words are owed.
  reg [37:0] words[0:16383];
  reg [31:0] data;
  reg [3:0] keep;
  reg bad, in_packet, dropping;
  integer bytes, made, silence;

  task complete(input last);
    words[made] = {data, keep, last, last && bad};
    made++;
    {data, keep, bytes} = 0;
  endtask

  task end_packet;
    if (bytes > 0) complete(1);
    {bad, in_packet} = 0;
  endtask

  task follow_source;
    if (s_valid && s_ready && dropping) dropping = !s_last;
    else if (s_valid && s_ready) begin
      if (s_keep) begin
        if (bytes == 4) complete(0);
        {data[8*bytes+:8], keep[bytes]} = {s_data, 1'b1};
        bytes++;
      end
      {bad, in_packet} = {bad || s_error, 1'b1};
      if (s_last) end_packet;
    end
    silence = s_valid ? 0 : silence + 1;
    if (in_packet && silence == TIMEOUT) begin
      {bad, dropping} = 2'b11;
      end_packet;
    end
  endtask

  // The checks. `settled` is what the outputs were before the inputs changed.
  integer delivered, good, late, blocked, flowing;
  reg offered, waiting, after_reset;
  reg [44:0] settled;
  wire [44:0] outputs = {s_ready, m_valid, packets, m_valid ? {m_data, m_keep, m_last, m_error} : 38'b0};

  task forget;
    {data, keep, bad, in_packet, dropping, bytes, made, silence} = 0;
    {delivered, good, late, blocked, flowing, offered, waiting} = 0;
  endtask

  task judge;
    late = delivered < made && !m_valid ? late + 1 : 0;
    blocked = delivered == made && !s_ready ? blocked + 1 : 0;
    demand(^{s_ready, m_valid} !== 1'bx, 1);
    demand(late <= PATIENCE && blocked <= PATIENCE, 5);
    demand(packets === good, 6);
    demand(s_ready || flowing < PATIENCE, 9);
    demand(after_reset || outputs === settled, 10);
    follow_source;
    demand(m_valid ? delivered < made : !offered, 4);
    if (m_valid) demand({m_data, m_keep, m_last} === words[delivered][37:1], 2);
    if (m_valid) demand(m_error === words[delivered][0], 3);
    if (m_valid && m_ready) delivered++;
    if (m_valid && m_ready && m_last && !m_error && good < 31) good++;
    flowing = m_ready ? flowing + 1 : 0;
    {offered, waiting} = {m_valid && !m_ready, s_valid && !s_ready};
  endtask

  // The stimulus. Chances are in percent.
  integer seed = 4177, pause = 0, stall = 0;

  function integer below(input integer limit);
    below = ($unsigned($random(seed)) >> 8) % limit;
  endfunction

  function chance(input integer percent);
    chance = below(100) < percent;
  endfunction

  // All zeros and all ones are common, as they are in real data.
  function [7:0] payload(input integer pick);
    payload = pick == 0 ? 0 : pick == 1 ? 255 : below(256);
  endfunction

  task traffic(input integer cycles, offer, nulls, last, error, pauses, take, stalls, resets);
    repeat (cycles) begin
      #4 if (rst) forget;
      else judge;
      after_reset = rst;
      #1 clk = 1;
      #4 settled = outputs;
      #1 clk = 0;
      cycle++;

      // Most pauses end within a cycle or two of the timeout. They are likeliest after a reset, and when the block
      // has just filled up.
      if (pause > 0) pause--;
      else if ((rst || s_valid && !waiting) && chance(rst || s_ready === 0 ? 4 * pauses : pauses))
        pause = chance(85) ? TIMEOUT - 2 + below(5) : below(3 * TIMEOUT);
      if (!waiting) begin
        s_valid = pause == 0 && chance(offer);
        {s_data, s_keep, s_last, s_error} = {payload(below(5)), !chance(nulls), chance(last), chance(error)};
      end

      if (stall > 0) stall--;
      else if (chance(stalls)) stall = below(3 * TIMEOUT);
      m_ready = stall == 0 && chance(take);
      rst = chance(dropping ? 10 * resets : resets);
    end
  endtask

  initial begin
    //      cycles offer nulls last error pauses take stalls resets
    traffic(   300,  100,   40,  35,   10,     0,  60,     0,     0);
    traffic(   500,   70,   70,  25,   20,     0,  80,     0,     0);
    traffic(  3000,  100,   10,  40,    5,    20, 100,    30,     0);
    traffic(  1500,  100,   30,  20,    5,    15,  80,     0,     0);
    traffic(   500,  100,    0,  30,    2,     0, 100,     0,     0);
    traffic(  1200,  100,    5,   0,    0,     0,  90,     0,     0);
    traffic(   300,  100,   97,   2,    1,     0,  90,     0,     0);
    traffic(   500,   90,   20,  30,   10,     0,   4,     0,     0);
    traffic(   700,    8,   20,  20,   10,     0,  80,     0,     0);
    traffic(   700,   80,   25,  15,   15,     0,  40,     0,     8);
    traffic(  3000,  100,   20,  25,   10,    20, 100,    10,     1);
    traffic(   500,   70,   35,  25,    8,     0,  50,     0,     0);
    // Whatever the block still holds must come out.
    traffic(   150,    0,    0,   0,    0,     0, 100,     0,     0);
    $display("PASS");
    $finish;
  end
endmodule
