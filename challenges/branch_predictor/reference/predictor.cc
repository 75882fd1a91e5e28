// TAGE, after Seznec and Michaud, with two changes for a small budget.
//
// - All lengths of history share one pool of entries, so each program divides the pool as it needs.
// - The longest match does not decide alone. Its vote and the next one's are weighed by a small logistic model, whose
//   confidence also limits how many entries are spent on branches that nothing predicts.
#include <algorithm>

#include "policy.h"

constexpr int LENGTHS = 14;
constexpr int SHORTEST = 5;  // bits of the path
constexpr int GROWTH = 135;  // percent, from one length to the next
constexpr int TAG_BITS = 10;
constexpr int BASE = 8192;
constexpr int ENTRIES = (8192 - 296 - BASE * 3 / 16) * 8 / (TAG_BITS + 4);
constexpr int PATH_WORDS = 4;
constexpr int LEARNING_RATE = 20;
constexpr int NEW_ENTRIES = 2;  // for each misprediction, at most
constexpr int UNSURE = 200;     // log-odds, in 256ths of a bit
// The chance of new entries, in 256ths, if the model overruled the wrong match, or was unsure of it.
constexpr int WHEN_OVERRULED = 12;
constexpr int WHEN_UNSURE = 200;
constexpr int RELIEF = 3;  // how many halves of a refusal a new entry makes up for
constexpr int MOST_PRESSURE = 1024;

uint64_t hash(uint64_t key) {
  key *= 0x9e3779b97f4a7c15;
  return (key ^ key >> 32) * 0xd6e8feb86659fd93;
}

uint32_t below(uint32_t limit, uint64_t hashed) { return (hashed >> 32) * limit >> 32; }

// A tag, a bit that protects a useful entry, and a three-bit counter.
struct Entry {
  uint32_t bits;

  uint32_t tag() const { return bits >> 4; }
  bool useful() const { return bits & 8; }
  bool taken() const { return bits & 4; }
  int strength() const { return (taken() ? bits : ~bits) & 3; }
  Entry with_useful(bool useful) const { return {(bits & ~8) | useful << 3}; }
  Entry toward(bool outcome) const { return {outcome == taken() && strength() == 3 ? bits : bits + 2 * outcome - 1}; }
};

// What the base table or an entry says.
struct Vote {
  bool taken;
  int strength;
};

struct Predictor {
  uint64_t path[PATH_WORDS];
  uint32_t seed;
  int16_t pressure;  // rises when a new entry finds no room
  // The weights of the logistic model.
  int16_t by_length[4][4][2], by_agreement[4][4][2][2];
  // What predict found, for update. `first` and `second` are the longest lengths that matched, or -1.
  uint16_t slots[LENGTHS], tags[LENGTHS];
  int16_t confidence;
  int8_t first, second;
  Packed<ENTRIES, TAG_BITS + 4> pool;
  // Two-bit counters, of which each pair shares the lower bit.
  Packed<BASE, 1> directions;
  Packed<BASE / 2, 1> hystereses;

  // From 0 to 255.
  int random() {
    seed = seed * 1664525 + 1013904223;
    return seed >> 24;
  }

  [[gnu::noinline]] Entry entry(uint32_t slot) const { return {uint32_t(pool.get(slot))}; }
  [[gnu::noinline]] void store(uint32_t slot, Entry entry) { pool.set(slot, entry.bits); }
  int base_counter(uint32_t slot) const { return 2 * directions.get(slot) + hystereses.get(slot / 2); }

  [[gnu::noinline]] Vote vote(int length, uint64_t pc) const {
    if (length >= 0) {
      Entry found = entry(slots[length]);
      return {found.taken(), found.strength()};
    }
    int counter = base_counter(below(BASE, hash(pc)));
    return {counter >= 2, counter % 3 ? 0 : 2};
  }

  void train(int length, uint64_t pc, bool taken) {
    if (length >= 0) return store(slots[length], entry(slots[length]).toward(taken));
    uint32_t slot = below(BASE, hash(pc));
    int counter = std::clamp(base_counter(slot) + (taken ? 1 : -1), 0, 3);
    directions.set(slot, counter / 2);
    hystereses.set(slot / 2, counter % 2);
  }

