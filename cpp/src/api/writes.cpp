// Changing levels from outside. Each call checks all that it is given, and does all
// that can fail, before it changes anything.

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "api/parts.hpp"
#include "base/text.hpp"
#include "needsim/simulation.hpp"
#include "state/levels.hpp"

namespace needsim {
namespace detail {
namespace {

/// A level being written, whose rows are agents or, for a stock, households.
class WrittenLevel {
 public:
  WrittenLevel(SimulationParts& parts, const std::string& name,
               const std::vector<std::int64_t>& rows, Eigen::Index numbers)
      : level(parts.catalog().levels[parts.scenario.level_index(name)]),
        parts_(parts),
        rows_(rows),
        hours_(parts.hours_into_step()) {
    if (level.equation != kNone) {
      throw std::invalid_argument(name + " is an equation drive, which is read-only; change what " +
                                  "its equation reads");
    }
    if (std::cmp_not_equal(rows.size(), numbers)) {
      throw std::invalid_argument("a write needs one number for each row");
    }
    const Population& population = parts.population();
    check_rows(rows, population.worlds() *
                         (level.is_stock() ? population.households() : population.agents()));
    parts.store();
  }

  /// The most that the `index`th of the rows may hold, in the level's own scale.
  double max(Eigen::Index index) {
    if (!level.is_stock()) return level.max;
    locate(index);
    return Levels(parts_.scenario, *place_.tile, 0).most(level.store, place_.lane);
  }

  /// Gives its store `change(what that holds)`, clamped, and returns by how much it moved.
  template <class Change>
  double write(Eigen::Index index, const Change& change) {
    const int end = locate(index);
    const Levels levels(parts_.scenario, *place_.tile, hours_);
    const double before = levels.get(level.store, place_.lane);
    const double after = clip(change(before), parts_.catalog().stored(level.store).min,
                              levels.most(level.store, place_.lane));
    for (int lane = place_.lane; lane < end; ++lane) levels.set(level.store, lane, after);
    return after - before;
  }

  /// What the store holds when the level reads `number`.
  double to_store(double number) const {
    if (!level.synced) return number;
    const Level& holder = parts_.catalog().stored(level.store);
    return (level.scale > 0 ? holder.min : holder.max) + (number * level.scale);
  }

  const Level& level;

 private:
  /// Finds the first lane of the `index`th of the rows, and returns the one after its last.
  int locate(Eigen::Index index) {
    const Population& population = parts_.population();
    const Span span = level.is_stock() ? population.household_span(rows_[index])
                                       : Span{population.position_of(rows_[index]), 1};
    place_ = parts_.state.store->locate(span.first);
    return place_.lane + static_cast<int>(span.count);
  }

  SimulationParts& parts_;
  const std::vector<std::int64_t>& rows_;
  double hours_;
  Store::Place place_;
};

}  // namespace
}  // namespace detail

void Simulation::set(const std::string& level, const std::vector<std::int64_t>& rows,
                     const Eigen::ArrayXd& levels) {
  using detail::show;
  const detail::SimulationParts::Use parts(*parts_);
  detail::WrittenLevel target(*parts, level, rows, levels.size());
  for (Eigen::Index index = 0; index < levels.size(); ++index) {
    const double high = target.max(index);
    if (levels[index] >= target.level.min && levels[index] <= high) continue;
    throw std::invalid_argument(level + " must lie in " + show(target.level.min) + ".." +
                                show(high == detail::kLargest ? detail::kInfinity : high) +
                                ", not " + show(levels[index]) +
                                "; `change` adds an amount and clamps");
  }
  parts->will_change();
  for (Eigen::Index index = 0; index < levels.size(); ++index)
    target.write(index, [&](double /*before*/) { return target.to_store(levels[index]); });
}

Eigen::ArrayXd Simulation::change(const std::string& level, const std::vector<std::int64_t>& rows,
                                  const Eigen::ArrayXd& amounts) {
  const detail::SimulationParts::Use parts(*parts_);
  detail::WrittenLevel target(*parts, level, rows, amounts.size());
  if (!amounts.allFinite()) {
    throw std::invalid_argument("a change to " + level + " must be finite, not NaN or infinite");
  }
  Eigen::ArrayXd changes(amounts.size());
  const double scale = target.level.scale;
  parts->will_change();
  for (Eigen::Index index = 0; index < amounts.size(); ++index) {
    changes[index] = target.write(index, [&](double before) {
      return before + (amounts[index] * scale);
    }) / scale;
  }
  return changes;
}

}  // namespace needsim
