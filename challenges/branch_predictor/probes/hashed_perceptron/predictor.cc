// Adds up weights that are found by paths of growing length, after Seznec's GEHL.
#include <algorithm>

#include "policy.h"

struct Predictor {
  static constexpr int TABLES = 6, ENTRIES = 2170, THRESHOLD = 7;
  Packed<TABLES * ENTRIES, 5> weights;
  uint64_t path;
  uint16_t slots[TABLES];
  int sum;

  int weight(int table) const { return int(weights.get(slots[table]) ^ 16) - 16; }

  bool predict(uint64_t pc) {
    sum = 0;
    for (int table = 0; table < TABLES; table++) {
      uint64_t recent = table ? path << (64 - (2 << table)) : 0;
      uint64_t hash = (pc ^ recent ^ recent >> 29) * 0x9e3779b97f4a7c15;
      slots[table] = table * ENTRIES + ((hash >> 32) * ENTRIES >> 32);
      sum += weight(table);
    }
    return sum > 0;
  }

  void update(const Branch& branch) {
    int sign = branch.taken ? 1 : -1;
    if (branch.kind == Kind::conditional && sign * sum <= THRESHOLD)
      for (int table = 0; table < TABLES; table++) weights.set(slots[table], std::clamp(weight(table) + sign, -16, 15));
    if (branch.taken) path = path << 2 ^ branch.target * 0x9e3779b97f4a7c15 >> 60;
  }
};
