// One pool of entries of different lengths serves every branch.
//
// - A row is a string of bits that holds as many entries as fit, the most recently used first.
// - An entry is a partial tag and a target, in the shortest of ten formats.
// - Returns take no entry: a branch that has none is predicted from the return stack.
// - An indirect branch that changes its target gets further entries, which are found by histories of growing length,
//   as in Seznec's ITTAGE.
// - A new entry starts near the end of its row. When the pool thrashes, some are not admitted at all.
#include <algorithm>

#include "policy.h"

constexpr int TAG_BITS = 11;
constexpr int ROWS = 123;
constexpr int ROW_WORDS = 8;
constexpr int ROW_BITS = 64 * ROW_WORDS;
constexpr int DEPTH = 44;
constexpr int CALL_LENGTHS = 248;
constexpr int HISTORIES = 4;
// The bit of its row at which an entry is put.
constexpr int NEW_AT = 360;
constexpr int HISTORY_AT = 450;
constexpr int CHANGED_AT = 420;
constexpr int FRONT = 48;  // an entry before this bit is not moved when it is used
// Chances, in 256ths.
constexpr int ADMIT_WHEN_THRASHING = 160;
constexpr int ADMIT_HISTORY_WHEN_THRASHING = 60;
constexpr int CHANGE_TARGET = 160;
constexpr int MOST_LEAD = 64;

uint64_t hash(uint64_t key) {
  key *= 0x9e3779b97f4a7c15;
  return (key ^ key >> 32) * 0xbf58476d1ce4e5b9;
}

uint64_t low(uint64_t value, int bits) { return value & ((uint64_t{1} << bits) - 1); }
int64_t with_sign(uint64_t value, int bits) { return int64_t(value << (64 - bits)) >> (64 - bits); }

// From its lowest bit, a target's code is its format and its value. A format takes three bits, of which 7 escapes to
// two more. The last escape is no format: it marks a branch whose target varies, and a bit of confidence follows it.
constexpr uint64_t VARIES = 31, CONFIDENT = 32;
// Formats 0 and 1 count bytes forwards, 5 and 6 count 16 bytes, to which functions are aligned, and 9 is an address.
// The others count bytes either way.
constexpr int ADDRESS = 9;
constexpr uint8_t VALUE_BITS[] = {6, 7, 9, 11, 14, 16, 20, 18, 22, 27};

bool varies(uint64_t code) { return low(code, 5) == VARIES; }
int format_of(uint64_t code) { return code % 8 < 7 ? code % 8 : 7 + code / 8 % 4; }
int format_bits(int format) { return format < 7 ? 3 : 5; }
uint64_t make_code(int format, uint64_t value) {
  return low(value, VALUE_BITS[format]) << format_bits(format) | (format < 7 ? format : 7 + 8 * (format - 7));
}

int code_bits(uint64_t code) {
  int mark = varies(code) ? 6 : 0, format = format_of(code >> mark);
  return mark + format_bits(format) + VALUE_BITS[format];
}

// A tag of zero ends a row.
struct Row {
  uint64_t words[ROW_WORDS];

  uint64_t read(int at) const {
    uint32_t word = uint32_t(at) / 64, bit = at & 63;
    if (word >= ROW_WORDS) return 0;
    uint64_t next = word + 1 < ROW_WORDS ? words[word + 1] : 0;
    return words[word] >> bit | next << 1 << (63 - bit);
  }

  // Drops an entry that does not fit.
  void append(uint32_t& end, uint64_t entry, uint32_t bits) {
    if (end + bits > ROW_BITS) return;
    words[end / 64] |= entry << end % 64;
    if (end % 64 + bits > 64) words[end / 64 + 1] |= entry >> (64 - end % 64);
    end += bits;
  }

  bool has_room() const { return words[ROW_WORDS - 1] >> 16 == 0; }
};

// Where a key belongs, and its entry if it has one.
struct Place {
  uint32_t row, tag;
  int at;
  uint64_t code;

  bool found() const { return at >= 0; }
};

