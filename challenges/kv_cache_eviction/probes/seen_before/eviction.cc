// Remembers a few bits of each hash, and keeps a block that it has seen before for longer.
#include "eviction.h"

struct Eviction {
  uint8_t expiry[SLOTS], clock;
  uint32_t hand;
  Packed<6144, 5> tags;

  // The clock moves on when no block is left that expires now.
  uint32_t victim(const Request&) {
    for (;; clock++)
      for (uint32_t steps = 0; steps < SLOTS; steps++)
        if (expiry[hand = (hand + 1) % SLOTS] == clock) return hand;
  }

  void use(const Request&, const Block& block) {
    uint32_t entry = uint32_t(block.hash) % 6144, tag = block.hash >> 59;
    expiry[block.slot] = clock + (block.cached || tags.get(entry) == tag ? 100 : 10);
    tags.set(entry, tag);
  }
};
