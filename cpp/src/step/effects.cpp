#include "step/effects.hpp"

#include <algorithm>
#include <tuple>

#include "state/standing.hpp"
#include "step/telling.hpp"
#include "work/visitor.hpp"

namespace needsim::detail {

/// Returns the new level.
[[gnu::always_inline]] inline double Effects::add(Lane lane, int store, double floor,
                                                  double amount) const {
  double& level = lane.at(store_column(store));
  return level = clip(level + amount, floor, work_.read(work_.code.upper_bounds[store], lane));
}

inline void Effects::pay_from_stock(Lane lane, const Effect& effect, double change) {
  const auto [first, end] = work_.household(lane);
  const Lane holder = work_.lane_at(first);
  const double left = add(holder, effect.store, effect.floor, change);
  lane.at("paid_minutes") = work_.minutes();
  // What is left is passed to a few lanes at once, and to many only after all have paid.
  constexpr int kFew = 16;
  if (end - first <= kFew && holder.index + (end - first) <= kLanes) {
    double* const levels = &holder.at(store_column(effect.store));
    for (int member = 1; member < kFew && member < end - first; ++member) levels[member] = left;
  } else if (stock_changes_.empty() || stock_changes_.back().household != first ||
             stock_changes_.back().store != effect.store) {
    stock_changes_.push_back(
        {first, effect.store, lane.in_tile(), static_cast<int>(stock_changes_.size()), 0});
  }
}

void Effects::apply(Lane lane, const Effect& effect, double change) {
  work_.fresh = 0;
  if (!effect.on_stock) {
    add(lane, effect.store, effect.floor, change);
  } else if (effect.may_cost && change < 0) {
    pay_from_stock(lane, effect, change);
  } else {
    stock_changes_.push_back({work_.household(lane).first, effect.store, lane.in_tile(),
                              static_cast<int>(stock_changes_.size()), change});
  }
}

void Effects::take_over(Effects& mate) {
  for (StockChange change : mate.stock_changes_) {
    change.order = static_cast<int>(stock_changes_.size());
    stock_changes_.push_back(change);
  }
  finishing_.insert(finishing_.end(), mate.finishing_.begin(), mate.finishing_.end());
  asking.insert(asking.end(), mate.asking.begin(), mate.asking.end());
  mate.reset();
}

/// Gives all a household's lanes the level that its first has.
void Effects::pass_on(Lane holder, int store) {
  const HouseholdLanes household = work_.household(holder);
  const double level = holder.at(store_column(store));
  const int members = household.end - household.first;
  share_out(2 * members > work_.lanes() ? work_.crew : nullptr, members, [&](int first, int end) {
    for (int count = 0; first < end; first += count) {
      const Lane lane = work_.lane_at(household.first + first);
      count = std::min(end - first, kLanes - lane.index);
      std::fill_n(&lane.at(store_column(store)), count, level);
    }
  });
}

void Effects::apply_stock_changes() {
  // Summed in the order of the agents, whatever the order of their turns.
  const auto comes_first = [](const StockChange& a, const StockChange& b) {
    return std::tie(a.household, a.store, a.lane, a.order) <
           std::tie(b.household, b.store, b.lane, b.order);
  };
  if (!std::ranges::is_sorted(stock_changes_, comes_first))
    std::ranges::sort(stock_changes_, comes_first);
  for (auto next = stock_changes_.begin(); next != stock_changes_.end();) {
    const int first = next->household;
    const int store = next->store;
    double sum = 0;
    for (; next != stock_changes_.end() && next->household == first && next->store == store;
         ++next) {
      sum += next->amount;
    }
    const Lane holder = work_.lane_at(first);
    add(holder, store, work_.catalog.stored(store).min, sum);
    pass_on(holder, store);
  }
  stock_changes_.clear();
  work_.fresh = 0;
}

[[gnu::always_inline]] inline void Effects::end(Lane lane,
                                                const std::vector<Effect> ActionCode::* effects,
                                                Outcome outcome) {
  const int action = lane.whole("action");
  apply(lane, work_.code.actions[action].*effects);
  Block& block = lane.block;
  lane.put("running", false);
  lane.put(block.yielding(), false);
  lane.put(block.doing[action], false);
  lane.put(block.lingering(), true);
  lane.at(work_.catalog.columns.first("ended_minutes") + action) = work_.minutes();
  if (outcome == Outcome::kFinished) {
    tell(work_, lane, Notice::Kind::kFinished, Phase::kFinish, action);
  } else {
    tell(work_, lane, Notice::Kind::kInterrupted,
         effects == &ActionCode::on_stop ? Phase::kLife : Phase::kDecide, action);
  }
  if (lane.in(block.recorded)) {
    note_episode(lane, lane.at("started_minutes"), action,
                 episode_drive(lane.whole("drive"), lane.is("urgent")), outcome);
  }
}

/// The same for an action that may be joint.
void Effects::end_any(Lane lane, const std::vector<Effect> ActionCode::* effects, Outcome outcome) {
  end(lane, effects, outcome);
  if (!lane.in(lane.block.together())) return;
  if (lane.in(lane.block.recorded))
    work_.ledger.episodes.back().host = lane.whole(work_.catalog.columns.first("host"));
  work_.leave(lane);
}

[[gnu::noinline]] void Effects::note_episode(Lane lane, double start_minutes, int action, int drive,
                                             Outcome outcome) {
  work_.ledger.episodes.push_back({work_.row(lane.in_tile()), start_minutes / 60,
                                   work_.minutes() / 60, static_cast<std::int16_t>(action),
                                   static_cast<std::int16_t>(drive), outcome});
  if (work_.code.town.exists && action != kNone && action < work_.catalog.action_count())
    locate(work_.ledger.episodes.back(), *work_.scenario.population, work_.tile(), lane.in_tile());
}

[[gnu::always_inline]] inline void Effects::count(Lane lane, int action, bool refused) {
  const Ledger::Counters* const counters = work_.ledger.counters;
  if (counters == nullptr) return count_later(lane, action, refused);
  lane.count(refused ? counters[action + 1].refusals : counters[action + 1].starts, 1);
}

[[gnu::noinline]] void Effects::count_later(Lane lane, int action, bool refused) {
  if (!work_.ledger.keeps_pending) return;
  work_.ledger.pending.push_back(
      {work_.row(lane.in_tile()), static_cast<std::int16_t>(action), refused});
}

void Effects::note_passage(Lane lane, int action, int turned_away_by) {
  if (!work_.ledger.keeps_pending) return;
  Passage& passage = work_.ledger.passages.emplace_back(
      work_.row(lane.in_tile()), static_cast<std::int16_t>(action), turned_away_by != kNone);
  if (passage.refused) {
    passage.venue = turned_away_by;
  } else {
    locate(passage, *work_.scenario.population, work_.tile(), lane.in_tile());
  }
}

/// The agent is still at its origin, and its goal's cooldown begins.
void Effects::cut_trip(Lane lane) {
  const Visitor visitor(work_, lane);
  if (visitor.goal() != kNone)
    lane.at(work_.catalog.columns.first("ended_minutes") + visitor.goal()) = work_.minutes();
  visitor.drop_goal();
  visitor.head_for(kNoTrip);
  work_.fresh = 0;
}

[[gnu::noinline]] void Effects::interrupt(Lane lane,
                                          const std::vector<Effect> ActionCode::* effects,
                                          bool lingers) {
  const bool together = lane.in(lane.block.together());
  int index = lane.in_tile();
  do {
    const Lane next = work_.lane_at(index);
    if (together) index = work_.next_together(index);
    end_any(next, effects, Outcome::kInterrupted);
    if (!lingers) work_.show_action(next, kNone);
  } while (index != lane.in_tile());
  if (lane.in(lane.block.words[work_.code.town.travelling_word])) cut_trip(lane);
}

inline double Effects::minutes_of(Lane lane, const ActionCode& code) const {
  const double minutes = work_.read(code.minutes, lane);
  // The nominal minutes are the real ones wherever there are any, and are otherwise finite.
  if (code.suspect_minutes && !std::isfinite(minutes)) {
    work_.read_finite(code.nominal_minutes, lane,
                      [&] { return path_of(code.name, &Action::minutes); });
  }
  return minutes;
}

/// Interrupts, pays and takes a seat. Returns the action's minutes.
inline double Effects::prepare_start(Lane lane, int action) {
  const ActionCode& code = work_.code.actions[action];
  const double minutes = minutes_of(lane, code);
  give_up(lane);
  if (code.meets()) {
    seats.take(lane, action);
    lane.at("paid_minutes") = work_.minutes();
  }
  apply(lane, code.on_start);
  return minutes;
}

/// The part of a start that touches only the agent itself.
[[gnu::always_inline]] inline void Effects::begin(Lane lane, int action, int drive, bool urgent,
                                                  double minutes) {
  const double now = work_.minutes();
  work_.show_action(lane, action);
  count(lane, action, false);
  work_.note_running(lane, action, urgent);
  lane.put("running", true);
  lane.put("urgent", urgent);
  lane.at("drive") = drive;
  lane.at("started_minutes") = now;
  lane.at("due_minutes") = now + minutes;
  lane.block.untimed |= work_.code.actions[action].length_draws.empty() ? 0 : bit(lane.index);
  tell(work_, lane, Notice::Kind::kStarted, Phase::kDecide, action);
}

void Effects::start(Lane lane, int action, int drive, bool urgent) {
  const ActionCode& code = work_.code.actions[action];
  if (code.starts_simply && !lane.is("running")) [[likely]]
    return begin(lane, action, drive, urgent, work_.read(code.minutes, lane));
  pay_and_start(lane, action, drive, urgent);
}

[[gnu::noinline]] void Effects::pay_and_start(Lane lane, int action, int drive, bool urgent) {
  const double minutes = prepare_start(lane, action);
  if (postpones) [[unlikely]]
    return postponed.push_back({lane.in_tile(), action, drive, urgent, minutes});
  begin(lane, action, drive, urgent, minutes);
}

Effects::Paid Effects::pay_at_door(Lane lane, int action, int drive, bool urgent) {
  const ActionCode& code = work_.code.actions[action];
  const double minutes = minutes_of(lane, code);
  for (const Effect& effect : code.on_start) {
    if (const double change = amount(lane, effect); effect.may_cost && change < 0)
      apply(lane, effect, change);
  }
  return {lane.in_tile(), action, drive, urgent, minutes};
}

void Effects::let_in(const Paid& paid) {
  const Lane lane = work_.lane_at(paid.lane);
  const ActionCode& code = work_.code.actions[paid.action];
  Visitor(work_, lane).enter(code.world_place);
  note_passage(lane, paid.action);
  for (const Effect& effect : code.on_start) {
    if (const double change = amount(lane, effect); !effect.may_cost || change >= 0)
      apply(lane, effect, change);
  }
  begin(lane, paid.action, paid.drive, paid.urgent, paid.minutes);
}

void Effects::turn_away(const Paid& paid) {
  const Lane lane = work_.lane_at(paid.lane);
  for (const Effect& effect : work_.code.actions[paid.action].on_start) {
    if (const double change = amount(lane, effect); effect.may_cost && change < 0)
      apply(lane, effect, -change);
  }
  refuse(lane, paid.action);
}

void Effects::begin(std::span<const Paid> starts, std::span<const Block> blocks) {
  if (blocks.empty()) return;
  for (const auto& [lane, action, drive, urgent, minutes] : starts) {
    if (lane >= blocks.front().first && lane < blocks.back().first + kLanes)
      begin(work_.lane_at(lane), action, drive, urgent, minutes);
  }
}

/// All that an end comes to, for those who are alone, get nothing and keep no episodes.
inline void Effects::release(Block& block, LaneMask lanes) const {
  block.flag("running") &= ~lanes;
  block.yielding() &= ~lanes;
  block.lingering() |= lanes;
  const int first = work_.catalog.columns.first("ended_minutes");
  const double now = work_.minutes();
  for_each_lane(lanes, [&](int index) {
    const Lane lane{block, index};
    const int action = lane.whole("action");
    lane.put(block.doing[action], false);
    lane.at(first + action) = now;
  });
}

[[gnu::noinline]] void Effects::finish_later(const Block& block, LaneMask hosts) {
  for_each_lane(hosts, [&](int host) {
    int lane = block.first + host;
    do {
      finishing_.push_back(lane);
      lane = work_.next_together(lane);
    } while (lane != block.first + host);
  });
}

void Effects::finish(Block& block, LaneMask lanes) {
  finish_in_place(block, lanes);
  if (const LaneMask arrived = lanes & block.words[work_.code.town.travelling_word]; arrived != 0)
    Visitor::arrive(work_, block, arrived);
}

[[gnu::always_inline]] inline void Effects::finish_in_place(Block& block, LaneMask lanes) {
  if (!work_.code.has_rewards && !work_.ledger.keeps_notices &&
      (lanes & (block.together() | block.recorded)) == 0)
    return release(block, lanes);
  if ((lanes & block.together()) != 0) finish_later(block, lanes & block.together());
  for_each_lane(lanes & ~block.together(), [&](int lane) {
    work_.ahead.columns.fetch_one();
    end({block, lane}, &ActionCode::on_finish, Outcome::kFinished);
  });
}

void Effects::finish_waiting_parties() {
  for (const int lane : finishing_)
    end_any(work_.lane_at(lane), &ActionCode::on_finish, Outcome::kFinished);
  finishing_.clear();
}

void Effects::stop(Lane lane, bool lingers) { interrupt(lane, &ActionCode::on_stop, lingers); }

void Effects::refuse(Lane lane, int action) { count(lane, action, true); }

void Effects::turn_life(Lane lane) {
  const bool begins = !lane.is("living");
  work_.set_life(lane, begins);
  tell(work_, lane, begins ? Notice::Kind::kBegan : Notice::Kind::kEnded, Phase::kLife);
  if (!lane.in(lane.block.recorded)) return;
  note_episode(lane, work_.minutes(), kNone, kNone,
               begins ? Outcome::kRunning : Outcome::kFinished);
}

void Effects::fire(Lane lane, int event) {
  const EventPlace& place = work_.catalog.events[event];
  const EventCode& code = work_.code.events[event];
  const bool changes_stocks =
      place.scope == Scope::kAgent || work_.household(lane).first == lane.in_tile();
  for (const Effect& effect : code.changes) {
    if (effect.on_stock ? changes_stocks : lane.is("living")) apply(lane, effect);
  }

  // The newest comes first. It takes the room of one that is over, or else of the oldest.
  const double now = work_.minutes();
  const int oldest = place.first_expiry + place.stacks - 1;
  int room = oldest;
  while (room >= place.first_expiry && lane.at(room) > now + kSlack) --room;
  if (room < place.first_expiry) room = oldest;
  for (; room > place.first_expiry; --room) lane.at(room) = lane.at(room - 1);
  lane.at(room) = now + (60 * work_.read(code.hours, lane));
  work_.fresh = 0;

  if (!lane.is("counted")) return;
  const int number = work_.catalog.action_count() + event;
  count(lane, number, false);
  tell(work_, lane, Notice::Kind::kEvent, Phase::kEvents, event);
  if (lane.in(lane.block.recorded)) note_episode(lane, now, number, kNone, Outcome::kInterrupted);
}

}  // namespace needsim::detail
