// Starting worlds afresh.

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "api/starting.hpp"
#include "needsim/simulation.hpp"

namespace needsim {
namespace detail {
namespace {

/// The worlds at their start, one after another in one tile.
std::unique_ptr<Store> draw_worlds(SimulationParts& parts, std::span<const std::int64_t> worlds) {
  const Population& population = parts.population();
  const std::int64_t size = population.rows_per_world();
  auto fresh = std::make_unique<Store>(
      parts.scenario, std::vector{std::int64_t{0}, size * std::ssize(worlds)}, false);
  Tile& tile = fresh->tiles()[0];
  for (std::int64_t lane = 0; const std::int64_t world : worlds)
    tile.identify(population, {world * size, size},
                  static_cast<int>(std::exchange(lane, lane + size)));
  for (const Scope scope : {Scope::kAgent, Scope::kHousehold})
    tile.clear(parts.catalog(), population, scope, 0, tile.lanes);

  Worker& worker = parts.scheduler().team.worker();
  worker.work.open(tile, parts.scheduler().now(parts.state));
  start_everybody(worker, true);
  return fresh;
}

/// The same, counted as a reset of each. If that throws, none is counted.
std::unique_ptr<Store> draw_next_worlds(SimulationParts& parts,
                                        std::span<const std::int64_t> worlds) {
  Population& population = *parts.scenario.population;
  const std::vector<std::int64_t>& counts = population.resets().counts;
  std::vector<std::int64_t> earlier_steps(worlds.size());
  for (auto earlier = earlier_steps.begin(); const std::int64_t world : worlds) {
    *earlier++ = population.reset_step(world);
    population.set_reset(world, counts[world] + 1, parts.state.time.step);
  }
  try {
    return draw_worlds(parts, worlds);
  } catch (...) {
    for (auto earlier = earlier_steps.begin(); const std::int64_t world : worlds)
      population.set_reset(world, counts[world] - 1, *earlier++);
    throw;
  }
}

/// Whoever lives there ends, with no effects.
void tell_of_ends(SimulationParts& parts, std::span<const std::int64_t> rows) {
  Notices& notices = parts.state.notices;
  const double minutes = parts.catalog().minutes_at(static_cast<double>(parts.state.time.step));
  for (const std::int64_t row : rows) {
    const auto [tile, lane] = parts.state.store->locate(parts.population().position_of(row));
    const auto tell_of = [&, own = tile, at = lane](Notice::Kind kind, int subject) {
      notices.waiting.push_back(
          notice_of(parts.catalog(), *own, at, minutes, kind, KeptNotice::Phase::kOrders, subject));
    };
    if (tile->is("running", lane))
      tell_of(Notice::Kind::kInterrupted, static_cast<int>(tile->at("action", lane)));
    if (tile->is("living", lane)) tell_of(Notice::Kind::kEnded, kNone);
  }
}

void put_in_place(SimulationParts& parts, const Tile& fresh, std::span<const std::int64_t> worlds) {
  const std::int64_t size = parts.population().rows_per_world();
  std::vector<Store::Place> changed;
  for (int from = 0; const std::int64_t world : worlds) {
    for (std::int64_t position = world * size; position < (world + 1) * size;) {
      const auto [tile, lane] = parts.state.store->locate(position);
      const auto count = static_cast<int>(
          std::min<std::int64_t>(((world + 1) * size) - position, tile->lanes - lane));
      tile->copy_lanes(parts.catalog(), fresh, from, lane, count, false);
      if (changed.empty() || changed.back().tile != tile) changed.push_back({tile, lane});
      position += count;
      from += count;
    }
  }
  Workspace& work = parts.scheduler().team.worker().work;
  for (const auto [tile, lane] : changed) {
    work.open(*tile, nullptr);
    work.derive(lane);
  }
}

/// `worlds` ascend.
void reset_worlds(SimulationParts& parts, std::span<const std::int64_t> worlds) {
  const std::int64_t agents = parts.agents;
  std::vector<std::int64_t> told(parts.state.notices.is_on ? worlds.size() * agents : 0);
  for (std::int64_t place = 0; place < std::ssize(told); ++place)
    told[place] = (worlds[place / agents] * agents) + (place % agents);

  const std::unique_ptr<Store> fresh = draw_next_worlds(parts, worlds);
  tell_of_ends(parts, told);
  put_in_place(parts, fresh->tiles()[0], worlds);
  const auto is_reset = [&](const auto& record) {
    const Population& population = parts.population();
    return std::ranges::binary_search(worlds,
                                      population.row_of(record.row) / population.rows_per_world());
  };
  parts.state.forget_waiting_if(is_reset);
  tell_of_births(parts, told);

  if (!parts.scenario.has_absent || has_absent(parts)) return;
  Scenario whole = parts.scenario;
  whole.note_absence(false);
  parts.take(*parts.copy_under(std::move(whole)));
}

}  // namespace
}  // namespace detail

void Simulation::reset(const std::vector<std::int64_t>& worlds) {
  if (has_newcomers_or_moves()) {
    throw SimulationError(
        "reset: an agent has been added or has moved, so the worlds can no longer start as they "
        "did; build a new simulation");
  }
  const detail::SimulationParts::Use parts(*parts_);
  if (parts->state.in_mid_step())
    throw SimulationError(
        "reset: the time is in the middle of a step; call step() first, to finish it");
  std::vector<std::int64_t> ascending = worlds;
  std::ranges::sort(ascending);
  ascending.erase(std::ranges::unique(ascending).begin(), ascending.end());
  if (ascending.empty()) return;
  if (const std::int64_t stray = ascending[0] < 0 ? ascending[0] : ascending.back();
      stray < 0 || stray >= parts->worlds) {
    throw std::out_of_range("there is no world " + std::to_string(stray) + "; there are " +
                            std::to_string(parts->worlds));
  }

  std::shared_ptr<detail::Population>& population = parts->scenario.population;
  if (population->has_resets()) {
    parts->will_change();
    if (!is_sole_owner(population)) population = std::make_shared<detail::Population>(*population);
    return detail::reset_worlds(*parts, ascending);
  }
  // Until now it was compiled for one clock.
  detail::Scenario apart = parts->scenario;
  apart.population = std::make_shared<detail::Population>(*population);
  const std::vector<std::int64_t> zeros(parts->worlds);
  apart.population->take_resets({zeros, zeros});
  apart.note_absence(apart.has_absent);
  const auto copy = parts->copy_under(std::move(apart));
  detail::reset_worlds(*copy, ascending);
  parts->take(*copy);
}

}  // namespace needsim
