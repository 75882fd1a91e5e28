import json

import numpy as np
import pytest
from adapters.accuracy.digits import Crossbar, Network, fold, unfold
from hypothesis import given
from hypothesis import strategies as st

from pytest_archeval.schema.setting import Setting

MEASURE = """
import json
from digits import Crossbar, Network, accuracy
small, coarse = Network((), (32,), 4, 4), Network((), (32,), 2, 1)
print(json.dumps({
    "exact": accuracy(small, None, [0]),
    "again": accuracy(small, None, [0]),
    "other seed": accuracy(small, None, [1]),
    "coarse": accuracy(coarse, None, [0]),
    "convolutional": accuracy(Network((8, 16), (), 4, 4), None, [0]),
    **{f"adc {bits}": accuracy(small, Crossbar(64, bits, dac_bits=2), [0]) for bits in (1, 3, 8)},
    "noisy": accuracy(small, Crossbar(64, 8, dac_bits=2, cell_noise=0.3, read_noise=0.005), [0], chips=2),
}))
"""


def chip(seed=0):
    return np.random.default_rng(seed)


def operands(network, seed, fan_in=40):
    random = np.random.default_rng(seed)
    inputs = random.integers(0, 2**network.activation_bits, (6, fan_in))
    weights = random.integers(-network.largest_weight, network.largest_weight + 1, (fan_in, 5))
    return inputs.astype(float), weights.astype(float)


@given(
    network=st.builds(Network, st.just(()), st.just(()), st.integers(2, 10), st.integers(1, 10)),
    crossbar=st.builds(Crossbar, st.integers(1, 64), st.just(16), st.integers(1, 4), st.integers(1, 4), st.booleans()),
    seed=st.integers(0, 100),
)
def test_a_crossbar_with_enough_adc_bits_multiplies_exactly(network, crossbar, seed):
    inputs, weights = operands(network, seed)
    assert np.array_equal(crossbar.multiply(inputs, weights, network, 6, chip()), inputs @ weights)


@pytest.mark.parametrize("differential", [False, True])
def test_the_error_grows_as_the_adc_loses_bits(differential):
    network = Network((), (), 4, 4)
    inputs, weights = operands(network, seed=0, fan_in=256)
    crossbars = [Crossbar(256, bits, dac_bits=4, differential=differential) for bits in (8, 6, 4, 2)]
    errors = [
        np.abs(crossbar.multiply(inputs, weights, network, 6, chip()) - inputs @ weights).mean()
        for crossbar in crossbars
    ]
    assert np.all(np.diff(errors) > 0)


def test_the_adc_range_is_set_without_the_test_images():
    network = Network((), (), 2, 1)
    inputs = np.array([[1.0] * 3 + [0] * 13, [1.0] * 16])
    product = Crossbar(16, adc_bits=3, differential=True).multiply(
        inputs, np.ones((16, 1)), network, calibration_rows=1, chip=chip()
    )
    assert product.ravel().tolist() == [3, 3]


def test_cells_vary_by_the_stated_share_and_alike_for_every_input():
    network, ones = Network((), (), 2, 1), np.ones((2, 100))
    crossbar = Crossbar(100, adc_bits=16, differential=True, cell_noise=0.2)
    first, second = crossbar.multiply(ones, np.ones((100, 2000)), network, 2, chip())
    assert np.array_equal(first, second)
    assert first.mean() == pytest.approx(100, rel=0.01)
    assert first.std() == pytest.approx(0.2 * 100**0.5, rel=0.1)


@pytest.mark.parametrize("rows", [100, 400])
def test_read_noise_grows_with_the_rows_even_if_they_are_empty(rows):
    network = Network((), (), 2, 1)
    inputs = np.vstack([np.ones(100), np.tile([1.0, 0], (2000, 50))])
    crossbar = Crossbar(rows, adc_bits=16, differential=True, read_noise=0.02)
    sums = crossbar.multiply(inputs, np.ones((100, 1)), network, 1, chip())[1:]
    assert sums.std() == pytest.approx(0.02 * rows, rel=0.1)


@pytest.mark.parametrize("layer", Network((3, 4, 2), (5,), 4, 4).layers)
def test_gradients_flow_back_along_the_paths_that_inputs_took(layer):
    random = np.random.default_rng(0)
    inputs = random.integers(-9, 9, (2 * layer.side**2, layer.channels))
    rows = random.integers(-9, 9, (2 * layer.output_side**2, layer.fan_in))
    assert np.sum(unfold(inputs, layer) * rows) == np.sum(inputs * fold(rows, layer))


def test_a_weight_of_one_bit_is_refused():
    with pytest.raises(ValueError, match="2 to 10 bits"):
        Network((), (), weight_bits=1, activation_bits=4)


def test_accuracy_follows_the_design_and_not_the_processor(workspace_of):
    workspace = workspace_of("cim_macro", Setting.L2)
    other_kernels = "OPENBLAS_CORETYPE=Nehalem NPY_DISABLE_CPU_FEATURES='AVX2 FMA3'"
    found, elsewhere = (
        json.loads(workspace.run(f"cd /prepared/accuracy/tools; {env} python3 - <<'END'{MEASURE}END", 300).output)
        for env in ("", other_kernels)
    )
    assert found == elsewhere
    assert found["exact"] == found["again"] == found["adc 8"] != found["other seed"]
    assert found["convolutional"] > found["exact"] > 0.95 > found["coarse"] > 0.5
    assert found["exact"] > found["adc 3"] > 0.5 > found["adc 1"]
    assert found["exact"] - 0.02 > found["noisy"] > 0.5
