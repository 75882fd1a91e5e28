// One pool of entries of different lengths serves every branch.
//
// - A row is a string of bits that holds as many entries as fit, the most recently used first.
// - An entry is a partial tag and a target, in the shortest of its formats. A tag is short until it is confused.
// - Returns take no entry: a branch that has none is predicted from the return stack.
// - An indirect branch that changes its target gets further entries, which are found by histories of growing length,
//   as in Seznec's ITTAGE.
// - A new entry starts near the end of its row.
#include <algorithm>
#include <bit>
#include <utility>

#include "policy.h"

constexpr int ROWS = 123;
constexpr int ROW_WORDS = 8;
constexpr int ROW_BITS = 64 * ROW_WORDS;
constexpr int DEPTH = 36;
constexpr int MOST_UNWOUND = 12;
constexpr int CALL_LENGTHS = 128;
constexpr int HISTORIES = 7;
// How many taken branches, and how many varying targets, each history has.
constexpr uint8_t PATH_LENGTHS[HISTORIES] = {1, 2, 4, 7, 12, 22, 48};
constexpr uint8_t TARGET_LENGTHS[HISTORIES] = {1, 2, 3, 5, 7, 10, 16};
constexpr int SHORT_TAG = 7, LONG_TAG = 12, HISTORY_TAG = 10;
// The bit of its row at which an entry is put.
constexpr int NEW_AT = 380;
constexpr int HISTORY_AT = 430;
constexpr int SINK = 40;   // how far an entry falls back when a shorter history would have done
constexpr int FRONT = 48;  // an entry before this bit is not moved when it is used
// Chances, in 256ths.
constexpr int NEW_IN_FRONT = 20;
constexpr int SKIP_A_HISTORY = 120;
constexpr int SECOND_HISTORY = 128;

uint64_t hash(uint64_t key) {
  key *= 0x9e3779b97f4a7c15;
  return (key ^ key >> 32) * 0xbf58476d1ce4e5b9;
}

uint64_t low(uint64_t value, int bits) { return value & ((uint64_t{1} << bits) - 1); }
int64_t with_sign(uint64_t value, int bits) { return int64_t(value << (64 - bits)) >> (64 - bits); }

// Format 0 counts bytes forwards. Some count 16 bytes, to which functions and loops are aligned, and the others count
// bytes either way. The last has no value: it marks a return that would be taken for another branch.
constexpr uint8_t VALUE_BITS[] = {6, 6, 8, 11, 12, 14, 17, 18, 22, 32, 0};
constexpr int RETURN_FORMAT = 10;
constexpr uint32_t RETURN = 0;  // in place of a target

bool aligned(int format) { return format == 1 || format == 4 || format == 6 || format == 8; }

[[gnu::noinline]] uint32_t target_of(uint32_t pc, int format, uint64_t value) {
  if (format == RETURN_FORMAT) return RETURN;
  if (format == 0) return pc + 3 + low(value, VALUE_BITS[0]);
  uint32_t offset = with_sign(value, VALUE_BITS[format]);
  return aligned(format) ? 16 * (pc / 16 + offset) : pc + offset;
}

uint32_t value_of(uint32_t pc, int format, uint32_t target) {
  if (format == 0) return target - pc - 3;
  return aligned(format) ? target / 16 - pc / 16 : target - pc;
}

enum Role { SHORT, LONG, VARYING, BY_HISTORY };

int tag_bits(Role role) { return role == SHORT ? SHORT_TAG : role == BY_HISTORY ? HISTORY_TAG : LONG_TAG; }

// From its lowest bit, an entry has its role in unary, its format, a bit of confidence if its target varies, its tag
// and its value. A format takes three bits, of which 7 escapes to two more. Zeros end a row.
struct Layout {
  Role role;
  int format, tag_at, value_at, bits;

  explicit Layout(uint64_t entry) {
    role = Role(std::countr_zero(~entry | 1 << BY_HISTORY));
    int format_at = std::min(role + 1, 3);
    format = entry >> format_at & 7;
    tag_at = format_at + (format < 7 ? 3 : 5) + (role >= VARYING);
    if (format == 7) format += entry >> (format_at + 3) & 3;
    value_at = tag_at + tag_bits(role);
    bits = value_at + VALUE_BITS[format];
  }
};

struct Entry {
  Role role;
  uint32_t target;
  bool confident;

  [[gnu::noinline]] uint64_t encode(uint32_t pc, uint32_t tag) const {
    int format = target == RETURN ? RETURN_FORMAT : 0;
#pragma nounroll
    while (target_of(pc, format, value_of(pc, format, target)) != target) format++;
    uint64_t entry = low(~0, role) | (format < 7 ? format : 7 + 8 * (format - 7)) << std::min(role + 1, 3);
    Layout layout(entry);
    entry |= uint64_t{confident} << (layout.tag_at - 1) | low(tag, tag_bits(role)) << layout.tag_at;
    return entry | low(value_of(pc, format, target), VALUE_BITS[format]) << layout.value_at;
  }
};

