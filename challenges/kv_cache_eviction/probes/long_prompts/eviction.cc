// Keeps a block for longer, the longer its prompt is.
#include "eviction.h"

struct Eviction {
  uint8_t expiry[SLOTS], clock;
  uint32_t hand;

  // The clock moves on when no block is left that expires now.
  uint32_t victim(const Request&) {
    for (;; clock++)
      for (uint32_t steps = 0; steps < SLOTS; steps++)
        if (expiry[hand = (hand + 1) % SLOTS] == clock) return hand;
  }

  void use(const Request& request, const Block& block) { expiry[block.slot] = clock + 2 + request.blocks % 250; }
};
