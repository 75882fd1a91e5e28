// The WebAssembly side of a policy: its one instance, and the one function that a simulator calls.
#include "builtins.h"
#include "messages.h"
#include POLICY_SOURCE

namespace archeval {

// Compiling a vast instance would exhaust the memory before its size could be measured.
static_assert(sizeof(POLICY_STRUCT) <= POLICY_MOST_BYTES, "too much state");
POLICY_STRUCT instance;

extern "C" [[clang::export_name("call")]] uint64_t archeval_call(Hook hook, uint64_t value, void* message) {
#if defined(POLICY_predictor) || defined(POLICY_btb)
  if (hook == PREDICT) return instance.predict(value);
  instance.update(*static_cast<const Branch*>(message));
#elif defined(POLICY_replacement)
  const Miss& miss = *static_cast<Miss*>(message);
  if (hook == VICTIM) return instance.victim(miss.access, miss.lines);
  if (hook == FILL) instance.fill(miss.access, static_cast<uint32_t>(value));
  if (hook == HIT) instance.hit(miss.access, static_cast<uint32_t>(value));
#else
  Lookup& lookup = *static_cast<Lookup*>(message);
  if (hook == ACCESS) instance.access(static_cast<const Load&>(lookup.load), lookup.prefetches);
  if (hook == FILL) instance.fill(*static_cast<const Fill*>(message));
#endif
  return 0;
}

}  // namespace archeval
