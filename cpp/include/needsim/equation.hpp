#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "needsim/agent.hpp"
#include "needsim/expr.hpp"

namespace needsim {

struct DriveType;

/// One change that an action makes to a level, in that level's scale.
template <class Amount>
struct BasicOutputChange {
  std::string target;
  Amount amount{};
  /// "on_start", "on_finish", or "rates", whose amount is the rate times the action's hours.
  std::string timing;
};

/// An action as an agent would run it.
template <class Amount>
struct BasicMapping {
  std::string name;
  std::vector<BasicOutputChange<Amount>> output_changes;
};

using OutputChange = BasicOutputChange<double>;
using Mapping = BasicMapping<double>;
using OutputChangeBatch = BasicOutputChange<Eigen::ArrayXd>;
using MappingBatch = BasicMapping<Eigen::ArrayXd>;

/// Some of an equation's own numbers, by name.
using EquationFields = std::vector<std::pair<std::string, double>>;

/// Makes a DriveType's level a pure function of an agent's state.
///
/// How often a method is called is not promised. An equation may read earlier equation drives, but
/// not its own, later ones, `mood` or `random()`. What it throws passes through the simulation.
class DriveTypeEquation {
 public:
  DriveTypeEquation() = default;
  DriveTypeEquation(const DriveTypeEquation&) = default;
  DriveTypeEquation& operator=(const DriveTypeEquation&) = default;
  virtual ~DriveTypeEquation() = default;

  /// The raw level at which the drive is fully relieved. It must exceed the minimum.
  virtual double get_equation_max(const Agent& agent) const = 0;

  /// The quantity that the drive watches, in any scale. More is better.
  virtual double get_equation_raw_level(const Agent& agent) const = 0;

  /// How far the raw level would move because of one change that the action `mapping` makes.
  virtual double change_in_output_change(const Agent& agent, const DriveType& drive_type,
                                         const OutputChange& output_change,
                                         const Mapping& mapping) const = 0;

  /// The raw level at which the drive is maxed out. By default 0.
  virtual double get_equation_min(const Agent& agent) const;

  /// The drive's level, which the simulation clamps to 0..100. By default `equation_level`.
  virtual double get_equation_level(const Agent& agent) const;

  /// How far the level would move because of `output_change` or, when that is null, the whole
  /// action. Below 0 is relief. By default `equation_level_change` of `change_in_output_change`.
  virtual double calculate_equation_drive_level_change(const Agent& agent,
                                                       const DriveType& drive_type,
                                                       const Mapping& mapping,
                                                       const OutputChange* output_change) const;

  /// `get_equation_level` for each agent, with shape (agents,). Override it to work on arrays.
  virtual Eigen::ArrayXd levels(const AgentBatch& agents) const;

  /// The whole action's level change for each agent. Override it to work on arrays.
  virtual Eigen::ArrayXd level_changes(const AgentBatch& agents, const DriveType& drive_type,
                                       const MappingBatch& mapping) const;

  /// Whether several threads may call it at once. If not, the simulation uses the caller's alone.
  virtual bool concurrent() const { return true; }

  /// What error messages call this equation.
  virtual std::string class_name() const { return "DriveTypeEquation"; }

  /// The numbers that have paths, such as `worry.equation.plenty`. By default none.
  virtual EquationFields numeric_fields() const { return {}; }

  /// This equation with other values for some of those, for the agents to whom overrides give them.
  /// It is asked for each batch. By default it throws ModelError.
  virtual std::shared_ptr<const DriveTypeEquation> with_fields(const EquationFields& changed) const;

  /// What `method` returned. Throws SimulationError, naming the agent, unless it is finite.
  double require_finite(const Agent& agent, const char* method, double returned) const;
  /// The same for a batch, which must have one number for each agent.
  Eigen::ArrayXd require_finite(const AgentBatch& agents, const char* method,
                                Eigen::ArrayXd returned) const;

  /// Throws SimulationError, naming this class and the agent, unless `max` is above `min`.
  void require_span(const Agent& agent, double min, double max) const;

  /// Throws SimulationError that names this class, `method` and the agent, then says `problem`.
  [[noreturn]] void fail(const Agent& agent, const std::string& method,
                         const std::string& problem) const;
};

/// An equation given as expressions, which a simulation compiles into its batched step.
class ExpressionEquation final : public DriveTypeEquation {
 public:
  ExpressionEquation(Expr raw_level, Expr minimum, Expr maximum)
      : raw(std::move(raw_level)), min(std::move(minimum)), max(std::move(maximum)) {}

  double get_equation_max(const Agent& agent) const override { return agent.evaluate(max); }
  double get_equation_min(const Agent& agent) const override { return agent.evaluate(min); }
  double get_equation_raw_level(const Agent& agent) const override { return agent.evaluate(raw); }
  double change_in_output_change(const Agent& agent, const DriveType& /*drive_type*/,
                                 const OutputChange& output_change,
                                 const Mapping& /*mapping*/) const override {
    return agent.shift(raw, output_change.target, output_change.amount);
  }
  std::string class_name() const override { return "ExpressionEquation"; }

  Expr raw;
  Expr min;
  Expr max;
};

inline double clip(double number, double low, double high) {
  return std::min(std::max(number, low), high);
}

inline Eigen::ArrayXd clip(const Eigen::ArrayXd& numbers, const Eigen::ArrayXd& low,
                           const Eigen::ArrayXd& high) {
  return numbers.max(low).min(high);
}

/// The default level: 100 at `min` and below, falling straight to 0 at `max`.
template <class Number>
Number equation_level(const Number& raw, const Number& min, const Number& max) {
  // Dividing first makes it exact at both ends.
  return 100.0 - 100.0 * ((clip(raw, min, max) - min) / (max - min));
}

/// How far the default level moves when the clamped raw level moves by `change`.
template <class Number>
Number equation_level_change(const Number& raw, const Number& change, const Number& min,
                             const Number& max) {
  const Number moved = clip(raw, min, max) + change;
  return equation_level(moved, min, max) - equation_level(raw, min, max);
}

}  // namespace needsim
