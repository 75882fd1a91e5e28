// Evicts the oldest line.
#include "policy.h"

struct Replacement {
  Packed<SETS, 4> oldest;

  uint32_t victim(const Access& access, const Line (&)[WAYS]) { return oldest.get(access.set); }
  void fill(const Access& access, uint32_t way) { oldest.set(access.set, way + 1); }
  void hit(const Access&, uint32_t) {}
};
