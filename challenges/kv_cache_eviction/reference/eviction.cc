// Evicts the session that promises the fewest hits for the time that its blocks would have to stay.
//
// A prompt is its application's system prompt, which is never evicted, and then the text of a session: a conversation,
// an agent's history or a document. The first block of that text names the session. A table remembers sessions after
// their blocks have gone, so it sees which come back, and when. From that, each application learns as it runs how a
// request's turn, answer, length and last pause foretell the session's next request.
#include <algorithm>
#include <bit>

#include "eviction.h"

[[gnu::noinline]] float two_to(float x) {
  x = std::clamp(x, -30.f, 30.f);
  float whole = __builtin_floorf(x), part = x - whole;
  return std::bit_cast<float>((int(whole) + 127) << 23) * (1 + part * (0.6565f + 0.3435f * part));
}

float log_two(float x) {
  int bits = std::bit_cast<int>(x);
  float part = (bits & 0x7fffff) / float(1 << 23);
  return (bits >> 23) - 127 + part * (1.3466f - 0.3466f * part);
}

// A session comes back with some chance, after a pause in seconds whose logarithm has a logistic distribution.
struct Forecast {
  float chance, log_median, spread;

  float deviation(float seconds) const { return (log_two(seconds) - log_median) / spread; }

  // The Gittins index: hits for each second in the cache, if the session is kept for the best further time.
  float worth(float age) const {
    float step = two_to(spread), odds = two_to(deviation(age));
    float away_now = 1 - chance * odds / (1 + odds), away = away_now, time = age, stay = 0, best = 0;
    if (odds < 1.f / 16) {  // Nothing happens for a while.
      odds = 1.f / 16;
      time = two_to(log_median - 4 * spread);
      stay = std::max(0.f, time - age) * away;
    }
#pragma nounroll
    for (int steps = 0; steps < 10; steps++) {
      odds *= 2;
      float later = 1 - chance * odds / (1 + odds);
      stay += time * (step - 1) * (away + later) / 2;
      time *= step;
      away = later;
      float rate = (away_now - away) / stay;
      if (rate <= best) break;
      best = rate;
    }
    return best;
  }
};

constexpr uint32_t TURNS = 4, ANSWERS = 6, APPLICATIONS = 7, TICKS = 4096;

struct [[gnu::packed]] Session {
  uint64_t tag : 11;  // 0 in an empty entry
  uint64_t application : 3;
  uint64_t time : 12;  // of its last request, in seconds
  uint64_t turn : 2;
  uint64_t answer : 3;  // this and the rest are scaled logarithms
  uint64_t length : 3;
  uint64_t pause : 6;  // a running mean
};

// Each part of a forecast is a sum of weights, which follow the gradient of the likelihood of what happened.
struct Model {
  struct Weights {
    int16_t chance, log_median, spread;
    uint16_t lessons;  // they move fast at first
  };
  static constexpr float ONE = 2048;
  static constexpr uint32_t TERMS = 5;
  Weights weights[3 + TURNS + ANSWERS];

  struct Term {
    uint32_t index;
    float value;
  };

  static Term term(const Session& session, uint32_t which) {
    if (which == 0) return {0, 1};
    if (which == 1) return {1, (session.length - 3.5f) * 0.22f};
    if (which == 2) return {2, session.turn ? (session.pause / 5.f - 6.5f) * 0.5f : 0};
    if (which == 3) return {3 + uint32_t(session.turn), 1};
    return {3 + TURNS + uint32_t(session.answer), 1};
  }

  [[gnu::noinline]] Forecast forecast(const Session& session) const {
    float chance = 0.5f, log_median = 6.5f, spread = -0.7f;
    for (uint32_t which = 0; which < TERMS; which++) {
      auto [index, value] = term(session, which);
      chance += weights[index].chance * value / ONE;
      log_median += weights[index].log_median * value / ONE;
      spread += weights[index].spread * value / ONE;
    }
    return {1 / (1 + two_to(-chance)), log_median, 0.05f + two_to(std::min(spread, 1.f))};
  }

