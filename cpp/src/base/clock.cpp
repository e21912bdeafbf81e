#include "needsim/clock.hpp"

#include <cmath>
#include <stdexcept>
#include <string>

#include "base/text.hpp"

namespace needsim {
namespace {

/// Frames that add up to one time leave different rounding errors, which this grid removes. It is
/// 2^8 3^4 5^4 7 11, about 1 / kOnBoundary, so that the usual frames and steps lie exactly on it.
constexpr double kMomentsInAStep = 997'920'000;
/// Beyond this, a step's number would not be exact as a double.
constexpr double kMostSteps = 1e15;

double positive(const char* name, double number) {
  if (!(std::isfinite(number) && number > 0)) {
    throw std::invalid_argument(std::string(name) + " must be finite and above 0, not " +
                                detail::show(number));
  }
  return number;
}

}  // namespace

void GameClock::set_speed(GameSpeed speed) {
  if (speed > GameSpeed::kFast) throw std::invalid_argument("speed must be a GameSpeed");
  speed_ = speed;
}

double GameClock::time_multiplier() const {
  if (speed_ == GameSpeed::kPaused) return 0;
  return speed_ == GameSpeed::kFast ? fast_multiplier_ : 1;
}

void GameClock::set_fast_multiplier(double multiplier) {
  fast_multiplier_ = positive("fast_multiplier", multiplier);
}

void GameClock::set_seconds_per_hour(double real_seconds) {
  seconds_per_hour_ = positive("seconds_per_hour", real_seconds);
}

double GameClock::game_hours(double real_seconds) const {
  if (!(std::isfinite(real_seconds) && real_seconds >= 0)) {
    throw std::invalid_argument("real_seconds must be finite and 0 or more, not " +
                                detail::show(real_seconds));
  }
  return real_seconds * time_multiplier() / seconds_per_hour_;
}

double GameTime::into_step() const {
  return in_mid_step() ? std::round(fraction * kMomentsInAStep) / kMomentsInAStep : 0;
}

GameTime GameTime::after(double steps) const {
  if (!(steps >= 0 && steps + static_cast<double>(step) < kMostSteps)) {
    throw std::invalid_argument("cannot advance by " + detail::show(steps) +
                                " steps: time runs forward, for at most 1e15 steps");
  }
  if (steps == 0) return *this;
  double whole = std::floor(steps);
  double part = steps - whole;
  // A length that is whole but for the rounding of its own conversion adds no error.
  if (const double nearest = std::round(steps); std::abs(steps - nearest) <= 5e-16 * steps) {
    whole = nearest;
    part = 0;
  }
  const double added = part + carry;
  GameTime later{step + static_cast<std::int64_t>(whole), fraction + added, 0};
  const double kept = later.fraction - fraction;
  later.carry = (fraction - (later.fraction - kept)) + (added - kept);
  if (later.fraction >= 1 - kOnBoundary) {
    later.fraction -= 1;
    ++later.step;
  }
  return later;
}

}  // namespace needsim
