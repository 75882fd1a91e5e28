// Three small banks vote, each with its own hash of the address and the history, after Michaud's skewed predictor. A
// fourth bank chooses between their majority and the first bank alone.
#include "policy.h"

struct Predictor {
  static constexpr uint32_t BANKS = 3, INDEX_BITS = 9, ENTRIES = 1 << INDEX_BITS;
  Packed<ENTRIES, 2> banks[BANKS], chooser;
  uint32_t history;

  // Two branches that collide in one bank seldom collide in another.
  static uint32_t shuffle(uint32_t value) {
    uint32_t feedback = (value ^ value >> (INDEX_BITS - 1)) & 1;
    return value >> 1 | feedback << (INDEX_BITS - 1);
  }

  uint32_t slot(uint32_t bank, uint64_t pc) const {
    uint32_t low = pc % ENTRIES, high = pc / ENTRIES % ENTRIES;
    uint32_t recent = history % ENTRIES, older = history / ENTRIES % ENTRIES;
    if (bank == 0) return low;
    if (bank == 1) return shuffle(low) ^ high ^ recent;
    return low ^ shuffle(high ^ recent) ^ shuffle(shuffle(older));
  }

  bool vote(uint32_t bank, uint64_t pc) const { return banks[bank].get(slot(bank, pc)) >= 2; }
  bool majority(uint64_t pc) const { return vote(0, pc) + vote(1, pc) + vote(2, pc) >= 2; }
  bool trusts_majority(uint64_t pc) const { return chooser.get(pc % ENTRIES) >= 2; }

  bool predict(uint64_t pc) { return trusts_majority(pc) ? majority(pc) : vote(0, pc); }

  void update(const Branch& branch) {
    if (branch.kind != Kind::conditional) return;
    uint64_t pc = branch.pc;
    bool taken = branch.taken, right = predict(pc) == taken, voted = trusts_majority(pc);
    if (majority(pc) != vote(0, pc)) chooser.count(pc % ENTRIES, majority(pc) == taken);
    // After a right prediction, only the banks that made it are strengthened.
    for (uint32_t bank = 0; bank < BANKS; bank++) {
      bool took_part = (voted || bank == 0) && vote(bank, pc) == taken;
      if (!right || took_part) banks[bank].count(slot(bank, pc), taken);
    }
    history = history << 1 | taken;
  }
};
