module ones #(parameter WIDTH = 4) (input [WIDTH-1:0] word, output logic [$clog2(WIDTH + 1)-1:0] count);
  always @* begin
    count = 0;
    for (int at = 0; at < WIDTH; at++) count += word[at];
  end
endmodule
