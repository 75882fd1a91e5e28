// McFarling's gshare: one table, found by the address and the last 14 outcomes.
#include "policy.h"

struct Predictor {
  static constexpr uint32_t ENTRIES = 16384;
  Packed<ENTRIES, 2> counters;
  uint16_t history;

  bool predict(uint64_t pc) { return counters.get((pc ^ history) % ENTRIES) >= 2; }

  void update(const Branch& branch) {
    if (branch.kind != Kind::conditional) return;
    counters.count((branch.pc ^ history) % ENTRIES, branch.taken);
    history = history << 1 | branch.taken;
  }
};
