// Learns how often requests come back soon, by their application and the length of their answer.
#include "eviction.h"

struct Eviction {
  uint8_t expiry[SLOTS], clock;
  uint32_t hand;
  struct Counts {
    uint16_t requests, returns;
  } counts[256];
  struct {
    uint16_t tag, kind : 8, second : 8;  // in units of 8 seconds
  } ends[600];  // the last full block of each prompt
  uint16_t slots[256], application;
  bool returned;

  // The clock moves on when no block is left that expires now.
  uint32_t victim(const Request&) {
    for (;; clock++)
      for (uint32_t steps = 0; steps < SLOTS; steps++)
        if (expiry[hand = (hand + 1) % SLOTS] == clock) return hand;
  }

  void use(const Request& request, const Block& block) {
    auto& end = ends[uint32_t(block.hash) % 600];
    uint16_t tag = block.hash >> 48;
    uint32_t full = request.input_tokens / BLOCK_TOKENS, now = request.time / 8000;
    if (block.position == 0) application = tag, returned = false;
    if (end.tag == tag && 2 * block.position > full) {
      returned = true;
      counts[end.kind].returns += uint8_t(now - end.second) < 20;
      end.tag = 0;
    }
    uint32_t answer = (32 - __builtin_clz(request.output_tokens + 1)) * 2 / 3;
    uint8_t kind = application + 2 * answer + returned;
    if (block.position + 1 == full) end = {tag, kind, uint8_t(now)};
    slots[block.position % 256] = block.slot;
    expiry[block.slot] = clock - 1;
    if (block.position + 1 < request.blocks) return;
    Counts& seen = counts[kind];
    if (++seen.requests == 1000) seen = {500, uint16_t(seen.returns / 2)};
    float share = (seen.returns + 1.f) / (seen.requests + 3), stay = 2 + 600 * share * share;
    for (uint32_t at = 0; at < request.blocks; at++)
      expiry[slots[at % 256]] = clock + (at >= full ? 1 : at < request.hits && !returned ? 200 : stay > 200 ? 200 : int(stay));
  }
};
