#pragma once

#include <memory>
#include <vector>

#include "step/chooser.hpp"
#include "step/doors.hpp"
#include "step/effects.hpp"
#include "step/planner.hpp"
#include "work/stage.hpp"

namespace needsim::detail {

/// An order that waits for its turn at a household's stocks, seats and partners.
struct OrderTurn {
  /// The household's first lane, and the agent's.
  int household;
  int lane;
  double paid_minutes;
  int action;
};

/// All the scratch that one thread needs for a step. It shares no cache line with what others read.
struct alignas(128) Worker {
  Worker(const Scenario& scenario, const Blueprint& blueprint) : work(scenario, blueprint) {}
  explicit Worker(const Scenario& scenario) : work(scenario) {}
  Worker(Worker& leader, int member) : work(leader.work, member) {}

  /// From the next tile on, `crew` shares its stages; null for none.
  void lead(Crew* crew) {
    work.crew = nullptr;
    work.mates.clear();
    mates.clear();
    for (int member = 1; crew != nullptr && member < crew->size(); ++member) {
      work.mates.push_back(&mates.emplace_back(std::make_unique<Worker>(*this, member))->work);
    }
    work.crew = crew;
  }
  /// Drops its notes, and what a phase that threw left behind.
  void reset() {
    effects.reset();
    chooser.reset();
    doors.reset();
    pack.clear();
    work.ledger.episodes.clear();
    work.ledger.pending.clear();
    work.ledger.passages.clear();
    work.ledger.notices.clear();
    for (const std::unique_ptr<Worker>& mate : mates) mate->reset();
  }
  bool chooses_in_one_pass() const {
    return chooses && !work.code.actions.empty() && !work.code.asks_equations();
  }
  /// Comes before a decision, in a model with a household's places or joint actions.
  void open_turns() {
    effects.seats.open();
    partners.open();
    for (const std::unique_ptr<Worker>& mate : mates) {
      mate->effects.seats.forget();
      mate->partners.forget();
    }
  }

  /// The turns that have waited are taken on one thread. So a crew's leader only takes the payments
  /// and the seats, and each member then begins the actions in its own blocks. But partners must be
  /// seen to have begun.
  void take_turns() {
    if (work.crew == nullptr || !work.code.joint_actions.empty()) [[likely]]
      return chooser.take_turns();
    effects.postpones = true;
    chooser.take_turns();
    effects.postpones = false;
    if (effects.postponed.empty()) return;
    work.share_blocks([&](Workspace& hand, std::span<Block> blocks) {
      of(hand).effects.begin(effects.postponed, blocks);
    });
    effects.postponed.clear();
  }

  /// Itself, or the mate whose workspace that is.
  Worker& of(const Workspace& hand) {
    return hand.place_in_crew == 0 ? *this : *mates[hand.place_in_crew - 1];
  }

  Workspace work;
  Pack pack{work};
  Effects effects{work};
  Travel travel{work, effects};
  Doors doors{work, effects};
  Presence presence;
  Planner planner{work, effects, travel};
  Partners partners{work, effects};
  Chooser chooser{work, pack, effects, travel, planner, partners};
  /// Whether agents choose in a decision. If not, nobody starts anything in it.
  bool chooses = true;
  std::vector<LaneMask> order_masks;
  std::vector<OrderTurn> order_turns;
  std::vector<std::unique_ptr<Worker>> mates;
};

/// Runs stages on the worker's tile. What its mates leave for after them is then its own.
template <class... Works>
[[gnu::always_inline]] inline void over_blocks(Worker& worker, const Stage<Works>&... stages) {
  over_blocks(worker.work, stages...);
  for (const std::unique_ptr<Worker>& mate : worker.mates) {
    worker.effects.take_over(mate->effects);
    worker.chooser.take_over(mate->chooser);
  }
}

}  // namespace needsim::detail
