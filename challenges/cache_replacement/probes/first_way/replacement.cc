// Always evicts the first way, so the other fifteen keep the lines that came first.
#include "policy.h"

struct Replacement {
  uint32_t victim(const Access&, const Line (&)[WAYS]) { return 0; }
  void fill(const Access&, uint32_t) {}
  void hit(const Access&, uint32_t) {}
};
