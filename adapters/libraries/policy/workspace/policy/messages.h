// What crosses between a simulator and a policy. No struct has padding, which could carry stale data.
#pragma once
#include "policy.h"

namespace archeval {

enum Hook : uint32_t { PREDICT, UPDATE, VICTIM, FILL, HIT, ACCESS };

struct Miss {
  Access access;
  Line lines[WAYS];
};

struct Lookup {
  Load load;
  Prefetches prefetches;
};

}  // namespace archeval
