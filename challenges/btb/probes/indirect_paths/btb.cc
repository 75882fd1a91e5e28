// An untagged table whose entries may point to the return stack, or to a second table that is found by path.
#include "policy.h"

struct Btb {
  static constexpr uint32_t ENTRIES = 1499, PATHS = 449, DEPTH = 64;
  enum { RETURN, INDIRECT };  // no branch has these offsets
  int32_t offsets[ENTRIES], by_path[PATHS];
  uint32_t calls[DEPTH];
  Packed<256, 3> call_lengths;
  uint16_t path;
  uint8_t top;

  uint32_t slot(uint64_t pc) const { return (pc * 65537 + path) % PATHS; }

  uint64_t predict(uint64_t pc) {
    int32_t offset = offsets[pc % ENTRIES];
    uint32_t call = calls[top % DEPTH];
    if (offset == RETURN) return pc >> 32 << 32 | (call + (call_lengths.get(call % 256) ^ 5));
    return pc + (offset == INDIRECT ? by_path[slot(pc)] : offset);
  }

  void update(const Branch& branch) {
    if (!branch.taken) return;
    int32_t offset = branch.target - branch.pc;
    if (branch.kind == Kind::indirect_jump || branch.kind == Kind::indirect_call) {
      by_path[slot(branch.pc)] = offset;
      path = path << 8 ^ branch.target * 0x9e3779b97f4a7c15 >> 56;
      offset = INDIRECT;
    } else if (branch.kind == Kind::ret) {
      uint32_t call = calls[top-- % DEPTH];
      call_lengths.set(call % 256, (branch.target - call) ^ 5);
      offset = RETURN;
    }
    offsets[branch.pc % ENTRIES] = offset;
    if (branch.kind == Kind::call || branch.kind == Kind::indirect_call) calls[++top % DEPTH] = branch.pc;
  }
};
