// The benchmark programs. Each is compiled alone, with -DPROGRAM=<name>, for RV64IMAFD at -O2.
// A program starts with its input already in memory, every array on a 4 KiB boundary, and with cold caches.
// It exits with status 0 if it computed the checksum that the input expects.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long u64;

static void quicksort(u32 *first, u32 *last) {
    while (last - first > 8) {
        u32 pivot = first[(last - first) / 2], *i = first, *j = last;
        while (i <= j) {
            while (*i < pivot) i++;
            while (*j > pivot) j--;
            if (i <= j) {
                u32 left = *i;
                *i++ = *j;
                *j-- = left;
            }
        }
        quicksort(first, j);
        first = i;
    }
    for (u32 *i = first + 1; i <= last; i++) {
        u32 key = *i, *j = i;
        for (; j > first && j[-1] > key; j--) *j = j[-1];
        *j = key;
    }
}

static u64 sort(u32 *keys, u64 n) {
    u64 sum = 0;
    quicksort(keys, keys + n - 1);
    for (u64 i = 0; i < n; i++) sum += i * keys[i];
    return sum;
}

// A decision forest compiled to code: 64 trees of depth 5 over 16 features. A node's feature, threshold
// and value are drawn from its number at compile time.
#define DRAW(node) ((u32)((node) * (node) * 2654435761ul >> 12))
#define LEFT(node) (x[DRAW(node) % 16] < DRAW(node) / 16 % 256)
#define LEAF(node) votes += DRAW(node) % 2000;
#define DEPTH1(n) if LEFT(n) { LEAF(2 * (n)) } else { LEAF(2 * (n) + 1) }
#define DEPTH2(n) if LEFT(n) { DEPTH1(2 * (n)) } else { DEPTH1(2 * (n) + 1) }
#define DEPTH3(n) if LEFT(n) { DEPTH2(2 * (n)) } else { DEPTH2(2 * (n) + 1) }
#define DEPTH4(n) if LEFT(n) { DEPTH3(2 * (n)) } else { DEPTH3(2 * (n) + 1) }
#define DEPTH5(n) if LEFT(n) { DEPTH4(2 * (n)) } else { DEPTH4(2 * (n) + 1) }
#define TREES4(n) DEPTH5(n) DEPTH5(n + 1) DEPTH5(n + 2) DEPTH5(n + 3)
#define TREES16(n) TREES4(n) TREES4(n + 4) TREES4(n + 8) TREES4(n + 12)

#ifdef PROGRAM_forest
static u64 forest(const volatile u8 *x, u64 samples) {
    u64 votes = 0;
    for (; samples; samples--, x += 16) {
        TREES16(64) TREES16(80) TREES16(96) TREES16(112)
    }
    return votes;
}
#endif

// The size of a text after greedy LZ77 parsing: a literal costs one byte, a match three.
static u64 compress(const u8 *text, u64 n, u16 *recent) {
    u64 size = 0;
    for (u64 at = 1; at + 3 <= n;) {
        u32 slot = (text[at] * 1089 + text[at + 1] * 33 + text[at + 2]) % 4096;
        u64 match = recent[slot], length = 0;
        recent[slot] = at;
        while (at + length < n && text[match + length] == text[at + length]) length++;
        size += length < 3 ? 1 : 3;
        at += length < 3 ? 1 : length;
    }
    return size;
}

// C = A B, in 2 x 2 register tiles.
static u64 gemm(const double *a, const double *b, double *c, u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i += 2)
        for (u64 j = 0; j < n; j += 2) {
            double c00 = 0, c01 = 0, c10 = 0, c11 = 0;
            for (u64 k = 0; k < n; k++) {
                double a0 = a[i * n + k], a1 = a[(i + 1) * n + k], b0 = b[k * n + j], b1 = b[k * n + j + 1];
                c00 += a0 * b0, c01 += a0 * b1, c10 += a1 * b0, c11 += a1 * b1;
            }
            c[i * n + j] = c00, c[i * n + j + 1] = c01, c[(i + 1) * n + j] = c10, c[(i + 1) * n + j + 1] = c11;
            sum += (u64)(c00 + c01 + c10 + c11);
        }
    return sum;
}

// The ChaCha20 block function in counter mode.
#define ROTATE(x, by) x = x << by | x >> (32 - by)
#define QUARTER(a, b, c, d) \
    s[a] += s[b], s[d] ^= s[a], ROTATE(s[d], 16), s[c] += s[d], s[b] ^= s[c], ROTATE(s[b], 12), \
    s[a] += s[b], s[d] ^= s[a], ROTATE(s[d], 8), s[c] += s[d], s[b] ^= s[c], ROTATE(s[b], 7)

