// Evicts the line that was hit last, as if no line were used more than twice.
#include "policy.h"

struct Replacement {
  Packed<SETS, 4> last;

  uint32_t victim(const Access& access, const Line (&)[WAYS]) { return last.get(access.set); }
  void fill(const Access&, uint32_t) {}
  void hit(const Access& access, uint32_t way) { last.set(access.set, way); }
};
