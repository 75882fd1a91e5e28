// Evicts the line that lies nearest to the new one in memory, as a stream has just left it behind.
#include "policy.h"

struct Replacement {
  uint32_t victim(const Access& access, const Line (&lines)[WAYS]) {
    uint32_t nearest = 0;
    uint64_t least = -1;
    for (uint32_t way = 0; way < WAYS; way++) {
      uint64_t distance = __builtin_llabs(lines[way].address - access.address);
      if (distance < least) nearest = way, least = distance;
    }
    return nearest;
  }

  void fill(const Access&, uint32_t) {}
  void hit(const Access&, uint32_t) {}
};
