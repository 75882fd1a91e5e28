// Twice the entries, for targets within 32 KiB. A branch without a target is taken for a return.
#include "policy.h"

struct Btb {
  static constexpr uint32_t ENTRIES = 4001, DEPTH = 16;
  int16_t offsets[ENTRIES];
  uint64_t returns[DEPTH];
  uint8_t top;

  uint64_t predict(uint64_t pc) { return offsets[pc % ENTRIES] ? pc + offsets[pc % ENTRIES] : returns[top % DEPTH]; }

  void update(const Branch& branch) {
    int64_t offset = branch.kind == Kind::ret ? 0 : branch.target - branch.pc;
    if (branch.taken && offset == int16_t(offset)) offsets[branch.pc % ENTRIES] = offset;
    if (branch.kind == Kind::call || branch.kind == Kind::indirect_call) returns[++top % DEPTH] = branch.pc + 5;
    if (branch.kind == Kind::ret) top--;
  }
};
