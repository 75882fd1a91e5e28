from itertools import islice

from adapters.dram.mapping import address_bits, translate
from adapters.dram.traffic import ARENA, CAPACITY, LINE, clients
from hypothesis import given
from hypothesis import strategies as st

WIDTHS = {"column": 3, "row": 3, "bank": 2}
MAPPINGS = st.fixed_dictionaries(
    {
        "order": st.permutations(["low_column", "high_column", "bank", "row"]),
        "low_column_bits": st.integers(0, 3),
        "xor": st.fixed_dictionaries({"bank": st.integers(-1, 2)}),
    }
)


def requests(count, *arrays, seed=1):
    (client,) = clients({"seed": seed, "clients": [{"arrays": arrays}]})
    return list(islice(client, count))


@given(MAPPINGS)
def test_no_mapping_sends_two_lines_to_one_place(knobs):
    mapping, addresses = address_bits(knobs, WIDTHS), range(0, 256 * LINE, LINE)
    assert sorted(translate(mapping, address) for address in addresses) == list(addresses)


def test_fields_take_bits_in_order_and_the_bank_is_hashed_with_the_row():
    knobs = {"order": ["low_column", "bank", "high_column", "row"], "low_column_bits": 1, "xor": {"bank": 1}}
    expected = {"column": [[6], [9], [10]], "row": [[11], [12], [13]], "bank": [[7, 12], [8, 13]]}
    assert address_bits(knobs, WIDTHS) == expected


def test_a_strided_walk_moves_on_by_one_run_each_lap_and_stays_within_its_width():
    walk = requests(10, {"stride": 1024, "run": 2, "span": 2048, "width": 256})
    offsets = [request.address - walk[0].address for request in walk]
    assert offsets == [0, 64, 1024, 1088, 128, 192, 1152, 1216, 0, 64]


@given(st.integers(0, 1000))
def test_arrays_take_turns_in_places_of_their_own_and_repeat_with_the_seed(seed):
    arrays = {"stride": 64, "writes": 1}, {"run": 4}
    mixed = requests(40, *arrays, seed=seed)
    assert mixed == requests(40, *arrays, seed=seed)
    assert [request.write for request in mixed] == [True, False] * 20
    assert len({(request.address // ARENA, request.write) for request in mixed}) == 2
    assert mixed[0].address // ARENA != mixed[1].address // ARENA
    assert all(0 <= request.address < CAPACITY and request.address % LINE == 0 for request in mixed)
