#include "run/scheduler.hpp"

#include <algorithm>
#include <functional>

#include "needsim/machine.hpp"
#include "step/orders.hpp"

namespace needsim::detail {
namespace {

const Blueprint& blueprint_of(const Scenario& scenario, const Meter* meter) {
  return meter != nullptr ? meter->totals.blueprint() : scenario.compiled->step.blueprint;
}

/// Whether that many steps are over in a small part of a second, even if everybody weighs and plans
/// for every option in each.
bool is_brief(const Scenario& scenario, int steps) {
  constexpr double kMostWork = 5e7;
  const StepCode& code = scenario.compiled->step;
  double work = static_cast<double>(code.options.size() + code.events.size() + 1);
  if (!std::ranges::all_of(code.suppliers, &std::vector<Supplier>::empty))
    work *= static_cast<double>(code.actions.size() * code.actions.size());
  return steps <= Scheduler::kFewSteps &&
         work * steps * static_cast<double>(scenario.population->rows()) <= kMostWork;
}

}  // namespace

Scheduler::Scheduler(const Scenario& scenario, const Pacing& pacing, Meter* meter)
    : team(scenario, blueprint_of(scenario, meter)),
      scenario_(scenario),
      pacing_(pacing),
      meter_(meter),
      moment_size_(blueprint_of(scenario, meter).layout.moment_size),
      timetable_(scenario.catalog(), blueprint_of(scenario, meter)) {}

/// Long enough that a backup costs little, and short enough that Ctrl-C loses little.
int Scheduler::slice_steps() const {
  const bool external = scenario_.catalog().has_external;
  const std::int64_t for_work = (external ? 100'000 : 50'000'000) / scenario_.population->rows();
  const std::int64_t for_cache = 65'536 / moment_size_;
  return static_cast<int>(std::max<std::int64_t>(
      std::min(std::max<std::int64_t>(for_work, external ? 16 : 1024), for_cache), 1));
}

int Scheduler::thread_count(int steps) const {
  constexpr std::int64_t kAgentStepsWorthAThread = 100'000;
  const Catalog& catalog = scenario_.catalog();
  for (const EquationDrive& equation : catalog.equations) {
    if (!catalog.drive_type(equation).equation->concurrent()) return 1;
  }
  std::int64_t count = scenario_.population->rows() * steps / kAgentStepsWorthAThread;
  if (pacing_.threads > 0 && steps > kFewSteps) count = pacing_.threads;
  if (count > 1)
    count =
        std::min<std::int64_t>(count, pacing_.threads > 0 ? pacing_.threads : usable_processors());
  return static_cast<int>(std::clamp<std::int64_t>(count, 1, 1024));
}

Task Scheduler::task_for_all(StoredState& state, int steps, Poller& poller) {
  tiles_.clear();
  for (Tile& tile : state.store->tiles()) tiles_.push_back(&tile);
  return {.tiles = tiles_,
          .steps = steps,
          .threads = thread_count(steps),
          .is_sure = meter_ == nullptr && !scenario_.compiled->step.may_fault() &&
                     is_brief(scenario_, steps),
          .poller = &poller};
}

Failure Scheduler::run_slice(StoredState& state, int steps, const Policy& policy, Poller& poller) {
  Meter* const meter = meter_;
  const double hours = state.hours_into_step(scenario_.catalog());
  const auto take_step = [&](Worker& worker, Tile& tile, const Tile* next, int index) {
    if (index == 0) {
      worker.chooses = policy.chooses;
      worker.work.open(tile, timetable_.moment(0), next);
      worker.work.keep_days(steps);
      if (meter != nullptr) meter->open(worker.work);
      if (!policy.orders.empty()) {
        worker.work.show_levels(hours);
        give_orders(worker, policy.orders, hours, policy.obeyed);
      }
    }
    if (index == 0 && hours > 0) {
      leave_step(worker, timetable_.moment(1), meter);
    } else {
      step(worker, timetable_.moment(index + 1), meter);
    }
    if (index + 1 == steps && meter != nullptr) meter->close(worker.work);
  };

  timetable_.fill_steps(state.time.step, state.time.into_step(), steps);
  Task task = task_for_all(state, steps, poller);
  task.job = std::ref(take_step);
  task.redraws_lines = hours > 0 && !policy.orders.empty();
  if (meter != nullptr) meter->totals.begin_slice(state.time.step + steps);
  Failure failure = team.run(state, task);
  if (failure) return failure;
  if (meter != nullptr) meter->keep_slice();
  state.time = {state.time.step + steps};
  state.pending.clear();
  state.interrupted.clear();
  state.passages.clear();
  return {};
}

void Scheduler::run(StoredState& state, std::int64_t last_step, const Poll& poll, Policy policy) {
  Poller poller(poll, pacing_.poll_interval, state.time.step, last_step);
  for (; state.time.step < last_step; policy.orders = {}) {
    auto steps =
        static_cast<int>(std::min<std::int64_t>(slice_steps(), last_step - state.time.step));
    if (state.notices.is_on) {
      // Few enough that the limit is passed by little.
      constexpr std::int64_t kAgentSteps = 65'536;
      state.notices.require_room();
      steps = static_cast<int>(
          std::clamp<std::int64_t>(kAgentSteps / scenario_.population->rows(), 1, steps));
    }
    if (meter_ != nullptr && meter_->series)
      steps = meter_->series->bins.fit_slice(state.time.step, steps);
    const Failure failure = run_slice(state, steps, policy, poller);
    if (failure.step > 0) {
      if (meter_ != nullptr) meter_->cut({state.time.step + failure.step});
      run_slice(state, failure.step, policy, poller).raise();
    }
    failure.raise();
  }
}

void Scheduler::enter(StoredState& state, const Poll& poll) {
  Poller poller(poll, pacing_.poll_interval, state.time.step, state.time.step + 1);
  state.store->add_lines(scenario_.catalog());
  Task task = task_for_all(state, 1, poller);
  task.job = [moment = now(state)](Worker& worker, Tile& tile, const Tile* next, int /*step*/) {
    worker.chooses = true;
    worker.work.open(tile, moment, next);
    worker.work.note_everything();
    enter_step(worker);
  };
  team.run(state, task).raise();
}

}  // namespace needsim::detail
