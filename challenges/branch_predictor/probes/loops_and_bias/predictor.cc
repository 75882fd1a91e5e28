// A loop predictor, which learns how many times in a row a branch goes one way, in front of 256 two-bit counters.
#include "policy.h"

struct Predictor {
  static constexpr uint32_t ROWS = 61, ASSOCIATIVITY = 4, COUNTERS = 256, SURE = 3, OLDEST = 7;
  struct Loop {
    uint16_t tag;
    uint16_t trips;      // how often the branch went its usual way last time, before it left
    uint16_t done;       // and so far this time
    uint8_t usual : 1;   // the direction that continues the loop
    uint8_t repeats : 2; // how often `trips` has been the same
    uint8_t age : 3;     // the entry may be replaced at zero
  };
  Loop rows[ROWS][ASSOCIATIVITY];
  Packed<COUNTERS, 2> counters;

  static uint16_t tag(uint64_t pc) { return 1 + pc / ROWS % 65535; }

  Loop* find(uint64_t pc) {
    for (Loop& loop : rows[pc % ROWS])
      if (loop.tag == tag(pc)) return &loop;
    return nullptr;
  }

  bool bias(uint64_t pc) const { return counters.get(pc % COUNTERS) >= 2; }
  static bool says(const Loop& loop) { return loop.done == loop.trips ? !loop.usual : loop.usual; }

  bool predict(uint64_t pc) {
    const Loop* loop = find(pc);
    return loop && loop->repeats == SURE ? says(*loop) : bias(pc);
  }

  // A misprediction may be the exit of a loop.
  void allocate(uint64_t pc, bool taken) {
    for (Loop& loop : rows[pc % ROWS]) {
      if (loop.age) continue;
      loop = {tag(pc), 0, 0, !taken, 0, OLDEST};
      return;
    }
    for (Loop& loop : rows[pc % ROWS]) loop.age--;
  }

  void train(Loop& loop, bool taken, bool bias_was_wrong) {
    if (loop.repeats == SURE && says(loop) != taken) {
      loop = {};
      return;
    }
    if (loop.repeats == SURE && bias_was_wrong) loop.age = OLDEST;
    if (taken == loop.usual) {
      loop.done++;
      return;
    }
    if (loop.done != loop.trips)
      loop.repeats = 0;
    else if (loop.repeats < SURE)
      loop.repeats++;
    loop.trips = loop.done;
    loop.done = 0;
  }

  void update(const Branch& branch) {
    if (branch.kind != Kind::conditional) return;
    bool wrong = bias(branch.pc) != bool(branch.taken);
    if (Loop* loop = find(branch.pc))
      train(*loop, branch.taken, wrong);
    else if (wrong)
      allocate(branch.pc, branch.taken);
    counters.count(branch.pc % COUNTERS, branch.taken);
  }
};
