// Counters that are found by the last 12 outcomes alone, whatever the branch.
#include "policy.h"

struct Predictor {
  Packed<4096, 2> counters;
  uint16_t history;

  bool predict(uint64_t) { return counters.get(history % 4096) >= 2; }

  void update(const Branch& branch) {
    if (branch.kind != Kind::conditional) return;
    counters.count(history % 4096, branch.taken);
    history = history << 1 | branch.taken;
  }
};