  // The session came back at this age, or is forgotten without having done so.
  [[gnu::noinline]] void learn(const Session& session, float age, bool returned) {
    Forecast was = forecast(session);
    float deviation = was.deviation(age), due = 1 / (1 + two_to(-deviation));
    // The chance that it comes back at all, and the gradients for a later and for a wider pause.
    float returns = returned ? 1 : was.chance * (1 - due) / (1.0001f - was.chance * due);
    float late = returned ? 2 * due - 1 : returns * due;
    float wide = std::min(0.693f * deviation * late - returned, 3.f);
#pragma nounroll
    for (uint32_t which = 0; which < TERMS; which++) {
      auto [index, value] = term(session, which);
      Weights& moved = weights[index];
      float rate = value * (0.026f + 1.1f / (20 + moved.lessons));
      moved.lessons += moved.lessons < UINT16_MAX;
      nudge(moved.chance, rate * 2 * (returns - was.chance));
      nudge(moved.log_median, rate * 2 * late * was.spread);
      nudge(moved.spread, rate / 2 * wide);
    }
  }

  static void nudge(int16_t& weight, float by) {
    weight = int(std::clamp(__builtin_rintf(weight + by * ONE), -32000.f, 32000.f));
  }
};

struct Application {
  uint16_t tag;
  uint16_t uses;
  uint8_t shared;  // the blocks of its system prompt
  uint8_t spent;   // in eighths: the full blocks at the end of a prompt that the next turn does not repeat
  Model model;
};

struct Eviction {
  // A slot's owner is nobody, an application or a session. A byte is too small for the number of a session, so it
  // holds that of a lease.
  static constexpr uint32_t NOBODY = 0, FIRST_LEASE = 1 + APPLICATIONS, LOCKED = 255, LEASES = LOCKED - FIRST_LEASE;
  static constexpr uint32_t SESSION_WAYS = 12, SESSION_SETS = 48, NONE = 0;

  uint8_t owner[SLOTS];
  Packed<LEASES, 10> lessee;  // the session's number, from 1
  Session sessions[SESSION_SETS * SESSION_WAYS];
  Application applications[APPLICATIONS];
  uint16_t hand, now;
  // Of the running request. Its blocks from `kept` on are locked until it ends, and then belong to nobody.
  uint16_t kept;
  uint8_t application, lease;

  float age(const Session& session) const { return (now - session.time) % TICKS + 0.5f; }
  Model& model(const Session& session) { return applications[session.application].model; }
  [[gnu::noinline]] float worth(const Session& session) { return model(session).forecast(session).worth(age(session)); }

  // Returns the number of slots.
  [[gnu::noinline]] uint32_t release(uint8_t from) {
    uint32_t slots = 0;
    for (uint8_t& slot : owner)
      if (slot == from) slot = NOBODY, slots++;
    return slots;
  }

  uint32_t end_lease(uint32_t ended) {
    lessee.set(ended, NONE);
    return release(FIRST_LEASE + ended);
  }

  [[gnu::noinline]] uint32_t lease_of(uint32_t number) const {
    uint32_t found = 0;
    while (found < LEASES && lessee.get(found) != number) found++;
    return found;
  }

  // The running request's lease is spared. Returns LEASES if there is no other.
  [[gnu::noinline]] uint32_t poorest_lease() {
    uint32_t poorest = LEASES;
    float least = 1e9;
    for (uint32_t other = 0; other < LEASES; other++) {
      uint32_t number = lessee.get(other);
      if (number == NONE || other == lease) continue;
      if (float found = worth(sessions[number - 1]); found < least) least = found, poorest = other;
    }
    return poorest;
  }

  uint32_t victim(const Request&) {
    for (uint32_t tries = 0; tries < 2; tries++) {
      for (uint32_t steps = 0; steps < SLOTS; steps++, hand = (hand + 1) % SLOTS)
        if (owner[hand] == NOBODY) return hand;
      if (uint32_t poorest = poorest_lease(); poorest < LEASES) end_lease(poorest);
    }
    return hand;
  }

