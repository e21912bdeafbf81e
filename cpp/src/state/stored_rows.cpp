#include "state/stored_rows.hpp"

#include <algorithm>
#include <span>

namespace needsim::detail {
namespace {

/// The readable kind of state that a block's column belongs to, or kNone.
int kind_at(const BlockColumns& places, int column) {
  for (int id = 0; id < kColumnKinds; ++id) {
    const int within = column - places.firsts.at(id);
    if (kColumns.at(id).is_readable() && within >= 0 && within < places.widths.at(id)) return id;
  }
  return kNone;
}

}  // namespace

bool StoredRows::can_run(const Scenario& scenario, const Query& query) {
  const auto is_stored = [&](int column) {
    return column <= kAliveColumn || kind_at(scenario.catalog().columns, column) != kNone;
  };
  return scenario.population->agents() > 0 && query.columns &&
         std::ranges::all_of(*query.columns, is_stored);
}

StoredRows::StoredRows(const Scenario& scenario, const StoredState& state, const Query& query)
    : scenario_(scenario),
      stored_(*state.columns),
      query_(query),
      block_(columns_size(scenario.catalog().columns.count)) {
  describe_moment(scenario.catalog(), state.time.step, state.settled, state.settled,
                  moment_.data());
}

template <class Number>
void StoredRows::fill(int column, std::int64_t first, int lanes, const Number& number) {
  const std::int64_t agents = scenario_.population->agents();
  std::int64_t world = first / agents;
  std::int64_t agent = first % agents;
  for (double& lane : std::span(&block_[column_offset(column)], lanes)) {
    lane = static_cast<double>(number(world, agent));
    if (++agent == agents) {
      agent = 0;
      ++world;
    }
  }
}

void StoredRows::fetch(int column, std::int64_t first, int lanes) {
  const Population& population = *scenario_.population;
  if (column < kAliveColumn) {
    return fill(column, first, lanes, [&](std::int64_t world, std::int64_t agent) {
      return population.identity(column, world, agent);
    });
  }
  const BlockColumns& places = scenario_.catalog().columns;
  const int id = column == kAliveColumn ? ColumnId("living").id : kind_at(places, column);
  const Scope scope = kColumns.at(id).scope;
  stored_.visit(id, [&](const auto& matrix) {
    const auto* const numbers =
        matrix.col(column == kAliveColumn ? 0 : column - places.firsts.at(id)).data();
    if (scope == Scope::kAgent && stored_.extent(scope).room == population.agents()) {
      std::copy_n(numbers + first, lanes, &block_[column_offset(column)]);
      return;
    }
    fill(column, first, lanes, [&](std::int64_t world, std::int64_t agent) {
      const std::int64_t index = scope == Scope::kAgent ? agent : population.household_of(agent);
      return numbers[stored_.slot(scope, world, index)];
    });
  });
}

Frame StoredRows::run(std::int64_t first, int lanes) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): `can_run` has seen to it.
  for (const int column : *query_.columns) fetch(column, first, lanes);
  Frame frame{
      {block_.data(), nullptr, nullptr, moment_.data()}, nullptr, scenario_.population->seed()};
  run_with_scratch(query_.program, frame, scratch_, lanes);
  return frame;
}

}  // namespace needsim::detail
