#include "api/parts.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "base/interruption.hpp"
#include "state/checks.hpp"
#include "state/stage.hpp"

namespace needsim::detail {

void SimulationParts::reshaped() noexcept {
  preview_.reset();
  scheduler_.reset();
  changed();
  agents = population().agents();
  worlds = population().worlds();
}

void SimulationParts::replace(Scenario given, StoredState next) noexcept {
  preview_.reset();
  scheduler_.reset();
  scenario = std::move(given);
  state = std::move(next);
  reshaped();
}

void SimulationParts::restore(StoredState next) {
  check_state(scenario, next);
  Scenario fitting = scenario;
  fitting.note_absence(next.columns->has_absent());
  replace(std::move(fitting), std::move(next));
}

ColumnStore& SimulationParts::writable() {
  if (state.is_behind()) state = preview().kept();
  changed();
  return state.writable();
}

void SimulationParts::advance(GameTime target, Meter* meter, const Poll& poll, bool chooses) {
  if (target.step == state.time.step) {
    state.time = target;
    return;
  }
  try {
    run_steps(target, meter, poll, chooses);
  } catch (const Interruption&) {
    throw;
  } catch (...) {
    // The fault may lie in the part of the step that earlier frames only counted. Showing that
    // part then takes the time back to before it.
    try {
      if (state.is_behind()) preview().for_each_tile([](Tile& /*tile*/) {});
    } catch (const Interruption&) {
      throw;
    } catch (...) {  // NOLINT(bugprone-empty-catch): the first error is the one to report.
    }
    throw;
  }
}

void SimulationParts::run_steps(GameTime target, Meter* meter, const Poll& poll, bool chooses) {
  constexpr std::int64_t kSmallRows = 65'536;
  changed();
  const bool is_small = population().rows() <= kSmallRows;
  if (!is_small) preview_.reset();
  if (meter != nullptr || !is_small)
    return Scheduler(scenario, pacing, meter).run(state, target, poll, chooses);
  if (!scheduler_) scheduler_ = std::make_unique<Scheduler>(scenario, pacing, nullptr);
  scheduler_->run(state, target, poll, chooses);
}

void SimulationParts::read(const Query& query, double* out) {
  preview(query.reach).for_each_tile([&](Tile& tile) {
    run_query(tile, query, [&](const Block& block, const Frame& frame) {
      const std::int64_t* const rows = tile.rows(block);
      for (int lane = 0; lane < block.lanes; ++lane) {
        out[rows[lane]] = query.first_output(frame, lane);
      }
    });
  });
}

void SimulationParts::read_stock(int store, double* out) {
  const std::int64_t households = population().households();
  preview().for_each_tile([&](Tile& tile) {
    for (int index = 0; index < tile.lanes();) {
      const Lane lane = tile.lane_at(index);
      out[(lane.whole<std::int64_t>(kWorldColumn) * households) + lane.whole(kHouseholdColumn)] =
          lane.at(store_column(store));
      index = tile.household(lane).end;
    }
  });
}

void check_rows(std::span<const std::int64_t> rows, std::int64_t count) {
  for (const std::int64_t row : rows) {
    if (row < 0 || row >= count) {
      throw std::out_of_range("there is no row " + std::to_string(row) + "; there are " +
                              std::to_string(count));
    }
  }
}

}  // namespace needsim::detail
