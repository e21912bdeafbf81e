#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "state/store.hpp"

// Stores that are made from another, for other households or another model. They are yet to be
// derived. Nothing else may hold the old store.
namespace needsim::detail {

/// Where a model's parts are in another, by name; kNone where they are not. A level must also be of
/// the same kind there, and an event or a place of the same scope.
struct Matches {
  Matches(const Scenario& earlier, const Scenario& next);

  /// kNone, kForced and kNoTrip stay what they are.
  static int in(const std::vector<int>& places, int place) {
    return place < 0 ? place : places[place];
  }

  std::vector<int> drives;
  std::vector<int> actions;
  std::vector<int> events;
  std::vector<int> stores;
  std::vector<int> world_places;
  std::vector<int> venues;
  std::vector<int> sums;
};

/// Under the scenario `after`, which has the same people in another model. What has no match is as
/// Tile::clear leaves it, and the columns of indices still hold the old ones.
std::shared_ptr<Store> carry_to_model(const Scenario& before, const StoredState& state,
                                      const Scenario& after, const Matches& matches);

/// Under the scenario `after`, which has the same model and other households. `earlier` is as
/// Population::rehouse gave it. A new household's state is as Tile::clear leaves it.
std::shared_ptr<Store> carry_to_households(const Scenario& before, const StoredState& state,
                                           const Scenario& after,
                                           std::span<const std::int64_t> earlier);

}  // namespace needsim::detail
