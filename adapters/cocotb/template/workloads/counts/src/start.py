from cocotb_tools.runner import get_runner


def test_six_bits():
    runner = get_runner("icarus")
    runner.build(sources=["/code/rtl/ones.sv"], hdl_toplevel="ones", parameters={"WIDTH": 6}, timescale=("1ns", "1ns"))
    runner.test(hdl_toplevel="ones", test_module="checks")
