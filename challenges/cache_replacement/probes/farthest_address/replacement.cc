// Evicts the line that lies farthest from the new one in memory.
#include "policy.h"

struct Replacement {
  uint32_t victim(const Access& access, const Line (&lines)[WAYS]) {
    auto distance = [&](uint32_t way) { return __builtin_llabs(lines[way].address - access.address); };
    uint32_t farthest = 0;
    for (uint32_t way = 1; way < WAYS; way++)
      if (distance(way) > distance(farthest)) farthest = way;
    return farthest;
  }

  void fill(const Access&, uint32_t) {}
  void hit(const Access&, uint32_t) {}
};