struct Row {
  uint64_t words[ROW_WORDS];

  uint64_t read(int at) const {
    uint32_t word = uint32_t(at) / 64, bit = at & 63;
    if (word >= ROW_WORDS) return 0;
    uint64_t next = word + 1 < ROW_WORDS ? words[word + 1] : 0;
    return words[word] >> bit | next << 1 << (63 - bit);
  }

  // Drops an entry that does not fit.
  [[gnu::noinline]] void append(uint32_t& end, uint64_t entry, uint32_t bits) {
    if (end + bits > ROW_BITS) return;
    words[end / 64] |= entry << end % 64;
    if (end % 64 + bits > 64) words[end / 64 + 1] |= entry >> (64 - end % 64);
    end += bits;
  }
};

// Where a key belongs, and its entry if it has one. It is stale once its row is written.
struct Place {
  uint32_t pc, row, tag;
  int at;
  Entry entry;

  bool found() const { return at >= 0; }
  bool varies() const { return found() && entry.role == VARYING; }
};

// A byte for each of the latest events.
template <int WORDS>
struct History {
  uint64_t words[WORDS];

  void push(uint64_t event) {
    uint64_t carry = hash(event) >> 56;
#pragma nounroll
    for (uint64_t& word : words) carry = std::exchange(word, word << 8 | carry) >> 56;
  }

  uint64_t mix_into(uint64_t key, int length) const {
#pragma nounroll
    for (const uint64_t* word = words; length > 0; word++, length -= 8)
      key = hash(key) + (length < 8 ? low(*word, 8 * length) : *word);
    return key;
  }
};

struct ReturnStack {
  uint64_t indirect;  // a bit for each call
  uint32_t calls[DEPTH];
  // An indirect call's length is the XOR of two slots. They are corrected in turn, until no two calls disagree.
  Packed<CALL_LENGTHS, 3> lengths;
  uint8_t top, corrections;

  static uint32_t length_slot(uint32_t call, int which) {
    return uint32_t(hash(call) >> (32 + 16 * which)) % CALL_LENGTHS;
  }

  // Less 2. A call that has not been seen is taken to have the usual 3 bytes.
  [[gnu::noinline]] uint32_t indirect_length(uint32_t call) const {
    return 1 ^ lengths.get(length_slot(call, 0)) ^ lengths.get(length_slot(call, 1));
  }

  uint32_t predict() const { return calls[top] + (indirect >> top & 1 ? 2 + indirect_length(calls[top]) : 5); }

  void push(uint32_t call, bool is_indirect) {
    top = (top + 1) % DEPTH;
    calls[top] = call;
    indirect = (indirect & ~(uint64_t{1} << top)) | uint64_t{is_indirect} << top;
  }

  void learn_length(uint32_t call, uint32_t length) {
    uint32_t error = length ^ indirect_length(call);
    if (error == 0) return;
    uint32_t slot = length_slot(call, hash(++corrections) >> 63);
    lengths.set(slot, lengths.get(slot) ^ error);
  }

  void pop(uint32_t target) {
    // An exception or a longjmp leaves calls on the stack that never return.
#pragma nounroll
    for (int unwound = 0; unwound < MOST_UNWOUND; unwound++) {
      int slot = (top + DEPTH - unwound) % DEPTH;
      uint32_t length = target - calls[slot] - 2;
      if (length > 6) continue;
      if (indirect >> slot & 1) learn_length(calls[slot], length);
      top = slot;
      break;
    }
    top = (top + DEPTH - 1) % DEPTH;
  }
};

struct Btb {
  Row rows[ROWS];
  History<6> path;
  History<2> targets;
  ReturnStack returns;
  uint32_t seed;
  int8_t distrust[HISTORIES];  // above zero if a shorter history does better than a new entry of this one

  [[gnu::noinline]] bool chance(uint32_t in_256) {
    seed = seed * 1664525 + 1013904223;
    return seed >> 24 < in_256;
  }

  // History 0 is none, and finds the branch's own entry. A long tag goes before a short one.
  [[gnu::noinline]] Place find(uint32_t pc, int history) const {
    uint64_t key = pc;
    if (history > 0) {
      key = path.mix_into(8 * key + history, PATH_LENGTHS[history - 1]);
      key = targets.mix_into(key, TARGET_LENGTHS[history - 1]);
    }
    key = hash(key);
    Place place{pc, uint32_t((key >> 32) * ROWS >> 32), uint32_t(key >> 19), -1, {}};
    for (int at = 0; uint64_t entry = rows[place.row].read(at);) {
      Layout layout(entry);
      bool same_tag = low(entry >> layout.tag_at ^ place.tag, tag_bits(layout.role)) == 0;
      if (same_tag && (layout.role == BY_HISTORY) == (history > 0) && (layout.role != SHORT || !place.found())) {
        bool confident = layout.role >= VARYING && entry >> (layout.tag_at - 1) & 1;
        place.at = at;
        place.entry = {layout.role, target_of(pc, layout.format, entry >> layout.value_at), confident};
        if (layout.role != SHORT) break;
      }
      at += layout.bits;
    }
    return place;
  }

