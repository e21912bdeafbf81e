#include "run/backlog.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "base/growth.hpp"
#include "needsim/errors.hpp"
#include "run/preview.hpp"

namespace needsim::detail {
namespace {

/// Few enough that what an advance reads stays in the nearest cache.
constexpr std::int64_t kReplayedLanes = 256;

}  // namespace

Backlog::Backlog(const Scenario& scenario, StoredState& state)
    : scenario_(scenario),
      state_(state),
      moment_size_(scenario.compiled->step.blueprint.layout.moment_size),
      worker_(scenario),
      timetable_(scenario.catalog(), scenario.compiled->step.blueprint) {
  worker_.tile.poll = [this] {
    if (poller_ != nullptr) poller_->offer(static_cast<double>(state_.time.step));
  };
}

bool Backlog::is_full() const {
  constexpr std::size_t kMostCuts = 16'384;
  const std::int64_t most_touched = std::max<std::int64_t>(scenario_.population->rows() / 8, 4096);
  return cuts_.size() >= kMostCuts || std::ssize(touched_) > most_touched;
}

bool Backlog::is_behind() const {
  return StoredState{.time = state_.time, .settled = settled_after(cuts_.size())}.is_behind();
}

Worker& Backlog::show(std::span<const Span> units) {
  bring_up(units);
  const double from = settled_after(cuts_.size());
  const bool moves = is_behind();
  timetable_.fill_part(state_.time.step, from, moves ? state_.time.into_step() : from);
  try {
    load_after(units, cuts_.size(), timetable_.moment(0));
    if (!moves) return worker_;
    decide(worker_);
    advance(worker_, timetable_.moment(1));
  } catch (const SimulationError&) {
    if (moves) state_.time = {state_.time.step, from};
    throw;
  }
  return worker_;
}

ColumnStore& Backlog::keep(std::span<const Span> units) {
  const bool cuts = is_behind();
  make_room_for(cuts_, 1);
  make_room_for(moments_, 2 * moment_size_);
  store(units, cuts_.size() + (cuts ? 1 : 0));
  if (cuts) {
    cuts_.push_back(state_.time.into_step());
    for (const int end : {0, 1}) {
      const double* const numbers = timetable_.moment(end);
      moments_.insert(moments_.end(), numbers, numbers + moment_size_);
    }
  }
  return *ahead_.columns;
}

void Backlog::store(std::span<const Span> units, std::size_t cuts) {
  if (!ahead_.columns) ahead_.columns = scenario_.blank(*state_.columns, true);
  for (const Span& unit : units) touched_.try_emplace(unit.first, Touched{unit.count, 0});
  keep_notes(worker_.tile, ahead_);

  // Nothing from here on throws.
  worker_.tile.store(*ahead_.columns);
  for (const Span& unit : units) touched_.find(unit.first)->second.cuts = cuts;
}

void Backlog::load_after(std::span<const Span> spans, std::size_t cuts, const double* now) {
  const StoredState source{.settled = settled_after(cuts),
                           .columns = cuts == 0 ? state_.columns : ahead_.columns};
  load(worker_, source, spans, now);
  note_everything(worker_.tile);
}

void Backlog::replay(std::span<const Span> spans, std::size_t passed) {
  try {
    load_after(spans, passed, moment(2 * passed));
    decide(worker_);
    for (std::size_t cut = passed; cut < cuts_.size(); ++cut) {
      worker_.tile.set_moment(moment(2 * cut));
      advance(worker_, moment((2 * cut) + 1));
    }
  } catch (const SimulationError& error) {
    if (poller_ != nullptr && poller_->has_thrown()) throw;
    state_.time = {state_.time.step, state_.settled};
    cuts_.clear();
    moments_.clear();
    touched_.clear();
    ahead_ = {};
    throw SimulationError(std::string(error.what()) +
                              "; the time has gone back to before that, which undoes the writes "
                              "and orders made since",
                          error.world);
  }
}

void Backlog::bring_up(std::span<const Span> units) {
  // Those who have missed the same cuts go together.
  std::map<std::size_t, std::vector<Span>> by_passed;
  for (const Span& unit : units) {
    const auto found = touched_.find(unit.first);
    const std::size_t passed = found == touched_.end() ? 0 : found->second.cuts;
    if (passed < cuts_.size()) by_passed[passed].push_back(unit);
  }
  for (const auto& [passed, alike] : by_passed) {
    for (auto first = alike.begin(), end = first; first != alike.end(); first = end) {
      for (std::int64_t lanes = 0; end != alike.end() && lanes < kReplayedLanes; ++end)
        lanes += end->count;
      replay({first, end}, passed);
      store({first, end}, cuts_.size());
    }
  }
}

void Backlog::bring_up_the_untouched(StoredState& next) {
  const Population& population = *scenario_.population;
  std::vector<Span> spans;
  std::int64_t lanes = 0;
  const auto work = [&] {
    replay(spans, 0);
    keep_notes(worker_.tile, next);
    worker_.tile.store(*next.columns);
    spans.clear();
    lanes = 0;
  };
  std::int64_t position = 0;
  const auto gather_up_to = [&](std::int64_t end) {
    while (position < end) {
      const std::int64_t last = std::min(position + kReplayedLanes - lanes, end) - 1;
      spans.push_back({position, population.unit_at(last, scenario_.reach()).end() - position});
      position = spans.back().end();
      lanes += spans.back().count;
      if (lanes >= kReplayedLanes) work();
    }
  };
  for (const auto& [first, unit] : touched_) {
    gather_up_to(first);
    position = first + unit.lanes;
  }
  gather_up_to(population.rows());
  if (lanes > 0) work();
}

void Backlog::catch_up(Poller& poller) {
  if (empty()) return;
  poller_ = &poller;
  try {
    std::vector<Span> units;
    units.reserve(touched_.size());
    for (const auto& [first, unit] : touched_) units.push_back({first, unit.lanes});
    bring_up(units);
    StoredState next = state_;
    next.settled = cuts_.back();
    next.columns = ahead_.columns;
    next.pending.insert(next.pending.end(), ahead_.pending.begin(), ahead_.pending.end());
    next.interrupted.insert(next.interrupted.end(), ahead_.interrupted.begin(),
                            ahead_.interrupted.end());
    bring_up_the_untouched(next);
    state_ = std::move(next);
  } catch (...) {
    poller_ = nullptr;
    throw;
  }
  poller_ = nullptr;
}

}  // namespace needsim::detail
