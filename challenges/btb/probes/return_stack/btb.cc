// An untagged table, in which an offset of zero marks a return. It takes every call to be five bytes long.
#include "policy.h"

struct Btb {
  static constexpr uint32_t ENTRIES = 2011, DEPTH = 16;
  int32_t offsets[ENTRIES];
  uint64_t returns[DEPTH];
  uint8_t top;

  uint64_t predict(uint64_t pc) { return offsets[pc % ENTRIES] ? pc + offsets[pc % ENTRIES] : returns[top % DEPTH]; }

  void update(const Branch& branch) {
    if (!branch.taken) return;
    offsets[branch.pc % ENTRIES] = branch.kind == Kind::ret ? 0 : branch.target - branch.pc;
    if (branch.kind == Kind::call || branch.kind == Kind::indirect_call) returns[++top % DEPTH] = branch.pc + 5;
    if (branch.kind == Kind::ret) top--;
  }
};