static u64 cipher(u32 *state, u64 blocks) {
    u64 sum = 0;
    for (; blocks; blocks--, state[12]++) {
        u32 s[16];
        for (int i = 0; i < 16; i++) s[i] = state[i];
        for (int round = 0; round < 20; round += 2) {
            QUARTER(0, 4, 8, 12), QUARTER(1, 5, 9, 13), QUARTER(2, 6, 10, 14), QUARTER(3, 7, 11, 15);
            QUARTER(0, 5, 10, 15), QUARTER(1, 6, 11, 12), QUARTER(2, 7, 8, 13), QUARTER(3, 4, 9, 14);
        }
        for (int i = 0; i < 16; i++) sum += s[i] + state[i];
    }
    return sum;
}

// Rounds of label propagation on a graph in compressed sparse rows: a vertex takes the least label in sight.
struct vertex { u32 label, end, payload[6]; };

static u64 components(struct vertex *vertices, const u16 *edges, u64 n, u64 rounds) {
    u64 sum = 0;
    for (; rounds; rounds--)
        for (u64 v = 0, e = 0; v < n; v++) {
            u32 least = vertices[v].label;
            for (; e < vertices[v].end; e++) {
                u32 label = vertices[edges[e]].label;
                least ^= (least ^ label) & -(label < least);
            }
            sum += vertices[v].label = least;
        }
    return sum;
}

// The probe side of a hash join. Rows are chained by index, and row 0 ends a chain.
struct row { u32 key, next, value, payload[13]; };

static u64 join(const u32 *heads, u64 buckets, const struct row *rows, const u32 *probes, u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) {
        u32 at = heads[probes[i] & (buckets - 1)];
        while (at && rows[at].key != probes[i]) at = rows[at].next;
        sum += rows[at].value;
    }
    return sum;
}

// Binary searches in a sorted array whose length is a power of two.
static u64 lookup(const u64 *keys, u64 n, const u32 *queries, u64 count) {
    u64 sum = 0;
    for (u64 i = 0; i < count; i++) {
        u64 at = 0;
        for (u64 step = n / 2; step; step /= 2) at += step & -(u64)(keys[at + step] <= queries[i]);
        sum += at;
    }
    return sum;
}

// Five-point Jacobi sweeps between two grids.
static u64 stencil(double *from, double *to, u64 rows, u64 columns, u64 sweeps) {
    u64 sum = 0;
    for (; sweeps; sweeps--) {
        for (u64 i = columns; i < (rows - 1) * columns; i++)
            to[i] = 0.25 * (from[i - columns] + from[i - 1] + from[i + 1] + from[i + columns]);
        double *swap = from;
        from = to, to = swap;
    }
    for (u64 i = 0; i < rows; i++) sum += (u64)(from[i * columns + i % columns] * 65536);
    return sum;
}

// a = b + 3 c.
static u64 triad(u64 *restrict a, const u64 *b, const u64 *c, u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) sum += a[i] = b[i] + 3 * c[i];
    return sum;
}

// The transpose of a matrix, read by columns and written by rows.
static u64 transpose(const u64 *from, u64 *to, u64 rows, u64 columns) {
    u64 sum = 0;
    for (u64 j = 0; j < columns; j++)
        for (u64 i = 0; i < rows; i++) sum += (to[j * rows + i] = from[i * columns + j]) ^ j;
    return sum;
}

// A pass over a table of wide records, which raises the price of each by a sixteenth.
struct record { u64 price, payload[23]; };

static u64 update(struct record *records, u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) sum += records[i].price += records[i].price / 16;
    return sum;
}

// Counts keys in a large table.
static u64 histogram(u64 *counts, const u32 *keys, u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) sum += ++counts[keys[i]];
    return sum;
}

// Pools rows of an embedding table, each of four cache lines, by their dot products with a query.
static u64 embedding(const u64 (*table)[32], const u32 *ids, u64 n, const u64 *query) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++)
        for (int k = 0; k < 32; k++) sum += table[ids[i]][k] * query[k];
    return sum;
}

volatile struct { u64 checksum, arguments[5]; } input __attribute__((section(".input")));
u8 stack[16384] __attribute__((aligned(16)));

u64 failed(void) {
    u64 (*volatile program)(u64, u64, u64, u64, u64) = (void *)PROGRAM;
    const volatile u64 *a = input.arguments;
    return program(a[0], a[1], a[2], a[3], a[4]) != input.checksum;
}

__asm__(".globl _start\n_start: lla sp, stack + 16384\n call failed\n li a7, 93\n ecall");
