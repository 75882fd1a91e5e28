// Evicts only from the first quarter of the slots, by CLOCK.
#include "eviction.h"

struct Eviction {
  bool reused[SLOTS / 4];
  uint32_t hand;

  uint32_t victim(const Request&) {
    while (reused[hand = (hand + 1) % (SLOTS / 4)]) reused[hand] = false;
    return hand;
  }

  void use(const Request&, const Block& block) {
    if (block.slot < SLOTS / 4) reused[block.slot] = block.cached;
  }
};
