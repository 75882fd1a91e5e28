// Evicts a block at random.
#include "eviction.h"

struct Eviction {
  uint32_t seed;

  uint32_t victim(const Request&) { return ((seed = seed * 1664525 + 1013904223) >> 12) % SLOTS; }
  void use(const Request&, const Block&) {}
};
