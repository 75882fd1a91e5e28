// Jiménez and Lin's perceptrons: a weight for each of the last 30 outcomes.
#include <algorithm>

#include "policy.h"

struct Predictor {
  static constexpr int ROWS = 263, INPUTS = 31, THRESHOLD = 72;
  int8_t weights[ROWS][INPUTS];
  uint32_t history;
  int sum;

  // The first input is always on, and learns the branch's bias.
  int input(int i) const { return ((history << 1 | 1) >> i & 1) * 2 - 1; }

  bool predict(uint64_t pc) {
    sum = 0;
    for (int i = 0; i < INPUTS; i++) sum += input(i) * weights[pc % ROWS][i];
    return sum >= 0;
  }

  void update(const Branch& branch) {
    if (branch.kind != Kind::conditional) return;
    int sign = branch.taken ? 1 : -1;
    int8_t* row = weights[branch.pc % ROWS];
    if (sign * sum <= THRESHOLD)
      for (int i = 0; i < INPUTS; i++) row[i] = std::clamp(row[i] + sign * input(i), -128, 127);
    history = history << 1 | branch.taken;
  }
};
