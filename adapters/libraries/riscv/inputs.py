"""Seeded inputs for the programs, each with the checksum that a correct run computes.

A generator has the name of its program, and the first line of its docstring describes it to the agent.
"""

from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from itertools import accumulate
from operator import mul
from random import Random

Input = tuple[list["int | array[int] | array[float]"], int]
GENERATORS: dict[str, Callable[[Random], Input]] = {}


def generator(function: Callable[[Random], Input]) -> Callable[[Random], Input]:
    GENERATORS[function.__name__] = function
    return function


def about(rng: Random, size: int) -> int:
    """A size within 15%, so that seeds differ in timing even where a program ignores the values of its data."""
    return round(size * rng.uniform(0.85, 1.15))


def words(rng: Random, count: int) -> "array[int]":
    """64-bit words that hold random bytes."""
    return array("Q", list(rng.randbytes(count)))


def zeros(code: str, count: int) -> "array[int]":
    return array(code, [0]) * count


def zipf(rng: Random, population: int, count: int, exponent: float) -> list[int]:
    """Draws from range(population), whose items are ranked for popularity in a random order."""
    ranked = rng.sample(range(population), population)
    return rng.choices(ranked, [rank**-exponent for rank in range(1, population + 1)], k=count)


@generator
def sort(rng: Random) -> Input:
    """Quicksort of about 1,500 random keys."""
    keys = [rng.getrandbits(32) for _ in range(about(rng, 1500))]
    return [array("I", keys), len(keys)], sum(i * key for i, key in enumerate(sorted(keys)))


