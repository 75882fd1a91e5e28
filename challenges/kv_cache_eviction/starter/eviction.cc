// CLOCK: a hand goes round the slots, and spares once each block that was used again since it last came by.
#include "eviction.h"

struct Eviction {
  Packed<SLOTS, 1> reused;
  uint32_t hand;

  uint32_t victim(const Request&) {
    while (true) {
      hand = (hand + 1) % SLOTS;
      if (!reused.get(hand)) return hand;
      reused.set(hand, 0);
    }
  }

  void use(const Request&, const Block& block) { reused.set(block.slot, block.cached); }
};
