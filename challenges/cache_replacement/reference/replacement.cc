// Gives each line a worth, and evicts the line that is worth least, which may be the new one.
//
// A line's worth is a weighted sum of what is known about it:
// - its own level: cold, warm or hot. Three levels take 26 bits a set, which leaves 384 bytes for the rest;
// - the heat of its region of memory: the hits that the region earns for the room that it takes;
// - for a new line, how the lines of the same instruction have fared.
// No one set of weights suits every program. Three compete in sets of their own, and the other sets follow the winner.
#include <algorithm>

#include "policy.h"

// Each weight multiplies a feature that spans 256.
struct Weights {
  int8_t warm, hot, heat, dirty, way, noise;    // the worth of a line in the cache
  int8_t load, store, hit_rate, reuse, luck;    // the worth of a new line, beside its region's heat
  int8_t fill, fill_hit_rate, fill_reuse;       // the level at which a line starts, where 32 is one level
  int8_t raise, raise_reuse;                    // the levels that a hit adds
  int8_t fill_writeback, raise_writeback;       // the same two for a writeback
  int8_t cooling;                               // how soon the lines of a set lose a level
};

constexpr int MODES = 3;
constexpr Weights WEIGHTS[MODES] = {
    // Recency: admits nearly every line, and soon forgets a hit.
    {.warm = 25, .hot = 50, .heat = 24, .dirty = 0, .way = 0, .noise = 2, .load = 75, .store = 75, .hit_rate = 0,
     .reuse = 0, .luck = 0, .fill = 25, .fill_hit_rate = 0, .fill_reuse = 96, .raise = 64, .raise_reuse = 0,
     .fill_writeback = 25, .raise_writeback = 0, .cooling = 40},
    // Frequency: admits few lines, and keeps those that have been hit.
    {.warm = 22, .hot = 35, .heat = 20, .dirty = 5, .way = -4, .noise = 5, .load = -32, .store = -20, .hit_rate = 48,
     .reuse = 127, .luck = 15, .fill = 2, .fill_hit_rate = 32, .fill_reuse = 0, .raise = 32, .raise_reuse = 64,
     .fill_writeback = 0, .raise_writeback = 0, .cooling = 4},
    // Written data: keeps dirty lines, and lets most of what is only read pass by.
    {.warm = 15, .hot = 25, .heat = 32, .dirty = 35, .way = -16, .noise = 2, .load = -22, .store = -25, .hit_rate = 8,
     .reuse = 0, .luck = 20, .fill = 10, .fill_hit_rate = 16, .fill_reuse = 64, .raise = 51, .raise_reuse = 0,
     .fill_writeback = 44, .raise_writeback = 16, .cooling = 12},
};

constexpr int REGIONS = 163;
constexpr int REGION_BITS = 13;
// What an access does to the heat of its region.
constexpr int HEAT_OF_HIT = 48;
constexpr int HEAT_OF_MISS = -52;
constexpr int HEAT_OF_WRITEBACK = 10;
constexpr int RENT = 157;  // what a line in a full set costs its region, at each miss there
// How fast the instructions' records change, in 256ths.
constexpr int HIT_RATE_STEP = 8;
constexpr int REUSE_STEP = 16;
constexpr int MOST_LEAD = 80;
// One set in 31 always uses each mode. Every other one of the first mode's also remembers who used each line last.
constexpr uint32_t GROUPS = 31, SAMPLING = 2 * GROUPS;

enum { COLD, WARM, HOT };

// The levels of a set's lines, which are stored as the digits of a number in base three.
struct Levels {
  uint8_t of[WAYS];

  explicit Levels(uint32_t number) {
    for (uint32_t way = 0; way < WAYS; way++, number /= 3) of[way] = number % 3;
  }

  uint32_t number() const {
    uint32_t number = 0;
    for (uint32_t way = WAYS; way--;) number = 3 * number + of[way];
    return number;
  }
};

struct Replacement {
  uint32_t seed;
  Packed<SETS, 26> levels;
  uint8_t heats[REGIONS];
  // By the signature of an instruction: how often it hits, and how often a line is hit again after it has used it.
  uint8_t hit_rates[32];
  int8_t reuses[32];
  Packed<(SETS / SAMPLING + 1) * WAYS, 5> last_users;
  uint8_t misses_behind[MODES];

  // From 0 to 255. Added before a shift, it rounds up with the right chance.
  int random() {
    seed = seed * 1664525 + 1013904223;
    return seed >> 24;
  }

  static uint32_t signature(const Access& access) {
    return access.type == Type::writeback ? 0 : 1 + ((uint32_t(access.pc) * 0x9e3779b1 >> 16) * 31 >> 16);
  }

