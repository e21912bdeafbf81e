#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "lower/pulls.hpp"
#include "lower/step_code.hpp"

namespace needsim::detail {

/// Each store's slope in a step as a term, by the midpoint rule.
class Slopes {
 public:
  /// Something that stands as the decision saw it: the work column that keeps it, and its formula.
  struct Held {
    Term kept;
    Term fresh;
  };

  /// Adds to `checks` whatever a step must test of the rates.
  Slopes(Compiler& compiler, Layout& layout, std::vector<RateCheck>& checks);
  Slopes(const Slopes&) = delete;
  Slopes& operator=(const Slopes&) = delete;
  ~Slopes() = default;

  Term slope(int store);
  /// Whether its slope is known to read no other level.
  bool stands_alone(int store) const { return relaxing_.contains(store); }
  /// These two only after every `slope`.
  void check_loops();
  /// Its rate at the moment itself or, for a quick pull, its mean over the rest of the step.
  Term present_rate(int store);
  /// Clamped after the sum, so that a gain and a loss in one step net out. A rate that is not
  /// finite stops the step before the result is used.
  Term changed(int store, Term amount);
  Term moved(int store, Term rate, Term game_hours) { return changed(store, rate * game_hours); }
  /// What the slopes so far read, by name.
  const std::map<std::string, Held>& held() const { return held_; }

 private:
  /// The exact slope of a quick pull.
  struct Solution {
    Term applies;
    Term slope;
    /// Of the rate in mid-step.
    Term share;
  };

  Lowerer::View view(bool midpoint);
  Term hold(const std::string& name, const Formula& formula);
  Term half(int store);
  Pull pull_of(Term rate, Term level);
  Term with_feedback(Term term, Term level, bool of_means);
  std::vector<Term> tame_pulls(int store, std::vector<Term> rates);
  Term tame_pull(int store, int action);
  void add_check(int store, int action, Term is_too_quick);
  double width_of(int store) const;
  std::string pulling_path(int store, int action);

  std::vector<int> levels_in(int store) const;
  bool replaces(int action, int level) const;
  std::vector<int> actions_replacing(const std::vector<int>& levels) const;
  std::string rate_path(int level, int action) const;
  Term level_rate(Lowerer& lowerer, int level, int action) const;
  std::vector<Term> net_rates(const Compiler::Lowerers& lowerers, int store, bool is_checked);
  std::vector<Term> level_rates(const Compiler::Lowerers& lowerers, int level, bool is_checked);
  Term by_action(const std::vector<Term>& rates);

  Compiler& compiler_;
  const Catalog& catalog_;
  Graph& graph_;
  Layout& layout_;
  std::vector<RateCheck>& checks_;
  Compiler::Lowerers at_start_;
  Compiler::Lowerers at_middle_;
  std::map<std::string, Held> held_;
  std::map<int, Term> halves_;
  /// The stores whose rates read the state.
  std::vector<int> live_stores_;
  std::set<int> relaxing_;
  std::map<std::tuple<NodeId, NodeId, bool>, Term> with_feedback_;
  /// By store, and then by action or kNone.
  std::map<int, std::map<int, Solution>> solutions_;
};

}  // namespace needsim::detail
