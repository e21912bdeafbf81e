#pragma once

#include <span>
#include <vector>

#include "step/effects.hpp"

namespace needsim::detail {

/// Those who would start one action together, with the seats and the stocks that they would take.
/// Nothing changes until they do.
class Party {
 public:
  struct Member {
    int lane = 0;
    /// The drive that it would serve, and whether that is critical.
    int drive = kNone;
    bool urgent = false;
  };

  Party(Workspace& work, Effects& effects) : work_(work), effects_(effects) {}

  /// Makes it empty.
  void gather_for(int action);
  /// Whether the agent has a seat and can pay, after what the members would take.
  bool would_admit(Lane lane) {
    return effects_.seats.has_room(lane, action_, seats_) &&
           !effects_.shortage(lane, action_, promised_);
  }
  /// Adds one for whom that holds. The first is the host.
  bool admit(const Member& member);
  bool is_full() const { return std::ssize(members_) == work_.code.actions[action_].participants; }
  /// Starts the action for all.
  void start();

  std::span<const Member> members() const { return members_; }
  int seats_promised() const { return seats_; }
  /// By store.
  std::span<const double> promised() const { return promised_; }

 private:
  Workspace& work_;
  Effects& effects_;
  int action_ = 0;
  std::vector<Member> members_;
  int seats_ = 0;
  std::vector<double> promised_;
};

}  // namespace needsim::detail
