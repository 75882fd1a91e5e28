// An entry holds a target's place in its page, and the number of a slot that holds the page, after Seznec's "Don't use
// the page number, but a pointer to it". A clock replaces the pages. Returns are treated as any other branch.
#include "policy.h"

struct Btb {
  static constexpr uint32_t ROWS = 256, ASSOCIATIVITY = 2, PAGES = 16;
  struct Entry {
    uint32_t tag : 15, recent : 1, page : 4, place : 12;
  };
  Entry rows[ROWS][ASSOCIATIVITY];
  uint64_t pages[PAGES];
  Packed<PAGES, 1> used;
  uint8_t hand;

  static uint32_t tag(uint64_t pc) { return 1 + pc / ROWS % 32767; }

  Entry* find(uint64_t pc) {
    for (Entry& entry : rows[pc % ROWS])
      if (entry.tag == tag(pc)) return &entry;
    return nullptr;
  }

  uint64_t predict(uint64_t pc) {
    const Entry* entry = find(pc);
    return entry ? pages[entry->page] * PAGE_BYTES + entry->place : 0;
  }

  // The entries that point to a replaced page go wrong, until their branches are taken again.
  uint32_t slot_of(uint64_t page) {
    for (uint32_t slot = 0; slot < PAGES; slot++)
      if (pages[slot] == page) return slot;
    for (hand = (hand + 1) % PAGES; used.get(hand); hand = (hand + 1) % PAGES) used.set(hand, 0);
    pages[hand] = page;
    return hand;
  }

  void update(const Branch& branch) {
    if (!branch.taken) return;
    Entry *row = rows[branch.pc % ROWS], *entry = find(branch.pc);
    if (!entry) entry = &row[row[0].recent];
    uint32_t slot = slot_of(branch.target / PAGE_BYTES);
    used.set(slot, 1);
    row[0].recent = row[1].recent = 0;
    *entry = {tag(branch.pc), 1, slot, uint32_t(branch.target % PAGE_BYTES)};
  }
};
