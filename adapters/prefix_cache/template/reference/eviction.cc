// Counts each conversation's turns, and keeps it for longer with each.
#include "eviction.h"

struct Eviction {
  uint8_t expiry[SLOTS], clock;
  uint32_t hand;
  uint16_t slots[256];  // of the running request
  struct {
    uint16_t tag : 13, turn : 3;
  } ends[1700];  // the last full block of each prompt
  uint32_t turn;

  // The clock moves on when no block is left that expires now.
  uint32_t victim(const Request&) {
    for (;; clock++)
      for (uint32_t steps = 0; steps < SLOTS; steps++)
        if (expiry[hand = (hand + 1) % SLOTS] == clock) return hand;
  }

  void use(const Request& request, const Block& block) {
    auto& end = ends[uint32_t(block.hash) % 1700];
    uint32_t full = request.input_tokens / BLOCK_TOKENS;
    if (block.position == 0) turn = 0;
    if (end.tag == block.hash >> 51 && 2 * block.position > full) turn = end.turn + (end.turn < 7);
    if (block.position + 1 == full) end = {uint16_t(block.hash >> 51), uint16_t(turn)};
    slots[block.position % 256] = block.slot;
    expiry[block.slot] = clock - 1;
    if (block.position + 1 < request.blocks) return;
    for (uint32_t at = 0; at < request.blocks; at++)
      expiry[slots[at % 256]] = clock + (at >= full ? 1 : at < request.hits && !turn ? 100 : 12 + 30 * turn);
  }
};
