#include "state/exchange.hpp"

#include <algorithm>
#include <utility>

#include "state/checks.hpp"

namespace needsim::detail {
namespace {

// State has members of its own for the kinds of the first release. This list is closed, and any
// other kind is in State::others.
constexpr int kLevelsId = ColumnId("levels").id;
constexpr int kStocksId = ColumnId("stocks").id;

/// Calls `visit(id, matrix, first)` for each kind that lies in a matrix from the column `first` on.
template <class AnyState, class Visit>
void for_each_matrix(const Catalog& catalog, AnyState& state, const Visit& visit) {
  visit(kLevelsId, state.levels, 0);
  visit(kStocksId, state.levels, catalog.first_stock);
  visit(ColumnId("ended_minutes").id, state.ended_minutes, 0);
  if (state.settled > 0) visit(ColumnId("held").id, state.held, 0);
}

template <class Visit>
void for_each_activity_member(const Visit& visit) {
  visit(ColumnId("started_minutes").id, &Activity::started_minutes);
  visit(ColumnId("due_minutes").id, &Activity::due_minutes);
  visit(ColumnId("paid_minutes").id, &Activity::paid_minutes);
  visit(ColumnId("action").id, &Activity::action);
  visit(ColumnId("drive").id, &Activity::drive);
  visit(ColumnId("running").id, &Activity::running);
  visit(ColumnId("urgent").id, &Activity::urgent);
}

bool is_other(const ColumnKind& kind) { return kind.since_format > 1; }

std::int64_t household_of_row(const Population& population, std::int64_t row) {
  return (row / population.rows_per_world() * population.households()) +
         population.household_of(row % population.rows_per_world());
}

bool has_shape(const Eigen::MatrixXd& matrix, std::int64_t rows, int columns) {
  return matrix.rows() == rows && matrix.cols() == columns;
}

/// One number a household, from a column that repeats it in each of its rows.
Eigen::ArrayXd once_a_household(const Population& population, const Eigen::ArrayXd& repeated,
                                const std::string& name) {
  Eigen::ArrayXd numbers(population.worlds() * population.households());
  for (std::int64_t row = 0; row < repeated.size(); ++row) {
    numbers[household_of_row(population, row)] = repeated[row];
  }
  bool differs = false;
  for (std::int64_t row = 0; row < repeated.size(); ++row) {
    differs = differs || numbers[household_of_row(population, row)] != repeated[row];
  }
  require_of_state(!differs, name + " is out of range, or differs within a household");
  return numbers;
}

}  // namespace

State to_public(const Scenario& scenario, const StoredState& state) {
  const Catalog& catalog = scenario.catalog();
  const Population& population = *scenario.population;
  const ColumnStore& columns = *state.columns;
  const std::int64_t rows = population.rows();
  State made{.time = state.time,
             .settled = state.settled,
             .levels = Eigen::MatrixXd(rows, catalog.store_count()),
             .ended_minutes = Eigen::MatrixXd(rows, catalog.action_count()),
             .activities = std::vector<Activity>(rows),
             .pending = by_row(population, state.pending),
             .interrupted = by_row(population, state.interrupted)};
  if (state.settled > 0) made.held.resize(rows, catalog.equation_count() + 1);
  for_each_matrix(catalog, made, [&](int id, Eigen::MatrixXd& matrix, int first) {
    for (int column = 0; column < columns.width(id); ++column) {
      const Eigen::ArrayXd numbers = columns.get(id, column);
      const double of_nobody =
          id == kLevelsId ? catalog.stored(column).min : kColumns.at(id).initial;
      for (std::int64_t row = 0; row < rows; ++row) {
        matrix(row, first + column) = id == kStocksId ? numbers[household_of_row(population, row)]
                                      : numbers.size() > 0 ? numbers[row]
                                                           : of_nobody;
      }
    }
  });
  for_each_activity_member([&]<class Member>(int id, Member Activity::* member) {
    const Eigen::ArrayXd numbers = columns.get(id, 0);
    for (Eigen::Index row = 0; row < numbers.size(); ++row) {
      made.activities[row].*member = static_cast<Member>(numbers[row]);
    }
  });
  for (int id = 0; id < kColumnKinds; ++id) {
    const ColumnKind& kind = kColumns.at(id);
    if (!is_other(kind) || !columns.has(id)) continue;
    Eigen::MatrixXd& matrix = made.others[std::string(kind.name)];
    matrix.resize(columns.worlds() * columns.extent(kind.scope).count, columns.width(id));
    for (int column = 0; column < matrix.cols(); ++column)
      matrix.col(column) = columns.get(id, column);
  }
  return made;
}

StoredState from_public(const Scenario& scenario, const State& state, const ColumnStore& like) {
  const Catalog& catalog = scenario.catalog();
  const Population& population = *scenario.population;
  const std::int64_t rows = population.rows();
  const std::string other_shape = "it has other agents, levels or actions";
  require_of_state(
      has_shape(state.levels, rows, catalog.store_count()) &&
          has_shape(state.ended_minutes, rows, catalog.action_count()) &&
          std::ssize(state.activities) == rows &&
          (!(state.settled > 0) || has_shape(state.held, rows, catalog.equation_count() + 1)),
      other_shape);
  StoredState made{state.time, state.settled, scenario.blank(like, state.settled > 0),
                   by_key(population, state.pending), by_key(population, state.interrupted)};
  ColumnStore& columns = *made.columns;
  for_each_matrix(catalog, state, [&](int id, const Eigen::MatrixXd& matrix, int first) {
    for (int column = 0; column < columns.width(id); ++column) {
      Eigen::ArrayXd numbers = matrix.col(first + column);
      if (id == kStocksId)
        numbers = once_a_household(population, numbers, catalog.stored(first + column).name);
      columns.set(id, column, numbers);
    }
  });
  for_each_activity_member([&](int id, auto member) {
    Eigen::ArrayXd numbers(rows);
    for (Eigen::Index row = 0; row < rows; ++row) numbers[row] = state.activities[row].*member;
    columns.set(id, 0, numbers);
  });
  for (int id = 0; id < kColumnKinds; ++id) {
    if (is_other(kColumns.at(id))) columns.fill_initial(id);
  }
  for (const auto& [name, matrix] : state.others) {
    const auto* kind = std::ranges::find(kColumns, name, &ColumnKind::name);
    const auto id = static_cast<int>(kind - kColumns.begin());
    require_of_state(kind != kColumns.end() && is_other(*kind) && columns.has(id),
                     "it holds '" + name + "', which is no kind of state");
    require_of_state(
        has_shape(matrix, columns.worlds() * columns.extent(kind->scope).count, columns.width(id)),
        other_shape);
    for (int column = 0; column < matrix.cols(); ++column)
      columns.set(id, column, matrix.col(column).array());
  }
  return made;
}

}  // namespace needsim::detail
