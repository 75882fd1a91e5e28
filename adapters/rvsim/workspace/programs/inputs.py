"""Makes a workload's executable: python3 inputs.py WORKLOAD.json OUT.elf

A workload is a seed and a list of phases, such as {"kernel": "join", "count": 400, "kib": 96, "skew": 0.7}. Each round
calls each phase once. A function below lays out one kernel's data, and yields the arguments of one call after another.
"""

import itertools
import json
import struct
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

DRIVER = Path("/prepared/rvsim/tools/driver.elf")
INPUT_ADDRESS = 0x8010_0000
MAX_INPUT_BYTES = 30 << 20
PAGE = 4096
ROUNDS = 64

Calls = Iterator[tuple[int, ...]]


class Memory:
    """The input segment of an executable, and the chance that fills it."""

    def __init__(self, seed: int) -> None:
        # Unlike NumPy's newer generators, this one draws the same numbers in every version.
        self.random = np.random.RandomState(divmod(seed, 2**32))
        self.data = bytearray(PAGE)

    def reserve(self, size: int) -> int:
        """The address of so many bytes of zeros. Each array begins on a page."""
        if len(self.data) + size > MAX_INPUT_BYTES:
            raise ValueError(f"the data must fit in {MAX_INPUT_BYTES >> 20} MiB")
        address = INPUT_ADDRESS + len(self.data)
        self.data += bytes(size + -size % PAGE)
        return address

    def place(self, array: NDArray[Any]) -> int:
        address = self.reserve(array.nbytes)
        start = address - INPUT_ADDRESS
        self.data[start : start + array.nbytes] = array.tobytes()
        return address

    def slices(self, count: int, total: int) -> Iterator[tuple[int, int]]:
        """The start and length of each call's part of `total` items: `count` within 10%, round and round.

        The last part of a sweep takes all the rest, or the seed would decide how much of an array is used.
        """
        start = 0
        while True:
            length = round(count * self.random.uniform(0.9, 1.1))
            if start + length + count / 2 < total:
                yield start, length
                start += length
            else:
                yield start, total - start
                start = 0

    def stream(self, items: NDArray[Any], count: int) -> Iterator[tuple[int, int]]:
        """The address and length of each call's part of the items."""
        address = self.place(items)
        return ((address + start * items.strides[0], length) for start, length in self.slices(count, len(items)))

    def zipf(self, population: int, count: int, skew: float) -> NDArray[np.uint32]:
        """Draws from range(population), whose items are ranked for popularity in a random order. Skew 0 is uniform."""
        weights = np.arange(1.0, population + 1) ** -skew
        ranked = self.random.permutation(population).astype(np.uint32)
        return self.random.choice(ranked, count, p=weights / weights.sum())


def sort(memory: Memory, count: int) -> Calls:
    """Quicksort of `count` random keys."""
    copy = memory.reserve(16 * count)
    for keys, n in memory.stream(memory.random.randint(2**32, size=ROUNDS * count, dtype=np.uint32), count):
        yield keys, copy, n


def forest(memory: Memory, count: int, groves: int, drift: float) -> Calls:
    """A compiled decision forest on `count` samples. Each feature changes between samples with probability `drift`."""
    if not 1 <= groves <= 8:
        raise ValueError("a forest has 1 to 8 groves")
    samples = memory.random.randint(256, size=(ROUNDS * count, 16), dtype=np.uint8)
    kept = memory.random.random_sample(samples.shape) >= drift
    for row in range(1, len(samples)):
        np.copyto(samples[row], samples[row - 1], where=kept[row])
    for features, n in memory.stream(samples, count):
        yield features, n, groves


