// Predicts that a branch is taken if it has ever jumped backwards, as those of loops do.
#include "policy.h"

struct Predictor {
  static constexpr uint32_t ENTRIES = 65536;
  Packed<ENTRIES, 1> loops;

  bool predict(uint64_t pc) { return loops.get(pc % ENTRIES); }

  void update(const Branch& branch) {
    if (branch.kind == Kind::conditional && branch.taken) loops.set(branch.pc % ENTRIES, branch.target < branch.pc);
  }
};
