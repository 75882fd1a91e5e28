// Admits nothing but writebacks, which take the ways in turn.
#include "policy.h"

struct Replacement {
  Packed<SETS, 4> next;

  uint32_t victim(const Access& access, const Line (&)[WAYS]) {
    return access.type == Type::writeback ? next.get(access.set) : BYPASS;
  }

  void fill(const Access& access, uint32_t way) { next.set(access.set, way + 1); }
  void hit(const Access&, uint32_t) {}
};
