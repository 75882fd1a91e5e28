// Jaleel and others' static RRIP: a new line is expected later than one that has been hit.
#include "policy.h"

struct Replacement {
  Packed<WAYS, 2> distances[SETS];

  uint32_t victim(const Access& access, const Line (&)[WAYS]) {
    auto& set = distances[access.set];
    while (true) {
      for (uint32_t way = 0; way < WAYS; way++)
        if (set.get(way) == 3) return way;
      for (uint32_t way = 0; way < WAYS; way++) set.count(way, true);
    }
  }

  void fill(const Access& access, uint32_t way) { distances[access.set].set(way, 2); }

  void hit(const Access& access, uint32_t way) {
    if (access.type != Type::writeback) distances[access.set].set(way, 0);
  }
};
