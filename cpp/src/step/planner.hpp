#pragma once

#include <vector>

#include "step/effects.hpp"
#include "step/travel.hpp"

namespace needsim::detail {

/// Finds the chain of suppliers that leads to an action whose cost cannot be paid.
///
/// It searches breadth-first from the goal and reaches each action once, so it takes at most
/// (actions squared) steps at any depth, and a circle of suppliers simply runs out.
class Planner {
 public:
  Planner(Workspace& work, Effects& effects, Travel& travel)
      : work_(work), effects_(effects), travel_(travel) {}

  /// The best chain, the action to run first at the front and `goal` at the back; or none.
  /// `lacking` is the goal's shortage. The result lasts until the next call.
  const std::vector<int>& plan(Lane lane, int goal, const Shortage& lacking);
  /// The suppliers that the last search passed over, as their venues in mind were closed.
  const std::vector<int>& found_closed() const { return closed_; }

 private:
  /// A chain from the goal down to `action`.
  struct Link {
    int action;
    /// The link that this one supplies.
    int parent;
    /// The sum of T, less the goal's; and the parent's.
    double minutes;
    double parent_minutes;
    /// The store that it lacks in turn, or kNone if it can start.
    int lacking;
  };

  void extend(Lane lane, int first, int end);
  bool supplies(Lane lane, const Supplier& supplier, int store);

  Workspace& work_;
  Effects& effects_;
  Travel& travel_;
  /// Layer after layer, each in the order of its chains' actions counted from the goal.
  std::vector<Link> links_;
  /// For each action, its link, or kNone.
  std::vector<int> reached_;
  std::vector<int> chain_;
  std::vector<int> closed_;
};

}  // namespace needsim::detail
