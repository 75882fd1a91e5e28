// A prefix cache whose victims a policy chooses. replay.py hands it a trace and the compiled policy.
#include <stdlib.h>

#include "host.h"
#include "message.h"

namespace {

using Call = uint64_t (*)(uint32_t hook, uint64_t value, const void* message, void* reply, size_t size);

// Blocks are numbered from 1, so that 0 can stand for none.
struct Slot {
  uint32_t block;
  const Request* user;  // the last request that used it
};

struct Cache {
  Call policy;
  const uint64_t* hashes;  // by block
  uint32_t* slot_of;       // by block: where it was last put
  Slot* slots;
  uint32_t capacity, filled;

  bool holds(uint32_t block) const { return slots[slot_of[block]].block == block; }

  uint32_t make_room(const Request& request) {
    if (filled < capacity) return filled++;
    uint64_t slot = policy(archeval::VICTIM, 0, &request, nullptr, sizeof request);
    if (slot >= capacity) archeval::fail("The policy chose a victim that is no slot.");
    while (slots[slot].user == &request) slot = (slot + 1) % capacity;
    return static_cast<uint32_t>(slot);
  }

  void serve(Request& request, const uint32_t* blocks) {
    while (request.hits < request.blocks && holds(blocks[request.hits])) request.hits++;
    for (uint32_t position = 0; position < request.blocks; position++) {
      uint32_t block = blocks[position];
      bool cached = holds(block);
      uint32_t slot = cached ? slot_of[block] : make_room(request);
      uint64_t replaced = cached || !slots[slot].block ? 0 : hashes[slots[slot].block];
      slots[slot] = {block, &request};
      slot_of[block] = slot;
      archeval::Message message{request, 0, {hashes[block], replaced, position, slot, cached}};
      policy(archeval::HIT, 0, &message, nullptr, sizeof message);
    }
  }
};

}  // namespace

// Fills in each request's hits. `blocks` has the blocks of all requests, and no request is larger than the cache.
extern "C" __attribute__((visibility("default"))) void replay(Call policy, uint32_t capacity, Request* requests,
                                                              uint32_t count, const uint32_t* blocks,
                                                              const uint64_t* hashes, uint32_t last_block) {
  auto slot_of = static_cast<uint32_t*>(calloc(last_block + 1, sizeof(uint32_t)));
  auto slots = static_cast<Slot*>(calloc(capacity, sizeof(Slot)));
  Cache cache{policy, hashes, slot_of, slots, capacity, 0};
  for (Request* request = requests; request != requests + count; blocks += request++->blocks)
    cache.serve(*request, blocks);
  free(slot_of);
  free(slots);
}
