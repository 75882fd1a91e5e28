// Pseudo-LRU: each node of a binary tree over the ways points away from the last use.
#include "policy.h"

struct Replacement {
  uint16_t trees[SETS];

  uint32_t victim(const Access& access, const Line (&)[WAYS]) {
    uint32_t node = 1;
    while (node < WAYS) node = 2 * node + (trees[access.set] >> node & 1);
    return node - WAYS;
  }

  void fill(const Access& access, uint32_t way) {
    uint16_t& tree = trees[access.set];
    for (uint32_t node = WAYS + way; node > 1; node /= 2) tree = (tree & ~(1 << node / 2)) | (~node & 1) << node / 2;
  }

  void hit(const Access& access, uint32_t way) {
    if (access.type != Type::writeback) fill(access, way);
  }
};
