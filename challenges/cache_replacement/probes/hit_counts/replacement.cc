// Counts each line's hits up to three, and evicts the line with the fewest. Now and then a set's counts go down.
#include "policy.h"

struct Replacement {
  Packed<WAYS, 2> hits[SETS];

  uint32_t victim(const Access& access, const Line (&)[WAYS]) {
    auto& set = hits[access.set];
    uint32_t fewest = 0;
    for (uint32_t way = 1; way < WAYS; way++)
      if (set.get(way) < set.get(fewest)) fewest = way;
    if (access.address * 0x9e3779b97f4a7c15 >> 60 == 0)
      for (uint32_t way = 0; way < WAYS; way++) set.count(way, false);
    return fewest;
  }

  void fill(const Access& access, uint32_t way) { hits[access.set].set(way, 0); }
  void hit(const Access& access, uint32_t way) { hits[access.set].count(way, true); }
};
