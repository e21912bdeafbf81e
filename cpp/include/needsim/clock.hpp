#pragma once

#include <cstdint>

namespace needsim {

enum class GameSpeed : std::uint8_t { kPaused, kNormal, kFast };

/// Turns real seconds into game hours. Speed changes how many steps are taken, never their size.
class GameClock {
 public:
  GameSpeed speed() const { return speed_; }
  void set_speed(GameSpeed speed);

  /// 0 when paused, 1 at normal speed and `fast_multiplier` when fast.
  double time_multiplier() const;

  double fast_multiplier() const { return fast_multiplier_; }
  /// Throws std::invalid_argument unless it is finite and above 0.
  void set_fast_multiplier(double multiplier);

  /// Real seconds in a game hour at normal speed.
  double seconds_per_hour() const { return seconds_per_hour_; }
  /// Throws std::invalid_argument unless it is finite and above 0.
  void set_seconds_per_hour(double real_seconds);

  /// The game hours in a frame. Throws std::invalid_argument unless it is finite and 0 or more.
  double game_hours(double real_seconds) const;

 private:
  GameSpeed speed_ = GameSpeed::kNormal;
  double fast_multiplier_ = 8;
  double seconds_per_hour_ = 60;
};

/// A game time as whole steps and a part of one, so that summing frames never drifts.
struct GameTime {
  static constexpr double kOnBoundary = 1e-9;

  std::int64_t step = 0;
  /// The part of the next step that has passed. Within 1e-9 of 0 it is on the boundary.
  double fraction = 0;
  /// What rounding has dropped from `fraction`.
  double carry = 0;

  bool in_mid_step() const { return fraction > kOnBoundary; }
  /// `fraction` to about 1e-9, so that it does not depend on the frames; exactly 0 on a boundary.
  double into_step() const;
  /// The time `steps` later. Throws std::invalid_argument if that is negative or beyond counting.
  GameTime after(double steps) const;
};

}  // namespace needsim
