#include "state/scenario.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "needsim/errors.hpp"
#include "needsim/machine.hpp"

namespace needsim::detail {

void Scenario::compile(const Model& model, std::vector<Override> overrides) {
  for (const Override& given : overrides) {
    if (!given.numbers) continue;
    const Eigen::MatrixXd& numbers = *given.numbers;
    if ((numbers.rows() != 1 && numbers.rows() != population->worlds()) ||
        numbers.cols() > population->rows_per_world()) {
      throw ModelError(
          given.path + ": an array of shape (" + std::to_string(numbers.rows()) + ", " +
          std::to_string(numbers.cols()) + ") does not fit (worlds, agents) = (" +
          std::to_string(population->worlds()) + ", " + std::to_string(population->agents()) + ")");
    }
  }
  auto made = std::make_shared<const CompiledModel>(model, std::move(overrides),
                                                    population->types(), census());
  if (made->aggregate_reach() == Reach::kWorld) population->network();
  queries = std::make_shared<QueryCache>(made);
  compiled = std::move(made);
}

Census Scenario::census() const {
  return {
      {population->agents(), population->households()}, population->each_household(), has_absent};
}

void Scenario::note_absence(bool any) {
  has_absent = any;
  if (!compiled->serves(population->types(), census()))
    compile(compiled->model, compiled->overrides);
}

std::shared_ptr<ColumnStore> Scenario::blank(const ColumnStore& like, bool mid_step) const {
  return like.blank(compiled->step.columns.widths, mid_step);
}

void Scenario::adopt(StoredState& state, const CompiledModel& earlier) const {
  const std::vector<HeldAggregate>& before = earlier.step.held_aggregates;
  const std::vector<HeldAggregate>& now = compiled->step.held_aggregates;
  if (!state.columns->in_mid_step() || before == now) return;
  const Eigen::MatrixXd& old = state.columns->reals("held_aggregates");
  Eigen::MatrixXd held = Eigen::MatrixXd::Constant(old.rows(), std::ssize(now), kUnknown);
  for (Eigen::Index column = 0; column < held.cols(); ++column) {
    const auto found = std::ranges::find(before, now[column]);
    if (found != before.end()) held.col(column) = old.col(found - before.begin());
  }
  state.columns = state.columns->copy();
  state.columns->reals("held_aggregates") = std::move(held);
}

double Scenario::state_bytes() const {
  return ColumnStore::bytes(compiled->step.columns.widths, static_cast<double>(population->rows()),
                            static_cast<double>(population->worlds() * population->households()));
}

double Scenario::working_bytes(const Blueprint& blueprint, int threads) const {
  // A run writes a second state, so that the first is whole if it fails. A household that shares
  // anything is worked on whole, and all its agents may be waiting for their turns at once.
  constexpr double kTurnBytes = 256;
  const Reach widest = reach(blueprint.graph->reach());
  const std::int64_t units =
      population->worlds() * (widest == Reach::kWorld ? 1 : population->households());
  const int columns = blueprint.layout.columns + blueprint.layout.daily_columns +
                      (blueprint.aggregates.empty() ? 0 : blueprint.aggregates.back().column + 5);
  const double tile =
      static_cast<double>(std::max<std::int64_t>(population->largest_unit(widest), kLanes)) *
      ((8.0 * columns) + kTurnBytes);
  if (units == 1 || tile < 1e6) threads = 1;
  if (threads == 0) threads = usable_processors();
  return state_bytes() + (tile * static_cast<double>(std::min<std::int64_t>(threads, units)));
}

int Scenario::level_index(const std::string& name) const {
  if (const auto level = catalog().find_level(name)) return *level;
  throw UnknownName("unknown level " + quote(name) + suggest(name, catalog().level_names()));
}

}  // namespace needsim::detail
