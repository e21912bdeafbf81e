#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "needsim/state.hpp"

namespace needsim {

/// While this many notices are unpolled, time does not move.
inline constexpr std::size_t kMostUnpolledNotices = 1'000'000;

/// Something that happened to one agent.
struct Notice {
  enum class Kind : std::uint8_t { kStarted, kFinished, kInterrupted, kEvent, kBegan, kEnded };

  /// Game hours since the start.
  double time = 0;
  std::int64_t world = 0;
  /// The agent's index, which a newcomer may since have taken, and its number, which none can.
  std::int64_t agent = 0;
  std::int64_t number = 0;
  Kind kind = Kind::kStarted;
  /// The places, in the present model, of the action or event and of the drive that the action
  /// serves. Each is kNone if there is none, or if a reload has taken it away.
  int subject = kNone;
  int drive = kNone;
  /// The action's or event's, even then. It is empty for a life.
  std::string name;
  /// For a trip, the place of the action that it is for, in the same way.
  int goal = kNone;
};

}  // namespace needsim