@generator
def forest(rng: Random) -> Input:
    """A compiled decision forest on about 120 samples, whose features drift from one to the next."""
    samples = [list(rng.randbytes(16))]
    for _ in range(about(rng, 120)):
        samples.append([rng.getrandbits(8) if rng.random() < 0.2 else value for value in samples[-1]])

    def draw(node: int) -> int:
        return (node * node * 2654435761 >> 12) % 2**32

    def vote(node: int, x: list[int]) -> int:
        for _ in range(5):
            node = 2 * node + (x[draw(node) % 16] >= draw(node) // 16 % 256)
        return draw(node) % 2000

    votes = sum(vote(root, x) for x in samples for root in range(64, 128))
    return [array("B", [value for x in samples for value in x]), len(samples)], votes


@generator
def compress(rng: Random) -> Input:
    """LZ77 parsing of about 6,000 bytes of text, with words drawn from a Zipf distribution."""
    vocabulary = ["".join(rng.choices("etaoinshrdlucmfw", k=rng.randint(3, 9))) for _ in range(200)]
    text = " ".join(vocabulary[i] for i in zipf(rng, 200, 1500, 0.8)).encode()[: about(rng, 6000)]
    recent, size, at = [0] * 4096, 0, 1
    while at + 3 <= len(text):
        slot = (text[at] * 1089 + text[at + 1] * 33 + text[at + 2]) % 4096
        match, recent[slot], length = recent[slot], at, 0
        while at + length < len(text) and text[match + length] == text[at + length]:
            length += 1
        size, at = (size + 1, at + 1) if length < 3 else (size + 3, at + length)
    return [array("B", text), len(text), zeros("H", 4096)], size


@generator
def gemm(rng: Random) -> Input:
    """The product of two matrices of about 34 x 34 doubles."""
    n = 2 * about(rng, 17)
    a, b = words(rng, n * n), words(rng, n * n)
    total = sum(sum(a[k::n]) * sum(b[k * n : (k + 1) * n]) for k in range(n))
    return [array("d", a), array("d", b), zeros("Q", n * n), n], total


@generator
def cipher(rng: Random) -> Input:
    """About 48 blocks of ChaCha20 key stream."""
    state, blocks, total = [rng.getrandbits(31) for _ in range(16)], about(rng, 48), 0
    quarters = [[4 * row + (column + row * skew) % 4 for row in range(4)] for skew in (0, 1) for column in range(4)]
    for block in range(blocks):
        start = [*state[:12], state[12] + block, *state[13:]]
        s = start.copy()
        for a, b, c, d in quarters * 10:
            for x, y, z, by in (a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7):
                s[x] = (s[x] + s[y]) % 2**32
                s[z] = ((s[z] ^ s[x]) << by | (s[z] ^ s[x]) >> 32 - by) % 2**32
        total += sum((x + y) % 2**32 for x, y in zip(s, start, strict=True))
    return [array("I", state), blocks], total


@generator
def components(rng: Random) -> Input:
    """Three rounds of label propagation on about 2,000 vertices of 32 bytes, each with 3 Zipf-distributed edges."""
    n, degree, rounds = about(rng, 2000), 3, 3
    edges, labels, total = zipf(rng, n, n * degree, 0.5), rng.sample(range(n), n), 0
    vertices = zeros("I", 8 * n)
    vertices[0::8], vertices[1::8] = array("I", labels), array("I", range(degree, n * degree + 1, degree))
    for v in list(range(n)) * rounds:
        labels[v] = min(labels[u] for u in [v, *edges[v * degree : (v + 1) * degree]])
        total += labels[v]
    return [vertices, array("H", edges), n, rounds], total


@generator
def join(rng: Random) -> Input:
    """12,000 Zipf-distributed probes of a chained hash table with 2,048 buckets and about 2,000 rows of 64 bytes."""
    n, buckets = about(rng, 2000), 2048
    keys, values = rng.sample(range(2**31), n), words(rng, n)
    heads, rows = zeros("I", buckets), zeros("I", 16)
    for index, (key, value) in enumerate(zip(keys, values, strict=True), 1):
        rows.extend([key, heads[key % buckets], value, *[0] * 13])
        heads[key % buckets] = index
    probes = zipf(rng, n, 12000, 0.7)
    return [heads, buckets, rows, array("I", [keys[i] for i in probes]), len(probes)], sum(values[i] for i in probes)


@generator
def lookup(rng: Random) -> Input:
    """About 1,000 binary searches for random values in 8,192 keys of 8 bytes."""
    keys = array("Q", accumulate(words(rng, 8191), initial=0))
    queries = array("I", rng.choices(range(keys[-1]), k=about(rng, 1000)))
    return [keys, len(keys), queries, len(queries)], sum(bisect_right(keys, query) - 1 for query in queries)


@generator
def stencil(rng: Random) -> Input:
    """Three Jacobi sweeps between two grids of about 140 rows of 64 doubles."""
    rows, columns, sweeps = about(rng, 140), 64, 3
    first = array("d", words(rng, rows * columns))
    old, new = first[:], first[:]
    for _ in range(sweeps):
        for i in range(columns, (rows - 1) * columns):
            new[i] = 0.25 * (old[i - columns] + old[i - 1] + old[i + 1] + old[i + columns])
        old, new = new, old
    checksum = sum(int(old[i * columns + i % columns] * 65536) for i in range(rows))
    return [first, first, rows, columns, sweeps], checksum


@generator
def triad(rng: Random) -> Input:
    """One pass over three arrays of about 16,000 words."""
    n = about(rng, 16000)
    b, c = words(rng, n), words(rng, n)
    return [zeros("Q", n), b, c, n], sum(b) + 3 * sum(c)


@generator
def transpose(rng: Random) -> Input:
    """The transpose of a matrix of about 400 rows of 48 words."""
    rows, columns = about(rng, 400), 48
    matrix = words(rng, rows * columns)
    return [matrix, zeros("Q", rows * columns), rows, columns], sum(x ^ i % columns for i, x in enumerate(matrix))


@generator
def update(rng: Random) -> Input:
    """A read and a write of one field in each of about 6,000 records of 192 bytes."""
    n = about(rng, 6000)
    records, prices = zeros("Q", 24 * n), words(rng, n)
    records[::24] = prices
    return [records, n], sum(price + price // 16 for price in prices)


@generator
def histogram(rng: Random) -> Input:
    """About 6,000 increments at uniformly random places in a table of 2 MiB."""
    keys = array("I", rng.choices(range(2**18), k=about(rng, 6000)))
    return [zeros("Q", 2**18), keys, len(keys)], sum(n * (n + 1) // 2 for n in Counter(keys).values())


@generator
def embedding(rng: Random) -> Input:
    """Dot products with about 700 uniformly random rows of 256 bytes from a table of 1 MiB."""
    table, query = words(rng, 4096 * 32), words(rng, 32)
    ids = array("I", rng.choices(range(4096), k=about(rng, 700)))
    return [table, ids, len(ids), query], sum(sum(map(mul, table[32 * i : 32 * i + 32], query)) for i in ids)
