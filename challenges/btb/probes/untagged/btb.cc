// The last offset of each branch, without tags and without a return stack.
#include "policy.h"

struct Btb {
  static constexpr uint32_t ENTRIES = 2039;
  int32_t offsets[ENTRIES];

  uint64_t predict(uint64_t pc) { return pc + offsets[pc % ENTRIES]; }

  void update(const Branch& branch) {
    if (branch.taken) offsets[branch.pc % ENTRIES] = branch.target - branch.pc;
  }
};
