import cocotb
from cocotb.triggers import Timer


@cocotb.test()
async def every_word(dut):
    for word in range(64):
        dut.word.value = word
        await Timer(1, "ns")
        assert dut.count.value == word.bit_count()
