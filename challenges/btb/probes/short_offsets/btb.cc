// Many entries, each of which reaches only 128 bytes either way.
#include "policy.h"

struct Btb {
  static constexpr uint32_t ENTRIES = 8191;
  int8_t offsets[ENTRIES];

  uint64_t predict(uint64_t pc) { return pc + offsets[pc % ENTRIES]; }

  void update(const Branch& branch) {
    int64_t offset = branch.target - branch.pc;
    if (branch.taken && offset == int8_t(offset)) offsets[branch.pc % ENTRIES] = offset;
  }
};
