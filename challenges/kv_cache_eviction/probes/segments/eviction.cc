// Keeps the blocks of a request that hit beyond its system prompt for longer, and drops partly filled ones.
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
    bool full = (block.position + 1) * BLOCK_TOKENS <= request.input_tokens;
    expiry[block.slot] = clock + (!full ? 1 : 4 * request.hits >= 3 * request.blocks ? 90 : 30);
  }
};
