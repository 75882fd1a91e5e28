// The one program that every workload runs: an endless loop over a list of calls, which inputs.py writes.
// Most kernels are those of programs.c. It is compiled for RV64IMAFD at -O2.

struct call { unsigned long kernel, arguments[5]; };
static unsigned long run_calls(const struct call *calls, unsigned long count);

#define PROGRAM run_calls
#include "programs.c"

// A decision forest of up to eight groves. A grove is 16 trees of depth 5, in about 9 KiB of code.
#define GROVE(number) \
    static u64 grove##number(const volatile u8 *x) { \
        u64 votes = 0; \
        TREES16(128 + 16 * number) \
        return votes; \
    }
GROVE(0) GROVE(1) GROVE(2) GROVE(3) GROVE(4) GROVE(5) GROVE(6) GROVE(7)
static u64 (*const groves[])(const volatile u8 *) = {grove0, grove1, grove2, grove3, grove4, grove5, grove6, grove7};

static u64 classify(const u8 *x, u64 samples, u64 grove_count) {
    u64 votes = 0;
    for (; samples; samples--, x += 16)
        for (u64 i = 0; i < grove_count; i++) votes += groves[i](x);
    return votes;
}

// Sorts a copy, so that the keys are still in disorder when the list of calls comes round again.
static u64 sort_copy(const volatile u32 *keys, u32 *copy, u64 n) {
    for (u64 i = 0; i < n; i++) copy[i] = keys[i];
    return sort(copy, n);
}

// Walks a linked list whose nodes are one cache line each.
struct node { u64 next, payload[7]; };

static u64 chase(const struct node *nodes, u64 at, u64 steps) {
    u64 sum = 0;
    for (; steps; steps--, at = nodes[at].next)
        for (int i = 0; i < 7; i++) sum = 3 * sum + nodes[at].payload[i];
    return sum;
}

// In the order of KERNELS in inputs.py.
static void *const kernels[] = {
    sort_copy, classify, compress, gemm, cipher, join, lookup, stencil, triad, transpose, update, histogram, embedding, chase,
};

static u64 run_calls(const struct call *calls, u64 count) {
    for (volatile u64 sum = 0;;)
        for (const struct call *call = calls; call < calls + count; call++) {
            u64 (*kernel)(u64, u64, u64, u64, u64) = kernels[call->kernel];
            const u64 *a = call->arguments;
            sum += kernel(a[0], a[1], a[2], a[3], a[4]);
        }
}
