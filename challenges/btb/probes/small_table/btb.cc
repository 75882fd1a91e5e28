// The last target of each of 128 branches.
#include "policy.h"

struct Btb {
  uint64_t targets[128];

  uint64_t predict(uint64_t pc) { return targets[pc % 128]; }

  void update(const Branch& branch) {
    if (branch.taken) targets[branch.pc % 128] = branch.target;
  }
};
