#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "needsim/expr.hpp"

namespace needsim {

namespace detail {
class Snapshot;
}

/// A read-only view of one agent, safe to keep.
///
/// One from Simulation::agent follows the simulation. One given to an equation keeps showing the
/// moment of that call.
class Agent {
 public:
  using Seat = std::pair<std::shared_ptr<detail::Snapshot>, int>;

  explicit Agent(Seat seat) : seat_(std::move(seat)) {}
  explicit Agent(std::function<Seat()> follow) : follow_(std::move(follow)) {}

  /// A level in its own scale, a parameter or a numeric path. Throws UnknownName.
  double operator[](const std::string& name) const;
  /// An expression's value for this agent. Throws ModelError.
  double evaluate(const Expr& expression) const;
  /// How far `expression` would move if `amount` were added, unclamped, to the level `target`.
  double shift(const Expr& expression, const std::string& target, double amount) const;

  double mood() const { return (*this)["mood"]; }
  /// The action's name, as `doing` sees it, or "idle".
  std::string action() const;
  std::optional<std::string> name() const;
  std::optional<std::string> type() const;
  /// The index within its world.
  std::int64_t index() const;
  std::int64_t world() const;
  /// Game hours since the start.
  double time() const { return (*this)["time"]; }
  /// The time of day, 0 <= hour < 24.
  double hour() const { return (*this)["hour"]; }

 private:
  friend class DriveTypeEquation;
  /// Its world's place in the simulation. `world` is the index under which that world draws.
  std::int64_t world_place() const;
  Seat seat() const { return follow_ ? follow_() : seat_; }

  Seat seat_;
  std::function<Seat()> follow_;
};

/// Several agents at one moment, for an equation that works on arrays. Safe to keep.
class AgentBatch {
 public:
  AgentBatch(std::shared_ptr<detail::Snapshot> snapshot, std::vector<int> lanes)
      : snapshot_(std::move(snapshot)), lanes_(std::move(lanes)) {}

  Eigen::Index size() const { return static_cast<Eigen::Index>(lanes_.size()); }
  /// Throws std::out_of_range unless 0 <= position < size().
  Agent at(Eigen::Index position) const;

  /// As for Agent, with shape (size,).
  Eigen::ArrayXd operator[](const std::string& name) const;
  Eigen::ArrayXd evaluate(const Expr& expression) const;
  Eigen::ArrayXd shift(const Expr& expression, const std::string& target,
                       const Eigen::ArrayXd& amounts) const;

 private:
  std::shared_ptr<detail::Snapshot> snapshot_;
  std::vector<int> lanes_;
};

}  // namespace needsim
