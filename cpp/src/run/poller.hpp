#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "needsim/simulation.hpp"

namespace needsim::detail {

/// Calls a Poll no more often than its interval.
class Poller {
 public:
  using Clock = std::chrono::steady_clock;

  Poller(const Poll& poll, Clock::duration interval, std::int64_t first_step,
         std::int64_t last_step)
      : poll_(poll),
        interval_(interval),
        first_step_(static_cast<double>(first_step)),
        steps_(static_cast<double>(last_step - first_step)) {}

  void offer(double step) {
    if (!poll_) return;
    const Clock::time_point now = Clock::now();
    if (due_ == Clock::time_point{}) due_ = now + interval_;
    if (now < due_) return;
    due_ = now + interval_;
    done_ = std::max(done_, (step - first_step_) / steps_);
    poll_(done_);
  }

 private:
  const Poll& poll_;
  Clock::duration interval_;
  double first_step_;
  double steps_;
  double done_ = 0;
  Clock::time_point due_;
};

}  // namespace needsim::detail
