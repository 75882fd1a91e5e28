// One bit for each branch address: what the branch did last time.
#include "policy.h"

struct Predictor {
  static constexpr uint32_t ENTRIES = 65536;
  Packed<ENTRIES, 1> taken;

  bool predict(uint64_t pc) { return taken.get(pc % ENTRIES); }

  void update(const Branch& branch) {
    if (branch.kind == Kind::conditional) taken.set(branch.pc % ENTRIES, branch.taken);
  }
};
