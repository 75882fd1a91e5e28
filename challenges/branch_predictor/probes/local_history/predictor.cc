// Each branch's own last six outcomes choose among its counters.
#include "policy.h"

struct Predictor {
  static constexpr uint32_t BRANCHES = 4093, COUNTERS = 20011;
  Packed<BRANCHES, 6> histories;
  Packed<COUNTERS, 2> counters;

  uint32_t slot(uint64_t pc) const { return (pc * 64 + histories.get(pc % BRANCHES)) % COUNTERS; }

  bool predict(uint64_t pc) { return counters.get(slot(pc)) >= 2; }

  void update(const Branch& branch) {
    if (branch.kind != Kind::conditional) return;
    counters.count(slot(branch.pc), branch.taken);
    histories.set(branch.pc % BRANCHES, histories.get(branch.pc % BRANCHES) << 1 | branch.taken);
  }
};