  [[gnu::noinline]] void find_application(const Request& request, uint16_t tag) {
    auto* found = std::find_if(applications, applications + APPLICATIONS, [&](auto& one) { return one.tag == tag; });
    if (found == applications + APPLICATIONS) {
      found = std::min_element(applications, found, [](auto& one, auto& other) { return one.uses < other.uses; });
      *found = {.tag = tag, .shared = UINT8_MAX};
    }
    application = found - applications;
    // The system prompt is what all of the application's requests have in common.
    uint32_t common = found->uses ? request.hits : request.blocks;
    if (common < found->shared) {
      found->shared = common;
      release(1 + application);
    }
    found->uses += found->uses < UINT16_MAX;
  }

  // An empty entry, or else that of the session which is the least likely to teach anything soon.
  uint32_t make_entry(uint32_t first) {
    uint32_t poorest = first;
    float least = 1e9;
    for (uint32_t entry = first; entry < first + SESSION_WAYS; entry++) {
      const Session& session = sessions[entry];
      if (!session.tag) return entry;
      float found = (worth(session) + 0.0018f) / (30.f + age(session));
      if (found < least && lease_of(entry + 1) < LEASES) found += 1;  // It has blocks.
      if (found < least) least = found, poorest = entry;
    }
    model(sessions[poorest]).learn(sessions[poorest], age(sessions[poorest]), false);
    if (uint32_t held = lease_of(poorest + 1); held < LEASES) end_lease(held);
    return poorest;
  }

  [[gnu::noinline]] void find_session(const Request& request, uint64_t hash) {
    Application& own = applications[application];
    uint32_t first = uint32_t(hash) % SESSION_SETS * SESSION_WAYS, entry = first;
    uint32_t text = request.input_tokens / BLOCK_TOKENS - own.shared;
    Session next{.tag = (hash >> 32) % 2047 + 1, .application = application, .time = now % TICKS};
    next.answer = std::clamp(int(log_two(request.output_tokens + 1) * 0.6f - 1.7f), 0, int(ANSWERS - 1));
    next.length = std::min(int(log_two(text) * 1.1f), 7);

    auto matches = [&](const Session& other) { return other.tag == next.tag && other.application == application; };
    while (entry < first + SESSION_WAYS && !matches(sessions[entry])) entry++;
    if (entry == first + SESSION_WAYS) {
      entry = make_entry(first);
    } else {
      const Session& last = sessions[entry];
      own.model.learn(last, age(last), true);
      next.turn = std::min<uint32_t>(last.turn + 1, TURNS - 1);
      float pause = 5 * log_two(age(last) + 0.5f);
      next.pause = int(0.5f + (last.turn ? last.pause + 0.5f * (pause - last.pause) : pause));
      if (uint32_t held = lease_of(entry + 1); held < LEASES) {
        bool kept_too_much = end_lease(held) > request.hits - own.shared;
        own.spent = std::clamp(own.spent + (kept_too_much ? 2 : -2), 0, UINT8_MAX);
      }
    }
    sessions[entry] = next;

    if (text <= own.spent / 8) return;
    kept = own.shared + text - own.spent / 8;
    uint32_t free = lease_of(NONE);
    if (free == LEASES) end_lease(free = poorest_lease());
    lessee.set(lease = free, entry + 1);
  }

  void use(const Request& request, const Block& block) {
    now = request.time / 1000;
    if (block.position == 0) find_application(request, block.hash % UINT16_MAX + 1);
    uint32_t shared = applications[application].shared;
    if (block.position == shared && request.input_tokens / BLOCK_TOKENS > shared) find_session(request, block.hash);

    if (block.position < shared) owner[block.slot] = 1 + application;
    else owner[block.slot] = block.position < kept ? FIRST_LEASE + lease : LOCKED;

    if (block.position + 1 == request.blocks) {
      release(LOCKED);
      lease = LEASES, kept = 0;
    }
  }
};