  void look_up(uint64_t pc) {
    first = second = -1;
    uint64_t whole_words = hash(pc);
    int word = 0, bits_in_256ths = 256 * SHORTEST;
#pragma nounroll
    for (int length = 0; length < LENGTHS; length++) {
      int bits = std::min(bits_in_256ths / 256, 64 * PATH_WORDS - 1);
      bits_in_256ths = bits_in_256ths * GROWTH / 100;
      for (; word < bits / 64; word++) whole_words = hash(whole_words ^ path[word]) + 1;
      uint64_t rest = path[word] & ((uint64_t{1} << bits % 64) - 1);
      uint64_t key = hash((whole_words + length * 0x632be59bd9b4e019) ^ rest);
      slots[length] = below(ENTRIES, key);
      tags[length] = key >> 18 & ((1 << TAG_BITS) - 1);
      if (pool.get(slots[length]) >> 4 != tags[length]) continue;
      second = first;
      first = length;
    }
  }

  int16_t& length_weight(Vote own) {
    return by_length[first * 4 / LENGTHS][own.strength][entry(slots[first]).useful()];
  }

  int16_t& agreement_weight(Vote own, Vote other) {
    return by_agreement[own.strength][other.strength][own.taken == other.taken][second >= 0];
  }

  bool predict(uint64_t pc) {
    look_up(pc);
    Vote own = vote(first, pc);
    confidence = own.strength ? 4 * UNSURE : 0;
    if (first >= 0) confidence = 128 + (length_weight(own) + agreement_weight(own, vote(second, pc))) / 16;
    return own.taken == (confidence >= 0);
  }

  // A step of gradient descent on the chance that the longest match is right.
  void adjust_weights(Vote own, Vote other, bool right) {
    int size = std::min(__builtin_abs(confidence), 4000);
    int odds = (2048 - size % 256 * 4) >> size / 256;  // 2048 times 2 to the power of -size / 256, roughly
    int doubt = 4096 * odds / (2048 + odds);
    int error = right == (confidence >= 0) ? doubt : 4096 - doubt;
    int step = (error * LEARNING_RATE + 4 * random()) / 1024 * (right ? 1 : -1);
    for (int16_t* weight : {&length_weight(own), &agreement_weight(own, other)})
      *weight = std::clamp(*weight + step, -32000, 32000);
  }

  // Takes entries at some of the longer lengths.
  void allocate(bool taken) {
    int made = 0, refused = 0;
    for (int length = first + 1 + (random() < 64); length < LENGTHS && made < NEW_ENTRIES; length++) {
      uint32_t slot = slots[length];
      Entry old = entry(slot);
      if (old.useful()) {
        refused++;
      } else if (old.strength() == 3) {
        store(slot, old.toward(!old.taken()));
      } else {
        store(slot, {uint32_t(tags[length] << 4 | (taken ? 4 : 3))});
        made++;
        length++;  // the next length is too like this one
      }
    }
    pressure = std::max(0, pressure + refused - made * RELIEF / 2);
    if (pressure < MOST_PRESSURE) return;
    pressure = 0;
    for (uint32_t slot = 0; slot < ENTRIES; slot++) store(slot, entry(slot).with_useful(false));
  }

  void learn(uint64_t pc, bool taken) {
    Vote own = vote(first, pc);
    bool right = own.taken == taken;
    if (first >= 0) {
      Vote other = vote(second, pc);
      adjust_weights(own, other, right);
      if (!right && !own.strength) train(second, pc, taken);
      Entry trained = entry(slots[first]).toward(taken);
      bool needed = right && other.taken != taken, redundant = right && other.strength == 3;
      store(slots[first], trained.with_useful(needed || (trained.useful() && trained.strength() && !redundant)));
    } else {
      train(first, pc, taken);
    }
    if (right) return;
    int chance = confidence < 0 ? WHEN_OVERRULED : confidence < UNSURE ? WHEN_UNSURE : 256;
    if (random() < chance) allocate(taken);
  }

  void extend_path(int shift, uint64_t bits) {
    for (int word = PATH_WORDS - 1; word > 0; word--) path[word] = path[word] << shift | path[word - 1] >> (64 - shift);
    path[0] = path[0] << shift ^ bits;
  }

  void update(const Branch& branch) {
    if (branch.kind == Kind::conditional) learn(branch.pc, branch.taken);
    // A branch gets as much of the path as it tells: an indirect target most, and a plain jump least.
    bool indirect = branch.kind == Kind::indirect_jump || branch.kind == Kind::indirect_call;
    int shift = indirect ? 4 : branch.taken && branch.kind != Kind::jump ? 2 : 1;
    extend_path(shift, branch.taken ? hash(31 * branch.pc + branch.target) >> (indirect ? 54 : 56) : 0);
  }
};
