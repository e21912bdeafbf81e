#include "engine/actor.hpp"

#include <algorithm>
#include <tuple>

namespace needsim::detail {

std::optional<Shortage> Actor::shortage(Seat seat, int action) {
  for (const Effect& effect : tile_.code.actions[action].on_start) {
    if (!effect.may_cost) continue;
    const double change = amount(seat, effect);
    const double level =
        (effect.on_stock ? tile_.seat_at(world_lane(seat)) : seat).at(effect.store);
    const double floor = tile_.catalog.stored(effect.store).min;
    if (change < 0 && level + change < floor - kSlack) {
      return Shortage{effect.store, -change, level - floor};
    }
  }
  return std::nullopt;
}

inline void Actor::add(Seat seat, int store, double amount) const {
  seat.at(store) = clip(seat.at(store) + amount, tile_.catalog.stored(store).min,
                        tile_.read(tile_.code.upper_bounds[store], seat));
}

void Actor::apply(Seat seat, const Effect& effect) {
  double change = amount(seat, effect);
  tile_.equations_fresh = false;
  if (!effect.on_stock) return add(seat, effect.store, change);
  const int world = world_lane(seat);
  if (effect.may_cost && change < 0) {
    add(tile_.seat_at(world), effect.store, std::exchange(change, 0));
    seat.activity().paid_minutes = tile_.minutes();
    // The world needs only one entry, to have what is left passed to all its lanes.
    if (!stock_changes_.empty() && stock_changes_.back().world_lane == world &&
        stock_changes_.back().store == effect.store) {
      return;
    }
  }
  stock_changes_.push_back(
      {world, effect.store, seat.in_tile(), static_cast<int>(stock_changes_.size()), change});
}

void Actor::apply_stock_changes() {
  // Summed in the order of the agents, whatever the order of their turns.
  if (stock_changes_.size() > 1)
    std::ranges::sort(stock_changes_, {}, [](const StockChange& change) {
      return std::tie(change.world_lane, change.store, change.lane, change.order);
    });
  const auto seats = static_cast<int>(tile_.engine->seats);
  for (auto next = stock_changes_.begin(); next != stock_changes_.end();) {
    const int world = next->world_lane;
    const int store = next->store;
    double sum = 0;
    for (; next != stock_changes_.end() && next->world_lane == world && next->store == store;
         ++next) {
      sum += next->amount;
    }
    const Seat holder = tile_.seat_at(world);
    add(holder, store, sum);
    const double level = holder.at(store);
    for (int lane = world; lane < world + seats;) {
      const Seat seat = tile_.seat_at(lane);
      const int count = std::min(world + seats - lane, kLanes - seat.lane);
      std::fill_n(&seat.at(store), count, level);
      lane += count;
    }
  }
  stock_changes_.clear();
}

inline void Actor::end(Seat seat, Outcome outcome) {
  Activity& activity = seat.activity();
  Block& block = seat.block;
  activity.running = false;
  block.running &= ~bit(seat.lane);
  block.yielding &= ~bit(seat.lane);
  block.doing[activity.action] &= ~bit(seat.lane);
  block.lingering |= bit(seat.lane);
  seat.at(tile_.catalog.columns.ended + activity.action) = tile_.minutes();
  if (seat.in(block.recorded)) {
    tile_.ledger.episodes->push_back({tile_.first_row() + seat.in_tile(),
                                      activity.started_minutes / 60, tile_.minutes() / 60,
                                      activity.action, activity.drive, outcome});
  }
}

void Actor::start(Seat seat, int action, int drive, bool urgent) {
  Activity& activity = seat.activity();
  const ActionCode& code = tile_.code.actions[action];
  double minutes = kInfinity;
  if (code.timed) {
    // The nominal minutes are the real ones wherever there are any, and are otherwise finite.
    tile_.read_finite(code.nominal_minutes, seat,
                      [&] { return tile_.catalog.action_name(action) + ".minutes"; });
    minutes = tile_.read(code.minutes, seat);
  }
  if (activity.running) {
    apply(seat, tile_.code.actions[activity.action].on_interrupt);
    end(seat, Outcome::kInterrupted);
  }
  apply(seat, code.on_start);
  tile_.show_action(seat, action);
  activity.running = true;
  activity.urgent = urgent;
  activity.drive = static_cast<std::int16_t>(drive);
  activity.started_minutes = tile_.minutes();
  activity.due_minutes = activity.started_minutes + minutes;
  seat.at(tile_.catalog.columns.last_drive) = drive;
  if (tile_.code.timed) seat.at(tile_.catalog.columns.due) = activity.due_minutes;
  tile_.note_running(seat);
  count(seat, action, false);
}

void Actor::finish(Seat seat) {
  apply(seat, tile_.code.actions[seat.activity().action].on_finish);
  end(seat, Outcome::kFinished);
}

void Actor::refuse(Seat seat, int action) { count(seat, action, true); }

inline void Actor::count(Seat seat, int action, bool refused) {
  const Ledger& ledger = tile_.ledger;
  if (ledger.counters != nullptr) {
    const Ledger::Counters& counters = ledger.counters[action + 1];
    seat.at(refused ? counters.refusals : counters.starts) += 1;
  } else if (ledger.pending != nullptr) {
    ledger.pending->push_back(
        {tile_.first_row() + seat.in_tile(), static_cast<std::int16_t>(action), refused});
  }
}

}  // namespace needsim::detail
