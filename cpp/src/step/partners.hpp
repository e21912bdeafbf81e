#pragma once

#include <vector>

#include "step/party.hpp"

namespace needsim::detail {

/// Throws SimulationError unless the agent's score and relief for the option are finite.
void require_finite(const Workspace& work, const Option& option, Lane lane);

/// Finds a host's partners in its household, during one decision.
///
/// Those who may be asked are put in order once for each household and action. Whoever is out for
/// the rest of the phase leaves that queue, so all the hosts together pass over it about once.
class Partners {
 public:
  Partners(Workspace& work, Effects& effects)
      : party(work, effects), work_(work), effects_(effects), queues_(work.code.actions.size()) {}

  /// Forgets the last decision.
  void open();
  /// All that a mate needs of that.
  void forget() {
    for (const int action : work_.code.joint_actions) queues_[action].household = kNone;
  }
  /// Notes who in a block may be asked. Its `detail` must have run.
  void note_free(Block& block) const;
  /// One whose top option is critical is asked only for that option's action.
  void note_pressed(Lane lane, int action) const;
  /// Nobody is asked who has started something.
  void note_started(Lane lane) const { note_pressed(lane, kNone); }

  /// Fills `party`, if enough will join a host who has a seat and can pay.
  bool find(const Party::Member& host, int action);
  /// The agent's best option for an action, whatever the threshold; or null.
  const Option* best_option(Lane lane, int action) const;

  Party party;
  /// Whether the last search ended because somebody who was free had no seat.
  bool lacked_seats = false;

 private:
  struct Asked {
    Party::Member member;
    /// The next in the queue.
    int next;
    double score;
    double paid_minutes;
  };
  struct Queue {
    int household = kNone;
    std::vector<Asked> asked;
    int first = 0;
    /// For each entry of `on_start`, the least that it costs any of them.
    std::vector<double> least_costs;
  };

  void line_up(Queue& queue, const HouseholdLanes& household, int action);
  bool could_anyone_pay(const Queue& queue, Lane host, int action) const;

  Workspace& work_;
  Effects& effects_;
  /// By action.
  std::vector<Queue> queues_;
};

}  // namespace needsim::detail
