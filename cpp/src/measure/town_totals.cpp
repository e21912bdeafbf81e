#include "measure/town_totals.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <tuple>

#include "needsim/machine.hpp"

namespace needsim::detail {
namespace {

constexpr std::array kVisitArrays = {&Visits::present, &Visits::entered, &Visits::turned_away};

// A trip's key has 20 bits for each zone, and 10 for each action.
std::uint64_t trip_key(const Passage& trip) {
  const auto field = [](int number, unsigned shift) {
    return static_cast<std::uint64_t>(number) << shift;
  };
  return field(trip.origin, 40) | field(trip.destination, 20) | field(trip.goal + 1, 10) |
         field(trip.action, 0);
}

int key_field(std::uint64_t key, unsigned shift, unsigned bits) {
  return static_cast<int>((key >> shift) & ((std::uint64_t{1} << bits) - 1));
}

}  // namespace

TownTotals::TownTotals(const Scenario& scenario, const RunOptions& options, const Bins* bins,
                       std::int64_t first_step, std::vector<Passage> waiting)
    : scenario_(scenario),
      options_(options),
      bins_(scenario.venues().count() > 0 ? bins : nullptr),
      first_step_(first_step),
      kept_step_(first_step),
      waiting_(std::move(waiting)) {
  if (bins_ != nullptr) {
    const double cells = static_cast<double>(bins_->count()) *
                         static_cast<double>(scenario.population->worlds()) *
                         scenario.venues().count();
    require_memory(cells * kVisitArrays.size() * sizeof(double),
                   "the visits to " + std::to_string(scenario.venues().count()) + " venues in " +
                       std::to_string(bins_->count()) + " bins",
                   "raise `bin_minutes`, or lower `worlds`");
    for (const auto array : kVisitArrays) (visits_.*array).setZero(cell_of(bins_->count(), 0, 0));
  }
  cut();
}

Eigen::Index TownTotals::cell_of(std::int64_t bin, std::int64_t world, int venue) const {
  return (((bin * scenario_.population->worlds()) + world) * scenario_.venues().count()) + venue;
}

void TownTotals::take(std::vector<Passage>& passages, std::int64_t step) {
  const Population& population = *scenario_.population;
  const std::int64_t size = population.rows_per_world();
  const std::int64_t bin = bins_ != nullptr ? bin_of(step) : 0;
  // So that the threads move no bit of a sum.
  if (!options_.weights.empty()) std::ranges::stable_sort(passages, {}, &Passage::row);
  const std::scoped_lock lock(mutex_);
  batch_.clear();
  for (const Passage& passage : passages) {
    const std::int64_t world = passage.row < size ? 0 : passage.row / size;
    if (passage.is_trip()) {
      batch_.push_back(
          {{trip_key(passage), world},
           options_.weights.empty() ? 1 : options_.weights[passage.row - (world * size)]});
    } else if (bins_ != nullptr) {
      (passage.refused ? visits_.turned_away
                       : visits_.entered)[cell_of(bin, world, passage.venue)] += 1;
    }
  }
  trips_.add(batch_);
}

void TownTotals::add_step(Workspace& work) {
  const std::int64_t step = static_cast<std::int64_t>(work.moment()[kStep]) - 1;
  if (!work.ledger.passages.empty()) take(work.ledger.passages, step);
  work.ledger.passages.clear();
  if (bins_ == nullptr) return;
  const TownCode& town = work.code.town;
  const std::int64_t bin = bin_of(step);
  for (Block& block : work.blocks()) {
    LaneMask inside = 0;
    for (const WorldPlaceCode& place : town.places) inside |= block.words[place.inside_word];
    for_each_lane(inside, [&](int index) {
      const Lane lane{block, index};
      visits_.present[cell_of(bin, lane.whole<std::int64_t>(kWorldColumn),
                              lane.whole(town.spot_column))] += 1;
    });
  }
}

void TownTotals::keep_slice(std::int64_t end_step) {
  kept_step_ = end_step;
  waiting_.clear();
  trips_.keep();
  if (bins_ == nullptr || bin_of(kept_step_) >= bins_->count()) return;
  for (const auto array : kVisitArrays)
    kept_visits_.*array =
        (visits_.*array).segment(cell_of(bin_of(kept_step_), 0, 0), cell_of(1, 0, 0));
}

void TownTotals::cut() {
  trips_.cut();
  if (bins_ != nullptr) {
    const Eigen::Index left = visits_.present.size() - cell_of(bin_of(kept_step_), 0, 0);
    // No step is left to count.
    if (left <= 0) return;
    for (const auto array : kVisitArrays) {
      auto rest = (visits_.*array).tail(left);
      rest.setZero();
      rest.head((kept_visits_.*array).size()) = kept_visits_.*array;
    }
  }
  take(waiting_, first_step_);
}

Trips TownTotals::list_trips() {
  const std::vector<TripTable::Entry> entries = trips_.take();
  const auto count = std::ssize(entries);
  Trips trips;
  trips.world.resize(count);
  trips.origin.resize(count);
  trips.destination.resize(count);
  trips.goal.resize(count);
  trips.mode.resize(count);
  trips.trips.resize(count);
  trips.measures.resize(count, std::ssize(scenario_.catalog().spec.map));
  for (Eigen::Index row = 0; const auto& [key, weight, kept] : entries) {
    trips.world[row] = key.world;
    trips.origin[row] = key_field(key.trip, 40, 20);
    trips.destination[row] = key_field(key.trip, 20, 20);
    trips.goal[row] = static_cast<std::int16_t>(key_field(key.trip, 10, 10) - 1);
    trips.mode[row] = static_cast<std::int16_t>(key_field(key.trip, 0, 10));
    trips.trips[row] = weight;
    for (int measure = 0; measure < trips.measures.cols(); ++measure) {
      trips.measures(row, measure) =
          scenario_.venues().distance(measure, trips.origin[row], trips.destination[row]);
    }
    ++row;
  }
  return trips;
}

void TownTotals::finish(Result& result) {
  // If no step has ended, what was waiting for one still is.
  waiting_.clear();
  if (kept_step_ == first_step_) cut();
  result.trips = list_trips();
  if (bins_ == nullptr) return;
  std::vector<double> steps(bins_->count());
  for (std::int64_t stretch = 0, step = first_step_; stretch < bins_->stretches(); ++stretch) {
    const std::int64_t end = bins_->end_of(stretch);
    steps[bins_->bin_of(stretch)] += static_cast<double>(end - std::exchange(step, end));
  }
  for (const auto array : kVisitArrays)
    (visits_.*array).conservativeResize(cell_of(bins_->count(), 0, 0));
  for (std::int64_t bin = 0; bin < bins_->count(); ++bin)
    visits_.present.segment(cell_of(bin, 0, 0), cell_of(1, 0, 0)) /= steps[bin];
  result.visits = std::move(visits_);
}

}  // namespace needsim::detail
