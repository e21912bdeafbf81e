// Changing levels from outside. Each call checks all that it is given, and does all
// that can fail, before it changes anything.

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "api/parts.hpp"
#include "base/text.hpp"
#include "needsim/simulation.hpp"
#include "state/start.hpp"

namespace needsim {
namespace detail {
namespace {

/// A level being written, whose rows are agents or, for a stock, households.
class WrittenLevel {
 public:
  WrittenLevel(const Scenario& scenario, const std::string& name,
               const std::vector<std::int64_t>& rows, Eigen::Index numbers)
      : level(scenario.catalog().levels[scenario.level_index(name)]),
        catalog_(scenario.catalog()),
        rows_(rows) {
    if (level.equation != kNone) {
      throw std::invalid_argument(name + " is an equation drive, which is read-only; change what " +
                                  "its equation reads");
    }
    if (std::cmp_not_equal(rows.size(), numbers)) {
      throw std::invalid_argument("a write needs one number for each row");
    }
    const Population& population = *scenario.population;
    check_rows(rows, population.worlds() *
                         (level.is_stock() ? population.households() : population.agents()));
    if (level.is_stock()) capacities_ = capacities(scenario, level.store, &rows);
  }

  Scope scope() const { return level.is_stock() ? Scope::kHousehold : Scope::kAgent; }

  /// The most that the `index`th of the rows may hold, in the level's own scale.
  double max(Eigen::Index index) const { return level.is_stock() ? capacities_[index] : level.max; }

  double& stored(ColumnStore& columns, Eigen::Index index) const {
    if (!level.is_stock()) {
      return columns.reals("levels")(columns.slot(Scope::kAgent, rows_[index]), level.store);
    }
    return columns.reals("stocks")(columns.slot(Scope::kHousehold, rows_[index]),
                                   level.store - catalog_.first_stock);
  }

  double clamped(Eigen::Index index, double number) const {
    const Level& holder = catalog_.stored(level.store);
    return clip(number, holder.min, level.is_stock() ? max(index) : holder.max);
  }

  /// What the store holds when the level reads `number`.
  double to_store(double number) const {
    if (!level.synced) return number;
    const Level& holder = catalog_.stored(level.store);
    return (level.scale > 0 ? holder.min : holder.max) + (number * level.scale);
  }

  const Level& level;

 private:
  const Catalog& catalog_;
  const std::vector<std::int64_t>& rows_;
  Eigen::ArrayXd capacities_;
};

}  // namespace
}  // namespace detail

void Simulation::set(const std::string& level, const std::vector<std::int64_t>& rows,
                     const Eigen::ArrayXd& levels) {
  using detail::show;
  const detail::SimulationParts::Use parts(*parts_);
  const detail::WrittenLevel target(parts->scenario, level, rows, levels.size());
  for (Eigen::Index index = 0; index < levels.size(); ++index) {
    const double high = target.max(index);
    if (levels[index] >= target.level.min && levels[index] <= high) continue;
    throw std::invalid_argument(level + " must lie in " + show(target.level.min) + ".." +
                                show(high == detail::kLargest ? detail::kInfinity : high) +
                                ", not " + show(levels[index]) +
                                "; `change` adds an amount and clamps");
  }
  if (rows.empty()) return;
  detail::ColumnStore& columns = parts->writable(rows, target.scope());
  for (Eigen::Index index = 0; index < levels.size(); ++index) {
    target.stored(columns, index) = target.clamped(index, target.to_store(levels[index]));
  }
}

Eigen::ArrayXd Simulation::change(const std::string& level, const std::vector<std::int64_t>& rows,
                                  const Eigen::ArrayXd& amounts) {
  const detail::SimulationParts::Use parts(*parts_);
  const detail::WrittenLevel target(parts->scenario, level, rows, amounts.size());
  if (!amounts.allFinite()) {
    throw std::invalid_argument("a change to " + level + " must be finite, not NaN or infinite");
  }
  Eigen::ArrayXd changes(amounts.size());
  if (rows.empty()) return changes;
  detail::ColumnStore& columns = parts->writable(rows, target.scope());
  for (Eigen::Index index = 0; index < amounts.size(); ++index) {
    double& stored = target.stored(columns, index);
    const double before = stored;
    stored = target.clamped(index, before + (amounts[index] * target.level.scale));
    changes[index] = (stored - before) / target.level.scale;
  }
  return changes;
}

}  // namespace needsim
