// What crosses from the replay to an eviction policy. It has no padding, which could carry stale data.
#pragma once
#include "eviction.h"

namespace archeval {

struct Message {
  Request request;
  uint32_t unused;
  Block block;
};

}  // namespace archeval
