// Turns the instructions of a ChampSim-format trace into events.
#pragma once
#include "cache.h"
#include "events.h"

struct Instruction {
  uint64_t pc;
  uint8_t is_branch, taken, writes[2], reads[4];
  uint64_t stores[2], loads[4];
};

// The format tells the kind of a branch by the registers that it uses.
inline What kind_of(const Instruction& instruction) {
  enum { SP = 1, FLAGS = 2, IP = 4, OTHER = 8 };
  auto roles = [](const auto& registers) {
    int found = 0;
    for (uint8_t number : registers)
      found |= number == 6 ? SP : number == 25 ? FLAGS : number == 26 ? IP : number ? OTHER : 0;
    return found;
  };
  int writes = roles(instruction.writes);
  if (!(writes & IP)) return NOTHING;
  int reads = roles(instruction.reads);
  if (!(reads & ~IP)) return JUMP;
  if (reads == OTHER) return INDIRECT_JUMP;
  if (!(writes & SP) || !(reads & SP)) return CONDITIONAL;
  if (!(reads & IP)) return RETURN;
  return reads & FLAGS ? CONDITIONAL : reads & OTHER ? INDIRECT_CALL : CALL;
}

// Finds the branches, and the accesses that get past the private caches.
template <void (&emit)(const Event&)>
struct Core {
  PrivateCache<8> l1i, l2;
  PrivateCache<12> l1d;
  Event branch{0, 0, 0, NOTHING, 0};  // held until the next instruction shows its target
  bool with_caches;

  void add_caches(uint32_t l2_sets) {
    l1i.allocate(64);
    l1d.allocate(64);
    l2.allocate(l2_sets);
    with_caches = true;
  }

  void execute(const Instruction& instruction) {
    if (branch.what != NOTHING) {
      if (branch.taken) branch.address = instruction.pc;
      emit(branch);
      branch = {0, 0, 0, NOTHING, 0};
    }
    branch.instructions++;
    if (What what = kind_of(instruction); what != NOTHING)
      branch = {instruction.pc, 0, branch.instructions, what, what != CONDITIONAL || instruction.taken};
    if (!with_caches) return;
    access(l1i, instruction.pc, instruction.pc, LOAD);
    for (uint64_t address : instruction.loads)
      if (address) access(l1d, instruction.pc, address, LOAD);
    for (uint64_t address : instruction.stores)
      if (address) access(l1d, instruction.pc, address, STORE);
  }

  template <typename Cache>
  void access(Cache& l1, uint64_t pc, uint64_t address, What what) {
    address -= address % LINE_BYTES;
    Line evicted;
    if (l1.access(address, what == STORE, evicted)) return;
    access_l2(pc, address, what);
    if (evicted.dirty) access_l2(0, evicted.address, WRITEBACK);
  }

  void access_l2(uint64_t pc, uint64_t address, What what) {
    Line evicted;
    if (!l2.access(address, what == WRITEBACK, evicted) && what != WRITEBACK) emit({pc, address, 0, what, 0});
    if (evicted.dirty) emit({0, evicted.address, 0, WRITEBACK, 0});
  }
};
