// Every branch is found by its address and the target before it, which tells some returns and indirect targets apart.
#include "policy.h"

struct Btb {
  static constexpr uint32_t ENTRIES = 509;
  int32_t offsets[ENTRIES];
  uint32_t last;

  uint32_t slot(uint64_t pc) const { return (pc + 31 * last) % ENTRIES; }

  uint64_t predict(uint64_t pc) { return pc + offsets[slot(pc)]; }

  void update(const Branch& branch) {
    if (!branch.taken) return;
    offsets[slot(branch.pc)] = branch.target - branch.pc;
    last = branch.target;
  }
};
