// How a simulator loads a compiled policy and calls it. Nothing that a policy returns is trusted.
#pragma once
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#include "messages.h"

namespace archeval {

[[noreturn]] inline void fail(const char* cause) {
  dprintf(STDERR_FILENO, "%s\n", cause);
  _exit(1);
}

class Policy {
  uint64_t (*call)(uint32_t hook, uint64_t value, const void* message, void* reply, size_t size) = nullptr;

 public:
  uint32_t sets = 0;

  // A null path leaves the policy absent.
  void load(const char* path) {
    if (!path) return;
    void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) fail(dlerror());
    auto start = reinterpret_cast<uint32_t (*)()>(dlsym(library, "policy_start"));
    call = reinterpret_cast<decltype(call)>(dlsym(library, "policy_call"));
    if (!start || !call) fail("That library is not a compiled policy.");
    sets = start();
  }

  explicit operator bool() const { return call; }

  uint64_t predict(uint64_t pc) const { return call(PREDICT, pc, nullptr, nullptr, 0); }
  void update(const Branch& branch) const { call(UPDATE, 0, &branch, nullptr, sizeof branch); }

  uint32_t victim(const Miss& miss) const {
    uint64_t way = call(VICTIM, 0, &miss, nullptr, sizeof miss);
    if (way > BYPASS) fail("The policy chose a victim that is neither a way nor BYPASS.");
    if (way == BYPASS && miss.access.type == Type::writeback) fail("The policy let a writeback bypass the cache.");
    return static_cast<uint32_t>(way);
  }
  void fill(const Access& access, uint32_t way) const { call(FILL, way, &access, nullptr, sizeof access); }
  void hit(const Access& access, uint32_t way) const { call(HIT, way, &access, nullptr, sizeof access); }

  Prefetches access(const Load& load) const {
    Lookup lookup{load, {}};
    call(ACCESS, 0, &lookup, &lookup, sizeof lookup);
    Prefetches allowed{};
    for (uint64_t i = 0; i < lookup.prefetches.count && i < Prefetches::MOST; i++) {
      auto [address, level] = lookup.prefetches.requests[i];
      if (address / PAGE_BYTES == load.address / PAGE_BYTES) allowed.add(address, level);
    }
    return allowed;
  }
  void fill(const Fill& line) const { call(FILL, 0, &line, nullptr, sizeof line); }
};

}  // namespace archeval
