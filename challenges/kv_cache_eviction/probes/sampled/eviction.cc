// Keeps the prompts of one request in four for long, chosen by its length, and blocks that hit.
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

  void use(const Request& request, const Block& block) {
    expiry[block.slot] = clock + (request.input_tokens % 4 == 0 || block.cached ? 120 : 4);
  }
};
