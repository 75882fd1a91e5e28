// Direct and indirect branches share a tagged table of eight ways. An indirect branch that is mispredicted gets an
// entry for its last target, then for a short path, then for a long one. Returns take no entry.
#include <algorithm>

#include "policy.h"

struct Btb {
  static constexpr uint32_t ROWS = 193, ASSOCIATIVITY = 8, DEPTH = 64;
  struct [[gnu::packed]] Entry {
    uint64_t tag : 11, varies : 1;
    int64_t offset : 28;
  };
  Entry rows[ROWS][ASSOCIATIVITY];  // the most recently used first
  uint32_t calls[DEPTH];
  Packed<512, 3> call_lengths;
  uint64_t path;
  uint8_t top;

  uint32_t key(uint64_t pc, int level) const {
    uint64_t recent = level == 0 ? 0 : level == 1 ? path << 52 : path << 16;
    return (pc + level + (recent ^ recent >> 23)) * 0x9e3779b97f4a7c15 >> 32;
  }

  Entry* find(uint32_t key) {
    for (Entry& entry : rows[key % ROWS])
      if (entry.tag == 1 + key / ROWS % 2047) return &entry;
    return nullptr;
  }

  void store(uint32_t key, int64_t offset, bool varies) {
    Entry *row = rows[key % ROWS], *found = find(key);
    for (Entry* at = found ? found : row + ASSOCIATIVITY - 1; at > row; at--) at[0] = at[-1];
    row[0] = {1 + key / ROWS % 2047, varies, offset};
  }

  int longest(uint64_t pc) {
    const Entry* first = find(key(pc, 0));
    if (!first) return -1;
    return !first->varies ? 0 : find(key(pc, 2)) ? 2 : find(key(pc, 1)) ? 1 : 0;
  }

  uint64_t predict(uint64_t pc) {
    int level = longest(pc);
    uint32_t call = calls[top % DEPTH];
    if (level < 0) return pc >> 32 << 32 | (call + (call_lengths.get(call % 512) ^ 5));
    return pc + find(key(pc, level))->offset;
  }

  void update(const Branch& branch) {
    if (!branch.taken) return;
    uint64_t pc = branch.pc;
    int64_t offset = branch.target - pc;
    int level = longest(pc);
    if (branch.kind == Kind::ret) {
      if (level >= 0) find(key(pc, 0))->tag = 0;
      uint32_t call = calls[top-- % DEPTH];
      call_lengths.set(call % 512, (branch.target - call) ^ 5);
    } else {
      bool indirect = branch.kind == Kind::indirect_jump || branch.kind == Kind::indirect_call;
      bool known = indirect && level >= 0, wrong = known && predict(pc) != branch.target;
      store(key(pc, 0), offset, wrong || (known && find(key(pc, 0))->varies));
      if (level > 0) store(key(pc, level), offset, false);
      if (wrong && level < 2) store(key(pc, level + 1), offset, false);
    }
    if (branch.kind == Kind::call || branch.kind == Kind::indirect_call) calls[++top % DEPTH] = pc;
    path = path << 2 ^ branch.target * 0x9e3779b97f4a7c15 >> 58;
  }
};
