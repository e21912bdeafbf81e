#include "run/resident.hpp"

#include <utility>

#include "step/orders.hpp"

namespace needsim::detail {
namespace {

/// Storing costs about as much as a step, so it is done after this many.
constexpr int kStepsBetweenStores = 32;

}  // namespace

bool Resident::suits(const Scenario& scenario) {
  constexpr std::int64_t kMostBytes = std::int64_t{8} << 20U;
  const std::int64_t bytes_a_row =
      (scenario.compiled->step.blueprint.layout.columns * std::int64_t{sizeof(double)}) +
      (kStepsBetweenStores * std::int64_t{sizeof(int)});
  return !scenario.catalog().has_external &&
         scenario.population->rows() * bytes_a_row <= kMostBytes;
}

Resident::Resident(const Scenario& scenario, StoredState& state)
    : scenario_(scenario),
      state_(state),
      worker_(scenario),
      timetable_(scenario.catalog(), scenario.compiled->step.blueprint),
      steps_(kStepsBetweenStores) {
  worker_.tile.poll = [this] {
    if (poller_ != nullptr) poller_->offer(static_cast<double>(state_.time.step));
  };
}

void Resident::step(const Policy& policy, Poller& poller) {
  if (taken_ == kStepsBetweenStores) store();
  if (!is_current_) restore();
  steps_[taken_].orders.assign(policy.orders.begin(), policy.orders.end());
  steps_[taken_].chooses = policy.chooses;
  poller_ = &poller;
  try {
    take(state_.time.step, state_.settled, policy);
  } catch (...) {
    poller_ = nullptr;
    is_sound_ = is_current_ = false;
    throw;
  }
  poller_ = nullptr;
  if (taken_++ == 0) settled_ = state_.settled;
  state_.note_steps(1);
}

void Resident::take(std::int64_t number, double from, const Policy& policy) {
  timetable_.fill_steps(number, from, 1);
  worker_.tile.set_moment(timetable_.moment(0));
  worker_.chooses = policy.chooses;
  if (!policy.orders.empty()) give_orders(worker_, policy.orders);
  detail::step(worker_, timetable_.moment(1), nullptr);
}

void Resident::restore() {
  const std::int64_t first = state_.time.step - taken_;
  const StoredState stored{.settled = taken_ > 0 ? settled_ : state_.settled,
                           .columns = state_.columns};
  timetable_.fill_steps(first, stored.settled, 1);
  if (std::exchange(is_sound_, false)) {
    reload(worker_, stored, timetable_.moment(0));
  } else {
    const Span all{0, scenario_.population->rows()};
    load(worker_, stored, {&all, 1}, timetable_.moment(0));
  }
  for (int index = 0; index < taken_; ++index) {
    take(first + index, index == 0 ? stored.settled : 0,
         {steps_[index].orders, steps_[index].chooses});
  }
  is_sound_ = is_current_ = true;
}

void Resident::store() {
  if (taken_ == 0) return;
  if (!is_current_) restore();
  const bool is_reusable = is_sole_owner(state_.columns) && !state_.columns->in_mid_step();
  auto columns = is_reusable ? state_.columns : scenario_.blank(*state_.columns, false);
  worker_.tile.store(*columns);
  state_.columns = std::move(columns);
  taken_ = 0;
}

}  // namespace needsim::detail