struct Btb {
  Row rows[ROWS];
  uint64_t path, indirect_targets;
  // An address is stored as the number of one of these regions, and 24 bits within it.
  uint32_t regions[8];
  uint32_t seed;
  int8_t lead;  // above zero if the rows that admit less miss less
  uint8_t top, next_region;
  Packed<DEPTH, 28> calls;  // an address, below a bit that marks an indirect call
  Packed<CALL_LENGTHS, 3> indirect_call_lengths;

  bool chance(uint32_t in_256) {
    seed = seed * 1664525 + 1013904223;
    return seed >> 24 < in_256;
  }

  [[gnu::noinline]] uint32_t compress(uint64_t address) {
    uint32_t region = std::find(regions, regions + 8, uint32_t(address >> 24)) - regions;
    if (region == 8) region = next_region++ % 8;
    regions[region] = address >> 24;
    return region << 24 | low(address, 24);
  }

  uint64_t expand(uint32_t compressed) const {
    return uint64_t{regions[compressed >> 24 & 7]} << 24 | low(compressed, 24);
  }

  static uint64_t forward_origin(uint64_t pc, int format) { return pc + 2 + (format << VALUE_BITS[0]); }

  [[gnu::noinline]] uint64_t decode(uint64_t pc, uint64_t code) const {
    if (varies(code)) code >>= 6;
    int format = format_of(code), bits = VALUE_BITS[format];
    uint64_t value = low(code >> format_bits(format), bits);
    if (format < 2) return forward_origin(pc, format) + value;
    if (format == 5 || format == 6) return 16 * (pc / 16 + with_sign(value, bits));
    return format == ADDRESS ? expand(value) : pc + with_sign(value, bits);
  }

  [[gnu::noinline]] uint64_t encode(const Branch& branch) {
#pragma nounroll
    for (int format = 0; format < ADDRESS; format++) {
      uint64_t value = branch.target - (format < 2 ? forward_origin(branch.pc, format) : branch.pc);
      if (format == 5 || format == 6) value = branch.target / 16 - branch.pc / 16;
      if (decode(branch.pc, make_code(format, value)) == branch.target) return make_code(format, value);
    }
    return make_code(ADDRESS, compress(branch.target));
  }

  [[gnu::noinline]] Place find(uint64_t key) const {
    key = hash(key);
    uint32_t row = (key >> 32) * ROWS >> 32, tag = 1 + (low(key >> 8, 24) * ((1 << TAG_BITS) - 1) >> 24);
    for (int at = 0;;) {
      uint64_t entry = rows[row].read(at), code = entry >> TAG_BITS;
      if (low(entry, TAG_BITS) == tag) return {row, tag, at, low(code, code_bits(code))};
      if (low(entry, TAG_BITS) == 0) return {row, tag, -1, 0};
      at += TAG_BITS + code_bits(code);
    }
  }

  // Rewrites the row without the place's entry. Unless `wanted_at` is negative, `code` goes in at or before that bit.
  [[gnu::noinline]] void put(const Place& place, uint64_t code, int wanted_at) {
    Row written{};
    uint32_t end = 0;
    int new_bits = TAG_BITS + code_bits(code);
    bool pending = wanted_at >= 0;
    wanted_at = std::min(wanted_at, ROW_BITS - new_bits);
    for (int at = 0;;) {
      uint64_t entry = rows[place.row].read(at), tag = low(entry, TAG_BITS);
      int bits = TAG_BITS + code_bits(entry >> TAG_BITS);
      at += bits;
      if (tag == place.tag) continue;
      if (pending && (tag == 0 || int(end) + bits > wanted_at)) {
        written.append(end, code << TAG_BITS | place.tag, new_bits);
        pending = false;
      }
      if (tag == 0) break;
      written.append(end, low(entry, bits), bits);
    }
    rows[place.row] = written;
  }

  void touch(const Place& place) {
    if (place.at > FRONT) put(place, place.code, 0);
  }