  uint8_t& heat(uint64_t address) { return heats[uint32_t(address >> REGION_BITS) % REGIONS]; }

  const Weights& weights(uint32_t set) const {
    if (set % GROUPS < MODES) return WEIGHTS[set % GROUPS];
    return WEIGHTS[std::min_element(misses_behind, misses_behind + MODES) - misses_behind];
  }

  void count_miss(uint32_t mode) {
    misses_behind[mode]++;
    int least = *std::min_element(misses_behind, misses_behind + MODES);
    for (uint8_t& behind : misses_behind) behind = std::min(behind - least, MOST_LEAD);
  }

  // Learns from every access, whether or not its line is kept.
  void observe(const Access& access, bool hit) {
    bool writeback = access.type == Type::writeback;
    uint8_t& region = heat(access.address);
    int push = writeback ? HEAT_OF_WRITEBACK : hit ? HEAT_OF_HIT : HEAT_OF_MISS;
    int room = push > 0 ? 256 - region : region + 16;
    region = std::clamp(region + ((push * room / 16 + random()) >> 8), 0, 255);
    if (writeback) return;
    uint8_t& rate = hit_rates[signature(access)];
    rate += ((255 * hit - rate) * HIT_RATE_STEP + random()) >> 8;
    if (!hit && access.set % GROUPS < MODES) count_miss(access.set % GROUPS);
  }

  // The line in this way has been used again, or else evicted: tell the instruction that used it last.
  void credit_last_user(const Access& access, uint32_t way, bool reused) {
    if (access.set % SAMPLING) return;
    uint32_t slot = access.set / SAMPLING * WAYS + way;
    int8_t& reuse = reuses[last_users.get(slot)];
    reuse += (((reused ? 127 : -128) - reuse) * REUSE_STEP + random()) >> 8;
    last_users.set(slot, signature(access));
  }

  // The fewer cold lines are left, the likelier all lines lose a level.
  void cool(uint32_t set, Levels level, int cooling) {
    int cold = std::count(level.of, level.of + WAYS, COLD);
    if (random() >= 8 * cooling / (1 + cold * cold)) return;
    for (uint8_t& each : level.of) each -= each > COLD;
    levels.set(set, level.number());
  }

  int worth_of_new(const Access& access, const Weights& w) {
    uint32_t user = signature(access);
    return 256 * (access.type == Type::store ? w.store : w.load) + w.heat * heat(access.address) +
           w.hit_rate * hit_rates[user] + w.reuse * reuses[user] + w.luck * random();
  }

  uint32_t victim(const Access& access, const Line (&lines)[WAYS]) {
    const Weights& w = weights(access.set);
    Levels level(levels.get(access.set));
    int least = INT32_MAX, chosen = 0;
    for (int way = 0; way < int(WAYS); way++) {
      uint8_t& region = heat(lines[way].address);
      int own = (level.of[way] == WARM) * w.warm + (level.of[way] == HOT) * w.hot + (lines[way].dirty ? w.dirty : 0);
      int worth = 256 * own + w.heat * region + w.way * 16 * way + w.noise * random();
      if (worth < least) least = worth, chosen = way;
      if (int(seed >> 8 & 0xffff) < RENT * region) region--;
    }
    cool(access.set, level, w.cooling);
    if (access.type == Type::writeback || worth_of_new(access, w) >= least) return chosen;
    observe(access, false);
    return BYPASS;
  }

  // Sets a line's level to a weighted sum, to which its present level is added if `relative`.
  void set_level(uint32_t set, uint32_t way, int sum, bool relative) {
    Levels level(levels.get(set));
    int steps = (sum + 32 * random()) >> 13;
    level.of[way] = std::clamp<int>(relative * level.of[way] + steps, COLD, HOT);
    levels.set(set, level.number());
  }

  void fill(const Access& access, uint32_t way) {
    const Weights& w = weights(access.set);
    observe(access, false);
    credit_last_user(access, way, false);
    uint32_t user = signature(access);
    int sum = 256 * w.fill + w.fill_hit_rate * hit_rates[user];
    if (access.type == Type::writeback) sum = 256 * w.fill_writeback;
    set_level(access.set, way, sum + w.fill_reuse * reuses[user], false);
  }

  void hit(const Access& access, uint32_t way) {
    const Weights& w = weights(access.set);
    observe(access, true);
    if (access.type == Type::writeback) return set_level(access.set, way, 256 * w.raise_writeback, true);
    credit_last_user(access, way, true);
    set_level(access.set, way, 256 * w.raise + w.raise_reuse * reuses[signature(access)], true);
  }
};
