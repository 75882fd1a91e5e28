// Whole addresses in two exclusive levels, and a return stack. The first level is fully associative with LRU, and
// hands its victims to the second, which is direct-mapped. A target changes only after it has been wrong twice.
#include <algorithm>

#include "policy.h"

struct Btb {
  static constexpr uint32_t FIRST = 4, SECOND = 307, DEPTH = 8;
  struct Entry {
    uint64_t pc, target;
    Kind kind;
    bool doubted;
  };
  Entry first[FIRST];  // the most recently used first
  Entry second[SECOND];
  uint64_t returns[DEPTH];
  uint32_t depth;

  Entry* find(uint64_t pc) {
    for (Entry& entry : first)
      if (entry.pc == pc) return &entry;
    return second[pc % SECOND].pc == pc ? &second[pc % SECOND] : nullptr;
  }

  uint64_t predict(uint64_t pc) {
    const Entry* entry = find(pc);
    if (!entry) return 0;
    return entry->kind == Kind::ret && depth ? returns[depth - 1] : entry->target;
  }

  // Moves the branch's entry to the front of the first level, or makes one there.
  Entry& promote(const Branch& branch) {
    Entry* found = find(branch.pc);
    Entry entry = found ? *found : Entry{branch.pc, branch.target, branch.kind, false};
    if (!found || found == &second[branch.pc % SECOND]) {
      if (found) *found = {};
      found = first + FIRST - 1;
      second[found->pc % SECOND] = *found;
    }
    for (; found > first; found--) found[0] = found[-1];
    return first[0] = entry;
  }

  // A full stack loses its oldest address.
  void push(uint64_t address) {
    if (depth == DEPTH) std::copy(returns + 1, returns + depth--, returns);
    returns[depth++] = address;
  }

  void update(const Branch& branch) {
    if (!branch.taken) return;
    Entry& entry = promote(branch);
    bool wrong = entry.target != branch.target;
    if (wrong && entry.doubted) entry.target = branch.target;
    entry.doubted = wrong && !entry.doubted;
    if (branch.kind == Kind::call) push(branch.pc + 5);
    if (branch.kind == Kind::indirect_call) push(branch.pc + 2);
    if (branch.kind == Kind::ret && depth) depth--;
  }
};