  // One row in 16 always acts as if the pool thrashed, and one never does. The others follow those that miss less.
  void admit(const Place& place, const Branch& branch, bool by_history) {
    uint32_t group = place.row % 16;
    lead = std::clamp(lead + (group == 0) - (group == 1), -MOST_LEAD, MOST_LEAD);
    bool thrashing = group == 1 || (group != 0 && lead > 0);
    if (thrashing && !rows[place.row].has_room())
      if (!chance(by_history ? ADMIT_HISTORY_WHEN_THRASHING : ADMIT_WHEN_THRASHING)) return;
    put(place, encode(branch), by_history ? HISTORY_AT : thrashing ? ROW_BITS : NEW_AT);
  }

  [[gnu::noinline]] Place find_by_history(uint64_t pc, int history) const {
    // The histories have 8, 16, 32 and 63 bits of the path, and the last 0, 1, 2 and 6 indirect targets.
    uint64_t recent_path = low(path, std::min(8 << history, 63));
    uint64_t recent_targets = low(indirect_targets, 8 * (history < 3 ? history : 6));
    return find(pc + hash(hash(recent_path + history + 1) + recent_targets));
  }

  // The entry of the longest history below `limit`, or else the branch's own. `limit` becomes that history, or -1.
  Place longest_match(uint64_t pc, const Place& own, int& limit) const {
    while (--limit >= 0)
      if (Place place = find_by_history(pc, limit); place.found()) return place;
    return own;
  }

  static uint32_t length_slot(uint32_t call) { return uint32_t(hash(low(call, 24)) >> 32) % CALL_LENGTHS; }

  uint64_t predict(uint64_t pc) {
    Place own = find(pc);
    if (!own.found()) {
      uint32_t call = calls.get(top);
      return expand(call) + (call >> 27 ? 2 + indirect_call_lengths.get(length_slot(call)) : 5);
    }
    int history = HISTORIES;
    return decode(pc, varies(own.code) ? longest_match(pc, own, history).code : own.code);
  }

  void learn_return(const Branch& branch, const Place& own) {
    if (own.found()) put(own, 0, -1);  // another branch with the same tag
    uint32_t call = calls.get(top);
    uint64_t length = branch.target - expand(call);
    if (call >> 27 && length >= 2 && length < 10) indirect_call_lengths.set(length_slot(call), length - 2);
    top = (top + DEPTH - 1) % DEPTH;
  }

  void learn_varying(const Branch& branch, const Place& own) {
    int history = HISTORIES;
    Place match = longest_match(branch.pc, own, history);
    bool right = decode(branch.pc, match.code) == branch.target;
    if (history >= 0) {
      int shorter = history;
      bool needed = right && decode(branch.pc, longest_match(branch.pc, own, shorter).code) != branch.target;
      touch(own);
      if (needed) touch(match);
      if (!right && chance(CHANGE_TARGET)) put(match, encode(branch), CHANGED_AT);
    } else if (right) {
      put(own, own.code | CONFIDENT, 0);
    } else {
      put(own, own.code & CONFIDENT ? own.code ^ CONFIDENT : encode(branch) << 6 | VARIES, 0);
    }
    if (!right && history + 1 < HISTORIES) admit(find_by_history(branch.pc, history + 1), branch, true);
  }

  void update(const Branch& branch) {
    if (!branch.taken) return;
    bool indirect = branch.kind == Kind::indirect_jump || branch.kind == Kind::indirect_call;
    Place own = find(branch.pc);
    if (branch.kind == Kind::ret) {
      learn_return(branch, own);
    } else if (!own.found()) {
      admit(own, branch, false);
    } else if (indirect && varies(own.code)) {
      learn_varying(branch, own);
    } else if (decode(branch.pc, own.code) == branch.target) {
      touch(own);
    } else if (indirect) {
      put(own, own.code << 6 | VARIES, 0);
      admit(find_by_history(branch.pc, 0), branch, true);
    } else {
      put(own, encode(branch), 0);
    }
    if (branch.kind == Kind::call || branch.kind == Kind::indirect_call) {
      top = (top + 1) % DEPTH;
      calls.set(top, indirect << 27 | compress(branch.pc));
    }
    path = path << 2 ^ hash(branch.target ^ branch.pc << 20) >> 58;
    if (indirect) indirect_targets = indirect_targets << 8 ^ hash(branch.target) >> 56;
  }
};
