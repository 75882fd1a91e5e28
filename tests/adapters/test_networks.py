import random

import pytest
from adapters.networks.generation.draws import draw_matched, draw_networks, network, write_draw
from adapters.networks.layers import BadLayers, Layer, Shape, read_layers
from hypothesis import given, settings
from hypothesis import strategies as st

HEADER = "network,stage,layer,repeats,groups,height,width,channels,filters,kernel,stride"
ROW = "net,one,conv,2,1,5,4,6,40,3,2"


@pytest.mark.parametrize(
    ("family", "model", "size", "published"),
    [
        ("resnet", 18, 224, 1.8e9),
        ("resnet", 34, 224, 3.6e9),
        ("bottleneck", 50, 224, 3.8e9),
        ("bottleneck", 101, 224, 7.6e9),
        ("mobilenet", 100, 224, 300e6),
        ("mobilenet", 140, 224, 585e6),
        ("vit", 768, 224, 17.6e9),
        ("bert", 768, 128, 11.2e9),
    ],
)
def test_a_network_has_the_multiplications_that_it_is_known_for(family, model, size, published):
    layers = network(family, model, size)
    assert sum(layer.repeats * layer.shape.macs for layer in layers) == pytest.approx(published, rel=0.02)


@settings(max_examples=20)
@given(seed=st.integers(0, 2**48), count=st.integers(1, 3))
def test_no_network_is_in_two_directories(seed, count):
    chance = random.Random(seed)
    for draw in (
        draw_networks(chance, count, ["resnet", "vit"]),
        draw_matched(chance, {"resnet18": count, "vit": count}),
    ):
        assert len({tuple(layers) for tables in draw for layers in tables.values()}) == 3 * 2 * count


def test_what_is_written_is_read_again(tmp_path):
    draw = draw_networks(random.Random(1), 1, ["mobilenet", "bert"])
    write_draw(tmp_path, draw)
    assert {path.stem: read_layers(path) for path in (tmp_path / "holdout").iterdir()} == draw.holdout


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\n{ROW}",
        f"\ufeff{HEADER.upper()}\r\n{ROW}\r\n,,,\r\n",
        f"\n{HEADER},note\n{ROW.replace(',', ', ')},x\n",
    ],
)
def test_a_table_is_read_however_it_was_saved(tmp_path, text):
    (tmp_path / "net.csv").write_text(text, newline="")
    assert read_layers(tmp_path / "net.csv") == [Layer("net", "one", "conv", 2, Shape(1, 5, 4, 6, 40, 3, 2))]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{HEADER}\n{ROW}".replace(",", ";"), "must be a comma-separated file"),
        (HEADER, "from 1 to 2000 layers"),
        (f"{HEADER}\n\n{ROW.replace(',40,', ',0,')}", "row 3: `filters` must be a whole number"),
        (f"{HEADER}\nnet,one,conv,2", "row 2: `groups`"),
        (f"{HEADER}\nnet,one,conv{',999999' * 8}", "multiplications"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "net.csv").write_text(text)
    with pytest.raises(BadLayers, match=cause):
        read_layers(tmp_path / "net.csv")
