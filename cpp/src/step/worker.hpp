#pragma once

#include <memory>
#include <vector>

#include "state/stage.hpp"
#include "step/chooser.hpp"
#include "step/effects.hpp"
#include "step/planner.hpp"

namespace needsim::detail {

/// One thread's tile, and all the scratch that a step on it needs.
struct Worker {
  Worker(const Scenario& scenario, const Blueprint& blueprint) : tile(scenario, blueprint) {}
  explicit Worker(const Scenario& scenario) : tile(scenario) {}
  Worker(Worker& leader, int member) : tile(leader.tile, member) {}

  /// From its next load on, `crew` shares its stages; null for none.
  void lead(Crew* crew) {
    tile.crew = nullptr;
    tile.mates.clear();
    mates.clear();
    for (int member = 1; crew != nullptr && member < crew->size(); ++member) {
      tile.mates.push_back(&mates.emplace_back(std::make_unique<Worker>(*this, member))->tile);
    }
    tile.crew = crew;
  }
  /// Drops what a phase that threw left behind.
  void reset() {
    effects.reset();
    chooser.reset();
    for (const std::unique_ptr<Worker>& mate : mates) mate->reset();
  }
  /// Itself, or the mate whose tile that is.
  Worker& of(const Tile& hand) {
    return hand.place_in_crew == 0 ? *this : *mates[hand.place_in_crew - 1];
  }

  Tile tile;
  Effects effects{tile};
  Planner planner{tile, effects};
  Partners partners{tile, effects};
  Chooser chooser{tile, effects, planner, partners};
  /// Whether the step under way has had its decision.
  bool decided = false;
  /// Whether agents choose in a decision. If not, nobody starts anything in it.
  bool chooses = true;
  std::vector<std::unique_ptr<Worker>> mates;
};

/// Runs stages on the worker's tile. What its mates leave for after them is then its own.
template <class... Works>
[[gnu::always_inline]] inline void over_blocks(Worker& worker, const Stage<Works>&... stages) {
  over_blocks(worker.tile, stages...);
  for (const std::unique_ptr<Worker>& mate : worker.mates) {
    worker.effects.take_over(mate->effects);
    worker.chooser.take_over(mate->chooser);
  }
}

}  // namespace needsim::detail