def compress(memory: Memory, count: int, words: int) -> Calls:
    """LZ77 parsing of `count` bytes of text, with a Zipf distribution over a vocabulary of `words`."""
    letters = np.frombuffer(b"etaoinshrdlucmfw", np.uint8)
    vocabulary = [memory.random.choice(letters, memory.random.randint(3, 10)).tobytes() for _ in range(words)]
    text = b" ".join(vocabulary[word] for word in memory.zipf(words, ROUNDS * count // 7, 0.8))
    parts = memory.stream(np.frombuffer(text, np.uint8), count)
    recent = memory.reserve(2 * 4096)
    for part, n in parts:
        yield part, n, recent


def gemm(memory: Memory, count: int) -> Calls:
    """The product of two matrices of `count` x `count` doubles."""
    a, b, c = (memory.place(memory.random.random_sample(count * count)) for _ in range(3))
    yield from itertools.repeat((a, b, c, count - count % 2))


def cipher(memory: Memory, count: int) -> Calls:
    """`count` blocks of ChaCha20 key stream."""
    state = memory.place(memory.random.randint(2**31, size=16, dtype=np.uint32))
    for _, blocks in memory.slices(count, 2 * count):
        yield state, blocks


def join(memory: Memory, count: int, kib: int, skew: float) -> Calls:
    """`count` Zipf-distributed probes of a chained hash table, which has `kib` in rows of 64 bytes."""
    n = kib * 16
    buckets = 1 << n.bit_length()
    heads, rows = np.zeros(buckets, np.uint32), np.zeros((n + 1, 16), np.uint32)
    rows[1:, 0] = memory.random.randint(2**31, size=n, dtype=np.uint32)
    for row, key in enumerate(rows[1:, 0].tolist(), 1):
        rows[row, 1], heads[key % buckets] = heads[key % buckets], row
    table = memory.place(heads), buckets, memory.place(rows)
    for probes, length in memory.stream(rows[1 + memory.zipf(n, ROUNDS * count, skew), 0], count):
        yield *table, probes, length


def lookup(memory: Memory, count: int, kib: int, skew: float) -> Calls:
    """`count` Zipf-distributed binary searches in `kib` of 8-byte keys. `kib` is a power of two."""
    n = kib * 128
    keys = memory.place(np.arange(n, dtype=np.uint64))
    for queries, length in memory.stream(memory.zipf(n, ROUNDS * count, skew), count):
        yield keys, n, queries, length


def stencil(memory: Memory, count: int, kib: int, columns: int) -> Calls:
    """The next `count` rows of a Jacobi sweep from one grid of doubles to another, which have `kib` together."""
    rows = kib * 64 // columns
    old, new = (memory.place(memory.random.random_sample(rows * columns)) for _ in range(2))
    for start, length in memory.slices(count, rows - 2):
        offset = 8 * start * columns
        yield old + offset, new + offset, length + 2, columns, 1


def triad(memory: Memory, count: int, kib: int) -> Calls:
    """The next `count` words of a = b + 3 c, on three arrays that have `kib` together."""
    n = kib * 128 // 3
    a, b, c = (memory.reserve(8 * n) for _ in range(3))
    for start, length in memory.slices(count, n):
        yield a + 8 * start, b + 8 * start, c + 8 * start, length


def transpose(memory: Memory, count: int, kib: int, columns: int) -> Calls:
    """The transpose of the next `count` rows of words, from one array to another. They have `kib` together."""
    rows = kib * 64 // columns
    source, target = (memory.reserve(8 * rows * columns) for _ in range(2))
    for start, length in memory.slices(count, rows):
        offset = 8 * start * columns
        yield source + offset, target + offset, length, columns


def update(memory: Memory, count: int, kib: int) -> Calls:
    """A read and a write of one field in each of the next `count` records, in `kib` of 192-byte records."""
    yield from memory.stream(np.zeros((kib * 1024 // 192, 24), np.uint64), count)


def histogram(memory: Memory, count: int, kib: int, skew: float) -> Calls:
    """`count` increments in `kib` of 8-byte counters, whose cache lines are Zipf-distributed."""
    counters = memory.reserve(kib * 1024)
    for keys, length in memory.stream(8 * memory.zipf(kib * 16, ROUNDS * count, skew), count):
        yield counters, keys, length


def embedding(memory: Memory, count: int, kib: int, skew: float) -> Calls:
    """Dot products with `count` Zipf-distributed rows of 256 bytes, from a table of `kib`."""
    table, query = memory.reserve(kib * 1024), memory.reserve(256)
    for rows, length in memory.stream(memory.zipf(kib * 4, ROUNDS * count, skew), count):
        yield table, rows, length, query


def chase(memory: Memory, count: int, kib: int, run: int) -> Calls:
    """The next `count` nodes of a ring of `kib`. Nodes of 64 bytes lie in shuffled runs of `run` adjacent ones."""
    order = (run * memory.random.permutation(kib * 16 // run)[:, None] + np.arange(run)).ravel()
    nodes = np.zeros((len(order), 8), np.uint64)
    nodes[order, 0] = np.roll(order, -1)
    address = memory.place(nodes)
    for start, length in memory.slices(count, len(order)):
        yield address, int(order[start]), length


# In the order of `kernels` in driver.c.
_CALLED: list[Callable[..., Calls]] = [sort, forest, compress, gemm, cipher, join, lookup, stencil]
_CALLED += [triad, transpose, update, histogram, embedding, chase]
KERNELS = {kernel.__name__: kernel for kernel in _CALLED}


def input_segment(workload: Mapping[str, Any]) -> bytes:
    """A page with the driver's arguments, the data of each phase, and the list of calls."""
    memory = Memory(workload["seed"])
    phases = []
    for phase in workload["phases"]:
        sizes = dict(phase)
        name = sizes.pop("kernel")
        if name not in KERNELS:
            raise ValueError(f"the kernel must be one of {', '.join(KERNELS)}")
        phases.append((list(KERNELS).index(name), KERNELS[name](memory, **sizes)))
    calls = np.zeros((ROUNDS * len(phases), 6), np.uint64)
    for call, (number, arguments) in zip(calls, itertools.cycle(phases)):
        words = number, *next(arguments)
        call[: len(words)] = words
    address = memory.place(calls)
    struct.pack_into("<2Q", memory.data, 8, address, len(calls))
    return bytes(memory.data)


def executable(workload: Mapping[str, Any], driver: Path = DRIVER) -> bytes:
    """An ELF file: the compiled driver, with this input as its second segment."""
    elf, segment = bytearray(driver.read_bytes()), input_segment(workload)
    elf += bytes(-len(elf) % PAGE)
    # The second program header, from its p_offset to its p_memsz.
    struct.pack_into("<5Q", elf, 64 + 56 + 8, len(elf), INPUT_ADDRESS, INPUT_ADDRESS, len(segment), len(segment))
    return bytes(elf) + segment


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(executable(json.loads(Path(sys.argv[1]).read_bytes())))
