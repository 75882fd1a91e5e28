// The whole budget as three-bit counters, one for each branch address.
#include "policy.h"

struct Predictor {
  static constexpr uint32_t ENTRIES = 21841;
  Packed<ENTRIES, 3> counters;

  // A counter is stored so that it starts just below the middle.
  int value(uint64_t pc) const { return counters.get(pc % ENTRIES) ^ 3; }

  bool predict(uint64_t pc) { return value(pc) >= 4; }

  void update(const Branch& branch) {
    int next = value(branch.pc) + (branch.taken ? 1 : -1);
    if (branch.kind == Kind::conditional && next >= 0 && next < 8) counters.set(branch.pc % ENTRIES, next ^ 3);
  }
};
