// The interface of a policy. A policy is one C++20 file that includes this header and defines one struct:
//
//   predictor.cc    struct Predictor {
//                     bool predict(uint64_t pc);      // before each conditional branch: is it taken?
//                     void update(const Branch&);     // after each branch of any kind
//                   };
//
//   btb.cc          struct Btb {
//                     uint64_t predict(uint64_t pc);  // before each branch of any kind: its target if taken
//                     void update(const Branch&);     // after each branch of any kind
//                   };
//
//   replacement.cc  struct Replacement {
//                     uint32_t victim(const Access&, const Line (&lines)[WAYS]);
//                                                              // on a miss in a full set: a way, or BYPASS
//                     void fill(const Access&, uint32_t way);  // on each miss that is not bypassed
//                     void hit(const Access&, uint32_t way);
//                   };
//
//   prefetcher.cc   struct Prefetcher {
//                     void access(const Load&, Prefetches&);  // on each load's look-up in the L1 data cache
//                     void fill(const Fill&);                 // when a line arrives there
//                   };
//
// One instance is made for each workload. Its members start as zero unless you initialise them.
//
// State. Every byte of static storage counts against the budget: the instance with its padding, globals, static
// variables and constant tables. A bool takes a byte, so pack small fields with Packed below.
// Stack. A call has 1,536 bytes, which are erased when it returns.
// Logic. The first 8 KiB of compiled code are free. Each further byte counts as state, and 32 KiB are the limit. The
// compiler inlines and unrolls: [[gnu::noinline]] and `#pragma nounroll` keep the code small.
// There is no heap, no I/O and no library to link. Headers such as <array>, <algorithm> and <bit> work.
// An access outside the state and the stack, or a division by zero, ends the simulation.
//
// `python3 policy/compile.py predictor.cc` applies these rules, prints the size of the state and writes predictor.so.
#pragma once
#include <stdint.h>

enum class Kind : uint32_t { jump, indirect_jump, conditional, call, indirect_call, ret };

struct Branch {
  uint64_t pc;
  uint64_t target;  // 0 unless taken
  Kind kind;
  uint32_t taken;
};

#ifdef POLICY_SETS
constexpr uint32_t SETS = POLICY_SETS;  // the task's llc_sets
#endif
constexpr uint32_t WAYS = 16;
constexpr uint32_t BYPASS = WAYS;  // keeps the new line out of the cache; an error for a writeback
constexpr uint64_t LINE_BYTES = 64;
constexpr uint64_t PAGE_BYTES = 4096;

enum class Type : uint32_t { load, store, writeback, prefetch };

struct Access {
  uint64_t pc;       // 0 for a writeback or a prefetch
  uint64_t address;  // of the line's first byte
  uint32_t set;
  Type type;
};

struct Line {
  uint64_t address;
  uint64_t dirty;
};

struct Load {
  uint64_t pc;
  uint64_t address;  // physical
  uint64_t cycle;
  uint32_t hit;
  uint32_t prefetched;  // the first hit on a line that a prefetch brought
};

struct Fill {
  uint64_t address;
  uint64_t cycle;
  uint64_t prefetched;
};

enum class Level : uint64_t { l1, l2 };

// A request is dropped if it leaves the load's page, or finds the cache's prefetch queue full.
struct Prefetches {
  static constexpr uint64_t MOST = 8;
  struct {
    uint64_t address;
    Level level;
  } requests[MOST];
  uint64_t count;

  void add(uint64_t address, Level level = Level::l1) {
    if (count < MOST) requests[count++] = {address, level};
  }
};

// N unsigned fields of BITS bits each, with no bit wasted.
template <uint32_t N, uint32_t BITS>
struct Packed {
  static_assert(BITS >= 1 && BITS <= 56);
  uint8_t bytes[(N * BITS + 7) / 8];

  uint64_t get(uint32_t index) const {
    uint32_t first = index * BITS;
    uint64_t word = 0;
    for (uint32_t i = 0; i * 8 < first % 8 + BITS; i++) word |= uint64_t{bytes[first / 8 + i]} << i * 8;
    return word >> first % 8 & MASK;
  }

  void set(uint32_t index, uint64_t value) {
    uint32_t first = index * BITS;
    uint64_t change = ((get(index) ^ value) & MASK) << first % 8;
    for (uint32_t i = 0; change; i++, change >>= 8) bytes[first / 8 + i] ^= static_cast<uint8_t>(change);
  }

  // Steps a saturating counter.
  void count(uint32_t index, bool up) {
    uint64_t value = get(index);
    if (value != (up ? MASK : 0)) set(index, up ? value + 1 : value - 1);
  }

  static constexpr uint64_t MASK = (uint64_t{1} << BITS) - 1;
};
