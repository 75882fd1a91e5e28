// True LRU, as a ring of slots from the most recently used to the least. Of one request, the last block goes first.
#include "eviction.h"

struct Eviction {
  static constexpr uint32_t HEAD = SLOTS;
  uint32_t older[SLOTS + 1], newer[SLOTS + 1], previous;

  Eviction() {
    for (uint32_t slot = 0; slot <= SLOTS; slot++) older[slot] = newer[slot] = slot;
  }

  uint32_t victim(const Request&) { return newer[HEAD]; }

  void use(const Request&, const Block& block) {
    uint32_t slot = block.slot, after = block.position ? previous : HEAD;
    if (slot == after) return;
    older[newer[slot]] = older[slot];
    newer[older[slot]] = newer[slot];
    older[slot] = older[after];
    newer[slot] = after;
    newer[older[after]] = slot;
    older[after] = previous = slot;
  }
};
