#include "api/parts.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "base/interruption.hpp"
#include "state/checks.hpp"
#include "state/stage.hpp"

namespace needsim::detail {

StoredState& SimulationParts::state(const Poll& poll) {
  if (resident_) resident_->store();
  if (has_backlog()) catch_up(poll);
  return state_;
}

void SimulationParts::catch_up(const Poll& poll) {
  Poller poller(poll, pacing.poll_interval, time().step, time().step + 1);
  changed_only(nullptr);
  try {
    backlog_->catch_up(poller);
  } catch (...) {
    forget_views();
    throw;
  }
  backlog_.reset();
}

Preview& SimulationParts::preview(Reach also) {
  state();
  if (!preview_ || preview_->reach < also)
    preview_ = std::make_unique<Preview>(scenario, state_, also);
  return *preview_;
}

Agent::Seat SimulationParts::seat(std::int64_t row) {
  const bool reads_others = scenario.compiled->aggregate_reach() > Reach::kAgent;
  Agent::Seat made;
  const auto take = [&](Tile& tile, int index) {
    const Lane lane = tile.lane_at(index);
    made = reads_others ? Agent::Seat{std::make_shared<Snapshot>(tile, tile.blocks()), index}
                        : Agent::Seat{std::make_shared<Snapshot>(tile, std::span(&lane.block, 1)),
                                      lane.index};
  };
  if (!reads_others && shows_resident(Reach::kAgent)) {
    take(resident_->worker().tile, static_cast<int>(population().position_of(row)));
  } else if (const auto unit = has_backlog() ? select_for_backlog({&row, 1}) : std::nullopt) {
    work_in_backlog(unit->spans, [&](Worker& worker) {
      take(worker.tile, unit->lanes[0]);
      return false;
    });
  } else {
    Preview& shown = preview();
    shown.for_each_tile({&row, 1}, [&](Tile& tile) {
      make_ready(tile, tile.catalog.has_external ? kByEquations : 0, tile.moment());
      if (!reads_others) return take(tile, shown.lane_of(row));
      made = {shown.snapshot(), shown.lane_of(row)};
    });
  }
  return made;
}

RunningActions& SimulationParts::running() {
  if (running_ && running_in_mid_step_ == is_in_mid_step()) return *running_;
  RunningActions found(population().rows());
  const bool is_loaded = shows_resident(Reach::kAgent) && resident_->is_ahead();
  // A partial advance starts and ends nothing, so all that the columns may lack is a decision.
  if (is_loaded || (state().settled == 0 && is_in_mid_step())) {
    show_all(Reach::kAgent, [&](Worker& worker) { found.take(worker.tile); });
  } else {
    found.take(*state_.columns);
  }
  running_in_mid_step_ = is_in_mid_step();
  return running_.emplace(std::move(found));
}

std::optional<Selection> SimulationParts::select_for_backlog(
    std::span<const std::int64_t> rows) const {
  // An equation written outside the model must be asked now, as it may later answer otherwise.
  const std::int64_t most = population().rows() / kRowsForEachOfAFew;
  if (!state_.is_behind() || scenario.catalog().has_external || population().rows() <= kLanes ||
      rows.empty() || std::ssize(rows) > most) {
    return std::nullopt;
  }
  Selection selection = population().select(rows, scenario.reach());
  return selection.count <= most ? std::optional(std::move(selection)) : std::nullopt;
}

ColumnStore* SimulationParts::work_in_backlog(std::span<const Span> units,
                                              const std::function<bool(Worker&)>& work) {
  if (resident_) resident_->store();
  if (backlog_ && backlog_->is_full()) state();
  if (!backlog_) backlog_ = std::make_unique<Backlog>(scenario, state_);
  Worker* worker = nullptr;
  try {
    worker = &backlog_->show(units);
  } catch (...) {
    forget_views();
    throw;
  }
  if (!work(*worker)) return nullptr;
  ColumnStore& columns = backlog_->keep(units);
  changed_only(&worker->tile);
  return &columns;
}

ColumnStore& SimulationParts::writable(std::span<const std::int64_t> indices, Scope scope) {
  if (state_.is_behind()) {
    std::vector<std::int64_t> members;
    for (const std::int64_t index : scope == Scope::kHousehold ? indices : indices.first(0))
      members.push_back(population().row_at(population().household_span(index).first));
    if (const auto units = select_for_backlog(scope == Scope::kAgent ? indices : members))
      return *work_in_backlog(units->spans, [](Worker& /*worker*/) { return true; });
  }
  if (state().is_behind()) state_ = preview().kept();
  changed_only(nullptr);
  return state_.writable();
}

void SimulationParts::forget_views() noexcept {
  if (preview_ && preview_->reach > scenario.reach()) preview_.reset();
  if (preview_) preview_->forget();
  running_.reset();
}

void SimulationParts::changed() noexcept {
  forget_views();
  if (resident_) resident_->forget();
  is_as_built = false;
}

void SimulationParts::changed_only(Tile* tile) noexcept {
  std::optional<RunningActions> kept = std::move(running_);
  changed();
  if (!kept || running_in_mid_step_ != is_in_mid_step()) return;
  running_ = std::move(kept);
  if (tile != nullptr) running_->take(*tile);
}

void SimulationParts::reshaped() noexcept {
  resident_.reset();
  backlog_.reset();
  preview_.reset();
  scheduler_.reset();
  changed();
  agents = population().agents();
  worlds = population().worlds();
}

void SimulationParts::replace(Scenario given, StoredState next) noexcept {
  resident_.reset();
  backlog_.reset();
  preview_.reset();
  scheduler_.reset();
  scenario = std::move(given);
  state_ = std::move(next);
  reshaped();
}

void SimulationParts::restore(StoredState next) {
  check_state(scenario, next);
  Scenario fitting = scenario;
  fitting.note_absence(next.columns->has_absent());
  replace(std::move(fitting), std::move(next));
}

void SimulationParts::advance(GameTime target, Meter* meter, const Poll& poll,
                              const Policy& policy) {
  if (target.step == time().step) {
    state_.time = target;
    return;
  }
  try {
    run_steps(target, meter, poll, policy);
  } catch (const Interruption&) {
    throw;
  } catch (...) {
    // The fault may lie in the part of the step that earlier frames only counted. Showing that
    // part then takes the time back to before it.
    try {
      if (state_.is_behind()) preview().for_each_tile([](Tile& /*tile*/) {});
    } catch (const Interruption&) {
      throw;
    } catch (...) {  // NOLINT(bugprone-empty-catch): the first error is the one to report.
    }
    throw;
  }
}

void SimulationParts::run_steps(GameTime target, Meter* meter, const Poll& poll, Policy policy) {
  constexpr std::int64_t kSmallRows = 65'536;
  // Beyond this, loading tiles that fit the nearest cache is repaid.
  constexpr std::int64_t kFewSteps = 16;
  if (has_backlog()) catch_up(poll);
  if (meter == nullptr && target.step - time().step <= kFewSteps &&
      (resident_ || Resident::suits(scenario))) {
    step_resident(target, poll, policy);
    if (time().step == target.step) return;
  }
  state();
  changed();
  const bool is_small = population().rows() <= kSmallRows;
  if (!is_small) preview_.reset();
  if (meter != nullptr || !is_small)
    return Scheduler(scenario, pacing, meter).run(state_, target, poll, policy);
  if (!scheduler_) scheduler_ = std::make_unique<Scheduler>(scenario, pacing, nullptr);
  scheduler_->run(state_, target, poll, policy);
}

void SimulationParts::step_resident(GameTime target, const Poll& poll, Policy& policy) {
  if (!resident_) resident_ = std::make_unique<Resident>(scenario, state_);
  forget_views();
  is_as_built = false;
  Poller poller(poll, pacing.poll_interval, time().step, target.step);
  try {
    for (; time().step < target.step; policy.orders = {}) resident_->step(policy, poller);
  } catch (const SimulationError&) {
    if (poller.has_thrown()) throw;
    // A Scheduler will meet it too, and so which of several is named does not depend on the call.
    return;
  }
  state_.time = target;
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
