// The interface of a prefix cache's eviction policy. A policy is one C++20 file that includes this header and defines:
//
//   struct Eviction {
//     uint32_t victim(const Request&);          // when a block needs a slot and none is empty: a slot below SLOTS
//     void use(const Request&, const Block&);   // for each block of a request, in order, once it has a slot
//   };
//
// The cache serves one request at a time, block by block from the first. A block that it does not hold gets the lowest
// empty slot, or else the victim's. The blocks that the request has used so far are locked until it ends. If the victim
// is locked, the cache takes the next slot that is not, going round from the last slot to the first.
//
// Only a request's leading blocks can hit. From the first block that is missing, all are computed again, though
// those that the cache holds stay in their slots.
//
// One instance is made for each trace. policy/policy.h has the rules for state, stack and code, and the template Packed.
// `python3 eviction/compile.py eviction.cc` applies those rules, prints the size of the state and writes eviction.so.
#pragma once
#include "policy.h"

#ifdef POLICY_SETS
constexpr uint32_t SLOTS = POLICY_SETS;  // the task's cache_blocks
#endif
constexpr uint32_t BLOCK_TOKENS = 512;

struct Request {
  uint32_t time;           // of its arrival, in milliseconds after the first request's
  uint32_t input_tokens;   // of its prompt
  uint32_t output_tokens;  // of its answer, which takes no slot
  uint32_t blocks;         // of its prompt. The last one may be partly filled
  uint32_t hits;           // its leading blocks that the cache held when it arrived
};

struct Block {
  uint64_t hash;      // of the prompt up to the end of this block: random, and not the number in a trace's file
  uint64_t replaced;  // the hash of the block that was just evicted for this one, or 0
  uint32_t position;  // in the request, from 0
  uint32_t slot;
  uint64_t cached;  // 1 if it was in that slot already
};
