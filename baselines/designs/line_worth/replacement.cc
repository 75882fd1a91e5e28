// Gives each line a worth, and evicts the line that is worth least, which may be the new one.
//
// A line's worth is a weighted sum of its level, which a hit raises and time lowers, and of the heat of its page, which
// follows the page's hit rate. A new line has no level yet, and is judged by how often its instruction hits. Most new
// lines are not admitted, so part of a working set that does not fit stays in the cache.
#include <algorithm>

#include "policy.h"

// Each weight multiplies a feature that spans 256. These give the worth of a line in the cache,
constexpr int OF_WARM = 86, OF_HOT = 135, OF_HEAT = 55, OF_DIRTY = -37, OF_WAY = 7;
// these the worth of a new line,
constexpr int NEW_LOAD = -39, NEW_STORE = -58, NEW_CODE = -13, NEW_HEAT = 6, NEW_RATE = 24, LUCK = 29;
// and these the level at which it starts, where 32 is one level.
constexpr int FILL_DATA = -28, FILL_CODE = 27, FILL_RATE = 7, FILL_WRITEBACK = 22;
constexpr int COOLING = 40;  // the chance in 256 that a miss lowers a set's levels, if none of its lines is cold
// How fast the records follow an access, in 256ths.
constexpr int HEAT_STEP_UP = 25, HEAT_STEP_DOWN = 8, RATE_STEP = 11;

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
  static constexpr uint32_t SIGNATURES = 13, PAGES = 62;
  uint32_t seed;
  uint8_t hit_rates[SIGNATURES];  // by instruction; the first is for fetches of code
  Packed<PAGES, 4> heats;
  Packed<SETS, 26> levels;

  // From 0 to 255. Added before a shift, it rounds up with the right chance.
  int random() {
    seed = seed * 1664525 + 1013904223;
    return seed >> 24;
  }

  // A fetch of code lies where its own `pc` does within a page.
  static bool is_code(const Access& access) {
    return access.pc && (access.pc ^ access.address) % PAGE_BYTES < LINE_BYTES;
  }

  uint8_t& hit_rate(const Access& access) {
    return hit_rates[is_code(access) ? 0 : 1 + ((uint32_t(access.pc) * 0x9e3779b1 >> 16) * (SIGNATURES - 1) >> 16)];
  }

  static uint32_t page(uint64_t address) { return uint32_t(address / PAGE_BYTES) % PAGES; }
  [[gnu::noinline]] int heat(uint64_t address) const { return 16 * heats.get(page(address)); }
  int toward(int goal, int value, int step) { return value + (((goal - value) * step + random()) >> 8); }

  // Learns from every access, whether or not its line is kept.
  [[gnu::noinline]] void observe(const Access& access, bool hit) {
    if (access.type == Type::writeback) return;
    uint32_t slot = page(access.address);
    heats.set(slot, toward(15 * hit, heats.get(slot), hit ? HEAT_STEP_UP : HEAT_STEP_DOWN));
    hit_rate(access) = toward(255 * hit, hit_rate(access), RATE_STEP);
  }

  int worth_of_new(const Access& access) {
    int kind = is_code(access) ? NEW_CODE : access.type == Type::store ? NEW_STORE : NEW_LOAD;
    return 256 * kind + NEW_HEAT * heat(access.address) + NEW_RATE * hit_rate(access) + LUCK * random();
  }

  // The fewer cold lines are left, the likelier all lines lose a level.
  void cool(uint32_t set, Levels level) {
    int cold = std::count(level.of, level.of + WAYS, COLD);
    if (random() >= COOLING / (1 + cold * cold)) return;
    for (uint8_t& each : level.of) each -= each > COLD;
    levels.set(set, level.number());
  }

  [[gnu::noinline]] void set_level(uint32_t set, uint32_t way, int wanted) {
    Levels level(levels.get(set));
    level.of[way] = std::clamp<int>(wanted, COLD, HOT);
    levels.set(set, level.number());
  }

  uint32_t victim(const Access& access, const Line (&lines)[WAYS]) {
    Levels level(levels.get(access.set));
    int least = INT32_MAX, chosen = 0;
    for (int way = 0; way < int(WAYS); way++) {
      int own = (level.of[way] == WARM) * OF_WARM + (level.of[way] == HOT) * OF_HOT + (lines[way].dirty ? OF_DIRTY : 0);
      int worth = 256 * own + OF_HEAT * heat(lines[way].address) + OF_WAY * 16 * way;
      if (worth < least) least = worth, chosen = way;
    }
    cool(access.set, level);
    if (access.type == Type::writeback || worth_of_new(access) >= least) return chosen;
    observe(access, false);
    return BYPASS;
  }

  void fill(const Access& access, uint32_t way) {
    observe(access, false);
    int sum = 256 * (is_code(access) ? FILL_CODE : FILL_DATA) + FILL_RATE * hit_rate(access);
    if (access.type == Type::writeback) sum = 256 * FILL_WRITEBACK;
    set_level(access.set, way, (sum + 32 * random()) >> 13);
  }

  void hit(const Access& access, uint32_t way) {
    observe(access, true);
    if (access.type != Type::writeback) set_level(access.set, way, HOT);
  }
};
