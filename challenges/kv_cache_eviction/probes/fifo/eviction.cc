// Evicts blocks in the order in which they came.
#include "eviction.h"

struct Eviction {
  uint32_t hand;

  uint32_t victim(const Request&) { return hand++ % SLOTS; }
  void use(const Request&, const Block&) {}
};