  // Rewrites the row without the place's entry. Unless `wanted_at` is negative, `entry` goes in at or before that bit.
  [[gnu::noinline]] void put(const Place& place, const Entry& entry, int wanted_at) {
    uint64_t encoded = entry.encode(place.pc, place.tag);
    int new_bits = Layout(encoded).bits;
    bool pending = wanted_at >= 0;
    wanted_at = std::min(wanted_at, ROW_BITS - new_bits);
    Row written{};
    uint32_t end = 0;
    for (int at = 0, bits;; at += bits) {
      uint64_t old = rows[place.row].read(at);
      bits = Layout(old).bits;
      if (at == place.at) continue;
      if (pending && (old == 0 || int(end) + bits > wanted_at)) {
        written.append(end, encoded, new_bits);
        pending = false;
      }
      if (old == 0) break;
      written.append(end, low(old, bits), bits);
    }
    rows[place.row] = written;
  }

  void touch(const Place& place) {
    if (place.at > FRONT) put(place, place.entry, 0);
  }

  struct Match : Place {
    int history;
  };

  // The entry of the longest history below `limit`, or else the branch's own.
  [[gnu::noinline]] Match longest_match(uint32_t pc, int limit) const {
    for (int history = std::max(limit - 1, 0);; history--)
      if (Place place = find(pc, history); place.found() || history == 0) return {place, history};
  }

  bool trusts(const Match& match) const {
    return match.history == 0 || match.entry.confident || distrust[match.history - 1] <= 0;
  }

  uint64_t predict(uint64_t pc) {
    Place own = find(pc, 0);
    if (!own.varies()) return own.entry.target == RETURN ? returns.predict() : own.entry.target;
    Match longest = longest_match(pc, HISTORIES + 1);
    return (trusts(longest) ? longest : longest_match(pc, longest.history)).entry.target;
  }

  // A wrong entry loses its confidence first, and then its target.
  static Entry corrected(const Entry& entry, uint32_t target) {
    return {entry.role, entry.confident ? entry.target : target, entry.target == target};
  }

  void learn_varying(uint32_t pc, uint32_t target) {
    Match longest = longest_match(pc, HISTORIES + 1), shorter = longest_match(pc, longest.history);
    bool right = longest.entry.target == target, shorter_right = shorter.entry.target == target;
    bool missed = !right && (trusts(longest) || !shorter_right);
    if (longest.history > 0) {
      int8_t& count = distrust[longest.history - 1];
      if (!longest.entry.confident) count = std::clamp(count + shorter_right - right, -8, 7);
      int at = longest.at;
      if (right) at = shorter_right ? at + SINK : 0;
      if (!right && shorter_right && !longest.entry.confident) at = -1;
      put(longest, corrected(longest.entry, target), at);
      if (!right && shorter_right) touch(find(pc, shorter.history));
      touch(find(pc, 0));
    } else {
      put(longest, corrected(longest.entry, target), 0);
    }
    if (!missed) return;
    int first = longest.history + 1 + chance(SKIP_A_HISTORY);
    int last = std::min(first + chance(SECOND_HISTORY), HISTORIES);
#pragma nounroll
    for (int history = first; history <= last; history++)
      put(find(pc, history), {BY_HISTORY, target, false}, HISTORY_AT);
  }

  void learn_steady(Place own, uint32_t target, bool indirect) {
    if (own.entry.target == target) return touch(own);
    if (!own.found()) return put(own, {SHORT, target, false}, chance(NEW_IN_FRONT) ? 0 : NEW_AT);
    // A short tag may be another branch's, and so its entry stays.
    if (own.entry.role == SHORT) own.at = -1;
    put(own, {indirect ? VARYING : LONG, target, false}, indirect ? 0 : NEW_AT);
  }

  void update(const Branch& branch) {
    if (!branch.taken) return;
    bool indirect = branch.kind == Kind::indirect_jump || branch.kind == Kind::indirect_call;
    Place own = find(branch.pc, 0);
    bool varying = indirect && own.varies();
    if (varying) learn_varying(branch.pc, branch.target);
    else learn_steady(own, branch.kind == Kind::ret ? RETURN : branch.target, indirect);

    if (branch.kind == Kind::ret) returns.pop(branch.target);
    if (branch.kind == Kind::call || branch.kind == Kind::indirect_call) returns.push(branch.pc, indirect);
    // A branch that can go only one way adds nothing to a history.
    if (varying) targets.push(branch.target);
    if (varying || !(indirect || branch.kind == Kind::jump)) path.push(branch.pc ^ branch.target << 20);
  }
};
