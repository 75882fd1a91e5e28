// Follows up to 32 streams, each of which is an instruction that repeats a stride. The lines of a stream bypass the
// cache. The victim is a line that a stream has passed, or else the line that was filled or hit last in the set.
#include "policy.h"

struct Replacement {
  static constexpr uint32_t STREAMS = 32, SURE = 3, REACH = 4096;
  struct Stream {
    uint32_t pc, line;
    int32_t stride, repeats;
  };
  Stream streams[STREAMS];
  Packed<SETS, 4> newest;

  static uint32_t line_of(uint64_t address) { return address / LINE_BYTES; }

  // Returns whether the access belongs to a stream.
  bool follow(const Access& access) {
    if (access.type == Type::writeback) return false;
    Stream& stream = streams[access.pc % STREAMS];
    uint32_t line = line_of(access.address);
    if (stream.pc != uint32_t(access.pc)) stream = {uint32_t(access.pc), line, 0, 0};
    int32_t stride = line - stream.line;
    stream.repeats = stride == stream.stride ? stream.repeats + 1 : 0;
    stream.stride = stride;
    stream.line = line;
    return stream.repeats >= int32_t(SURE);
  }

  static bool has_passed(const Stream& stream, uint32_t line) {
    uint32_t behind = stream.stride > 0 ? stream.line - line : line - stream.line;
    return stream.repeats >= int32_t(SURE) && behind < REACH;
  }

  uint32_t victim(const Access& access, const Line (&lines)[WAYS]) {
    if (follow(access)) return BYPASS;
    for (uint32_t way = 0; way < WAYS; way++)
      if (has_passed(streams[access.pc % STREAMS], line_of(lines[way].address))) return way;
    return newest.get(access.set);
  }

  void fill(const Access& access, uint32_t way) { newest.set(access.set, way); }

  void hit(const Access& access, uint32_t way) {
    follow(access);
    newest.set(access.set, way);
  }
};
