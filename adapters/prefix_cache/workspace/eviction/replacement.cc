// Presents an eviction policy as a replacement policy, which policy/compile.py knows how to isolate and to measure.
// The replay sends a Message where the other simulators send an Access.
#include "eviction.cc"
#include "message.h"

struct Replacement {
  Eviction policy;

  static const archeval::Message& message(const Access& sent) {
    return reinterpret_cast<const archeval::Message&>(sent);
  }

  uint32_t victim(const Access& sent, const Line (&)[WAYS]) { return policy.victim(message(sent).request); }
  void hit(const Access& sent, uint32_t) { policy.use(message(sent).request, message(sent).block); }
  void fill(const Access&, uint32_t) {}
};
