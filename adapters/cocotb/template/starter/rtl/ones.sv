module ones #(parameter WIDTH = 4) (input [WIDTH-1:0] word, output logic [$clog2(WIDTH + 1)-1:0] count);
  assign count = 0;
endmodule
