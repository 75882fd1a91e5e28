// Replays events through the policies and counts their misses. replay.py feeds it a trace, piece by piece.
#include <stdlib.h>
#include <string.h>

#include "instructions.h"

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace {

struct Counts {
  uint64_t instructions;
  uint64_t events[WRITEBACK + 1], misses[WRITEBACK + 1];
};

// The counts since the start of the trace, and as they stood when the warm-up ended.
struct Progress {
  Counts counts, warmup;
  bool warm, done;
} progress;
Counts& counts = progress.counts;

// The warm-up lasts until it has reached both of its lengths, and the replay until it has reached either of its own.
struct Settings {
  uint64_t warmup_instructions, warmup_accesses, instructions, accesses, l2_sets;
} settings;

archeval::Policy predictor, btb;
LastLevelCache llc;
FILE* event_log;

// An absent predictor or BTB is a perfect one.
bool predicted(const Event& event) {
  Branch branch{event.pc, event.address, static_cast<Kind>(event.what), event.taken};
  uint64_t target = btb ? btb.predict(branch.pc) : branch.target;
  bool taken = predictor && event.what == CONDITIONAL ? predictor.predict(branch.pc) : branch.taken;
  if (btb) btb.update(branch);
  if (predictor) predictor.update(branch);
  return branch.taken ? taken && target == branch.target : !taken;
}

uint64_t accesses(const Counts& counted) { return counted.events[LOAD] + counted.events[STORE]; }

void advance() {
  if (!progress.warm) {
    progress.warmup = counts;
    progress.warm = counts.instructions >= settings.warmup_instructions && accesses(counts) >= settings.warmup_accesses;
  }
  progress.done = progress.warm && (counts.instructions - progress.warmup.instructions >= settings.instructions ||
                                    accesses(counts) - accesses(progress.warmup) >= settings.accesses);
}

void replay(const Event& event) {
  counts.instructions += event.instructions;
  counts.events[event.what]++;
  if (event_log) fwrite(&event, sizeof event, 1, event_log);
  if (event.what < NOTHING) counts.misses[event.what] += !predicted(event);
  if (event.what > NOTHING && llc.policy)
    counts.misses[event.what] += !llc.access(event.pc, event.address, static_cast<Type>(event.what - LOAD));
  advance();
}

Core<replay> core;
Event* sites;
uint32_t known_sites;

}  // namespace

EXPORT Progress* start(const char* predictor_path, const char* btb_path, const char* replacement_path,
                       const char* log_path, const Settings* chosen) {
  settings = *chosen;
  predictor.load(predictor_path);
  btb.load(btb_path);
  llc.policy.load(replacement_path);
  llc.sets = static_cast<LastLevelCache::Set*>(calloc(llc.policy.sets, sizeof *llc.sets));
  if (log_path && !(event_log = fopen(log_path, "w"))) archeval::fail("The file of events cannot be written.");
  if (llc.policy || event_log) core.add_caches(settings.l2_sets);
  advance();
  return &progress;
}

// Each feed function takes whole records, and returns the number of bytes that it used.
EXPORT size_t feed_instructions(const char* data, size_t size) {
  size_t used = 0;
  for (Instruction next; size - used >= sizeof next && !progress.done; used += sizeof next) {
    memcpy(&next, data + used, sizeof next);
    if (next.is_branch > 1 || next.taken > 1) archeval::fail("The trace is not in ChampSim's format.");
    core.execute(next);
  }
  return used;
}

// The format is described in events.py.
EXPORT size_t feed_events(const char* data, size_t size) {
  size_t used = 0;
  while (!progress.done) {
    size_t at = used;
    auto take = [&](auto& value) {
      if (size - at < sizeof value) return false;
      memcpy(&value, data + at, sizeof value);
      at += sizeof value;
      return true;
    };
    uint32_t index;
    Event event;
    int64_t lines = 0;
    if (!take(index) || (index == known_sites && !take(event))) break;
    if (index < known_sites) event = sites[index];
    if (index > known_sites || event.what > WRITEBACK) archeval::fail("The trace is not a stream of events.");
    if (event.what > NOTHING && !take(lines)) break;
    event.address += lines * LINE_BYTES;
    if (index == known_sites && known_sites++ % 4096 == 0) {
      sites = static_cast<Event*>(realloc(sites, (index + 4096) * sizeof event));
      if (!sites) archeval::fail("The trace has too many sites.");
    }
    replay(sites[index] = event);
    used = at;
  }
  return used;
}

EXPORT void finish() {
  if (!progress.done) replay({0, 0, core.branch.instructions, NOTHING, 0});
  if (event_log) fclose(event_log);
}
