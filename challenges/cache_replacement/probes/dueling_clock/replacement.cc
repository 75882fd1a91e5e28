// A clock with one bit for each line. Some sets admit every line and some one in sixteen; the rest follow the better.
#include <algorithm>

#include "policy.h"

struct Replacement {
  Packed<WAYS, 1> used[SETS];
  Packed<SETS, 4> hands;
  int lead;
  uint8_t misses;

  uint32_t victim(const Access& access, const Line (&)[WAYS]) {
    uint32_t group = access.set % 17;
    if (access.type != Type::writeback) {
      lead = std::clamp(lead + (group == 0) - (group == 1), -32, 32);
      bool picky = group == 1 || (group != 0 && lead > 0);
      if (picky && ++misses % 16) return BYPASS;
    }
    uint32_t way = hands.get(access.set);
    for (; used[access.set].get(way); way = (way + 1) % WAYS) used[access.set].set(way, 0);
    hands.set(access.set, way + 1);
    return way;
  }

  void fill(const Access&, uint32_t) {}

  void hit(const Access& access, uint32_t way) {
    if (access.type != Type::writeback) used[access.set].set(way, 1);
  }
};
