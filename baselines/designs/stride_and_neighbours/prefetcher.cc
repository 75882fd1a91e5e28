// Runs well ahead of loads with a steady stride. Any other load that misses gets those of the neighbouring lines which
// were soon used after its earlier misses.
#include "policy.h"

constexpr uint32_t STREAMS = 47, SIGNATURES = 61, WATCHES = 56;
constexpr int REACH = 4;  // a line's neighbours lie this far to either side
constexpr int WATCH_ONE_IN = 2;
// A neighbour's score rises by this much when it is used, and falls by one when it is not.
constexpr int REWARD = 2;
constexpr int ENOUGH = 8;  // the score from which a neighbour is fetched, into the L2 cache
constexpr int LEAD_IN_L1 = 4, MOST_LEAD = 16;  // in strides

struct Prefetcher {
  struct Stream {
    uint16_t line;
    int8_t stride;
    uint8_t confidence : 2, lead : 6;  // lead: how many strides ahead have been requested
    uint8_t tag;
  } streams[STREAMS];
  // A recent miss, with a bit for each neighbour that has been used since.
  struct Watch {
    uint16_t line;
    uint8_t signature, used;
  } watches[WATCHES];
  Packed<SIGNATURES * 2 * REACH, 4> scores;
  uint8_t oldest, misses;

  static int distance(int neighbour) { return neighbour % 2 ? -1 - neighbour / 2 : 1 + neighbour / 2; }

  void note_use(uint16_t line) {
#pragma nounroll
    for (Watch& watch : watches) {
      int16_t away = line - watch.line;
      if (away && away >= -REACH && away <= REACH) watch.used |= 1 << (away > 0 ? 2 * away - 2 : -2 * away - 1);
    }
  }

  // The oldest watch makes room, and its neighbours are judged.
  void watch(uint16_t line, uint8_t signature) {
    Watch& ended = watches[oldest];
#pragma nounroll
    for (int neighbour = 0; neighbour < 2 * REACH; neighbour++) {
      bool used = ended.used >> neighbour & 1;
      for (int step = used ? REWARD : 1; step--;) scores.count(ended.signature * 2 * REACH + neighbour, used);
    }
    ended = {line, signature, 0};
    oldest = (oldest + 1) % WATCHES;
  }

  void fetch_neighbours(const Load& load, uint32_t signature, Prefetches& prefetches) const {
#pragma nounroll
    for (int neighbour = 0; neighbour < 2 * REACH; neighbour++) {
      int score = scores.get(signature * 2 * REACH + neighbour);
      if (score >= ENOUGH) prefetches.add(load.address + distance(neighbour) * LINE_BYTES, Level::l2);
    }
  }

  static void learn_stride(Stream& stream, uint16_t line) {
    int16_t stride = line - stream.line;
    if (line / 64 != stream.line / 64) {
      // The distance between physical pages says nothing, so a steady stride stands.
      stream.lead = 0;
      stream.confidence = stream.confidence == 3 ? 2 : 0;
    } else if (stride == stream.stride) {
      if (stream.confidence < 3) stream.confidence++;
      if (stream.lead) stream.lead--;
    } else {
      stream.stride = stride;
      stream.confidence = stream.lead = 0;
    }
    stream.line = line;
  }

  static void run_ahead(const Load& load, Stream& stream, Prefetches& prefetches) {
    auto ahead = [&](int strides) { return load.address + strides * stream.stride * LINE_BYTES; };
    int wanted = stream.confidence == 3 ? MOST_LEAD : 2 * stream.confidence;
    for (int issued = 0; issued < 4 && stream.lead < wanted; issued++) {
      stream.lead++;
      prefetches.add(ahead(stream.lead), stream.lead > LEAD_IN_L1 ? Level::l2 : Level::l1);
    }
    if (stream.lead > LEAD_IN_L1) prefetches.add(ahead(2));
  }

  void access(const Load& load, Prefetches& prefetches) {
    uint16_t line = load.address / LINE_BYTES;
    uint8_t tag = load.pc / STREAMS;
    bool missed = !load.hit || load.prefetched;
    Stream& stream = streams[load.pc % STREAMS];
    if (stream.tag == tag) {
      if (line == stream.line) return;
      learn_stride(stream, line);
      run_ahead(load, stream, prefetches);
    } else if (missed) {
      stream = {line, 0, 0, 0, tag};
    }
    if (!missed) return;
    note_use(line);
    if (stream.confidence >= 2) return;
    if (++misses % WATCH_ONE_IN == 0) watch(line, load.pc % SIGNATURES);
    fetch_neighbours(load, load.pc % SIGNATURES, prefetches);
  }

  void fill(const Fill&) {}
};
