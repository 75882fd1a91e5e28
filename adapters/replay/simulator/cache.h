// Write-back, non-inclusive caches without timing.
#pragma once
#include <stdlib.h>

#include "host.h"

// A private cache with true LRU. Each set is ordered from the most recently used line to the least.
template <uint32_t NUM_WAYS>
struct PrivateCache {
  Line (*sets)[NUM_WAYS];
  uint32_t num_sets;

  void allocate(uint32_t count) {
    sets = static_cast<decltype(sets)>(calloc(count, sizeof *sets));
    num_sets = count;
  }

  // Returns whether the line was there. If not, `evicted` is the line that it replaced.
  bool access(uint64_t address, bool write, Line& evicted) {
    Line* set = sets[address / LINE_BYTES % num_sets];
    uint32_t way = 0;
    while (way < NUM_WAYS - 1 && set[way].address != address) way++;
    Line found = set[way];
    bool hit = found.address == address;
    evicted = hit ? Line{} : found;
    for (; way; way--) set[way] = set[way - 1];
    set[0] = {address, write || (hit && found.dirty)};
    return hit;
  }
};

// The last-level cache. It fills empty ways in order, and asks the policy for a victim once a set is full.
struct LastLevelCache {
  struct Set {
    Line lines[WAYS];
    uint32_t filled;
  };
  archeval::Policy policy;
  Set* sets;

  bool access(uint64_t pc, uint64_t address, Type type) {
    Access access{pc, address, static_cast<uint32_t>(address / LINE_BYTES % policy.sets), type};
    Set& set = sets[access.set];
    bool dirty = type == Type::writeback;
    for (uint32_t way = 0; way < set.filled; way++) {
      if (set.lines[way].address != address) continue;
      policy.hit(access, way);
      set.lines[way].dirty |= dirty;
      return true;
    }
    uint32_t way = set.filled < WAYS ? set.filled++ : victim(access, set);
    if (way != BYPASS) {
      policy.fill(access, way);
      set.lines[way] = {address, dirty};
    }
    return false;
  }

  uint32_t victim(const Access& access, const Set& set) const {
    archeval::Miss miss{access, {}};
    for (uint32_t way = 0; way < WAYS; way++) miss.lines[way] = set.lines[way];
    return policy.victim(miss);
  }
};
