// A bimodal table, and a tagged cache of the paths on which it is wrong, after Eden and Mudge's YAGS.
#include "policy.h"

struct Predictor {
  static constexpr uint32_t BIASES = 8160, ENTRIES = 4096;
  Packed<BIASES, 2> bias;
  Packed<ENTRIES, 10> tags;
  Packed<ENTRIES, 2> counters;
  uint16_t path;

  uint32_t key(uint64_t pc) const { return (pc << 16 | path) * 0x9e3779b97f4a7c15 >> 42; }
  bool holds(uint32_t key) const { return tags.get(key % ENTRIES) == key / ENTRIES; }

  bool predict(uint64_t pc) { return (holds(key(pc)) ? counters.get(key(pc) % ENTRIES) : bias.get(pc % BIASES)) >= 2; }

  void update(const Branch& branch) {
    if (branch.kind == Kind::conditional) {
      uint32_t found = key(branch.pc), slot = found % ENTRIES;
      if (holds(found)) {
        counters.count(slot, branch.taken);
      } else {
        if (predict(branch.pc) != bool(branch.taken)) {
          tags.set(slot, found / ENTRIES);
          counters.set(slot, 1 + branch.taken);
        }
        bias.count(branch.pc % BIASES, branch.taken);
      }
    }
    if (branch.taken) path = path << 2 ^ branch.target * 0x9e3779b97f4a7c15 >> 60;
  }
};
