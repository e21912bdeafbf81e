#include "step/doors.hpp"

#include <algorithm>
#include <bitset>
#include <tuple>

#include "base/text.hpp"
#include "step/chooser.hpp"
#include "work/visitor.hpp"

namespace needsim::detail {

std::size_t Doors::cells() const {
  const Scenario& scenario = work_.scenario;
  return work_.lanes() / scenario.population->rows_per_world() * scenario.venues().count();
}

void Doors::look() {
  Doorways& doorways = work_.doorways();
  if (doorways.minutes == work_.minutes()) return;
  const std::vector<WorldPlaceCode>& places = work_.code.town.places;
  doorways.is_open.resize(cells());
  doorways.has_closed.assign(places.size(), 0);
  for (int place = 0; place < std::ssize(places); ++place) {
    if (places[place].may_close) look_at(place);
  }
  doorways.minutes = work_.minutes();
}

void Doors::look_at(int place) {
  const StepCode& code = work_.code;
  const WorldPlaceCode& own = code.town.places[place];
  const std::vector<std::int32_t>& venues = work_.scenario.venues().of_place(place);
  const int size = own.open.is_by_world
                       ? static_cast<int>(work_.scenario.population->rows_per_world())
                       : work_.lanes();
  // A world's first lane speaks for it, or for all if they are alike.
  struct Cursor {
    int lane = 0;
    std::size_t venue = 0;
  };
  const auto move_on = [&](Cursor& cursor) {
    if (++cursor.venue == venues.size()) cursor = {cursor.lane + size, 0};
  };

  Cursor filled;
  const auto fill = [&](std::int64_t /*item*/, const auto& set) {
    const Lane lane = work_.lane_at(filled.lane);
    set(kWorldColumn, lane.at(kWorldColumn));
    if (code.reset_column != kNone) set(code.reset_column, lane.at(code.reset_column));
    for (const SumCode& sum : code.town.sums) {
      if (sum.aggregation == Aggregation::kWorldMean) set(sum.column, lane.at(sum.column));
    }
    set(own.in_mind_column, venues[filled.venue]);
    move_on(filled);
  };

  Doorways& doorways = work_.doorways();
  Cursor taken;
  bool any_open = false;
  const auto take = [&](std::int64_t /*item*/, double is_open) {
    const Lane lane = work_.lane_at(taken.lane);
    if (std::isnan(is_open)) {
      SimulationError error(own.open.path + ": is NaN for the venue " +
                                work_.scenario.venues().venue_name(venues[taken.venue]) +
                                " at time " + show(work_.minutes() / 60) +
                                " h; guard what it divides by, or takes a root or a logarithm of",
                            lane.whole<std::int64_t>(kWorldColumn));
      error.path = own.open.path;
      throw error;  // NOLINT(misc-throw-by-value-catch-by-reference)
    }
    doorways.is_open[work_.cell_of(lane, venues[taken.venue])] = is_open != 0 ? 1 : 0;
    doorways.has_closed[place] |= is_open == 0 ? 1 : 0;
    any_open = any_open || is_open != 0;
    move_on(taken);
    if (taken.venue != 0) return;
    if (std::isnan(doorways.minutes) || lane.in(lane.block.words[own.any_open_word]) != any_open) {
      for_each_block(work_, {taken.lane - size, taken.lane}, [&](Block& block, LaneMask lanes) {
        LaneMask& word = block.words[own.any_open_word];
        word = any_open ? word | lanes : word & ~lanes;
      });
    }
    any_open = false;
  };
  if (!lanes_) lanes_.emplace(code.blueprint.layout.columns);
  lanes_->compute(own.open, work_.lanes() / size * std::ssize(venues), work_.moment(), fill, take);
}

void Doors::count(int place) {
  std::vector<std::uint32_t>& inside = work_.doorways().inside;
  const TownCode& town = work_.code.town;
  for (Block& block : work_.blocks()) {
    for_each_lane(block.words[town.places[place].inside_word], [&](int index) {
      const Lane lane{block, index};
      ++inside[work_.cell_of(lane, lane.whole(town.spot_column))];
    });
  }
}

void Doors::count_all() {
  work_.doorways().inside.assign(cells(), 0);
  for (int place = 0; place < work_.catalog.world_place_count(); ++place) {
    if (work_.scenario.venue_tables->has_limits(place)) count(place);
  }
}

bool Doors::has_seat(Lane lane, int place) const {
  const Visitor visitor(work_, lane);
  return work_.doorways().inside[visitor.cell_in_mind(place)] <
         work_.scenario.venue_tables->seats(lane.whole<std::int64_t>(kWorldColumn),
                                            visitor.in_mind(place));
}

void Doors::take_seat(Lane lane, int place) {
  ++work_.doorways().inside[Visitor(work_, lane).cell_in_mind(place)];
}

void Doors::note_full(Lane lane, int action) {
  const Visitor visitor(work_, lane);
  const int place = work_.code.actions[action].world_place;
  visitor.owe_draw(place);
  effects_.note_passage(lane, action, visitor.in_mind(place));
}

void Doors::admit(Watcher* watcher) {
  const std::vector<Effects::Paid>& asking = effects_.asking;
  const auto place_of = [&](const Effects::Paid& paid) {
    return work_.code.actions[paid.action].world_place;
  };
  std::vector<std::uint32_t>& inside = work_.doorways().inside;
  inside.resize(cells());
  std::bitset<kMaxPlaces> is_asked;
  rivals_.clear();
  for (const Effects::Paid& paid : asking) {
    rivals_.push_back(
        {Visitor(work_, work_.lane_at(paid.lane)).cell_in_mind(place_of(paid)), 0, 0, &paid});
    inside[rivals_.back().cell] = 0;
    is_asked.set(place_of(paid));
  }
  for (int place = 0; place < work_.catalog.world_place_count(); ++place) {
    if (is_asked[place]) count(place);
  }

  // All are counted in. Only where that is too many do they draw, and the last go out again.
  for (const Rival& rival : rivals_) ++inside[rival.cell];
  const auto is_overfull = [&](const Rival& rival) {
    const Lane lane = work_.lane_at(rival.paid->lane);
    return inside[rival.cell] >
           work_.scenario.venue_tables->seats(lane.whole<std::int64_t>(kWorldColumn),
                                              Visitor(work_, lane).spot());
  };
  std::erase_if(rivals_, [&](Rival& rival) {
    if (work_.is_vast() && std::to_address(asking.end()) - rival.paid > 2) {
      const Lane later = work_.lane_at(rival.paid[2].lane);
      Foresight::fetch(later.block, bit(later.index), work_.code.touched.entry);
      work_.ahead.fetch_words(later.block);
    }
    if (!is_overfull(rival)) {
      effects_.let_in(*rival.paid);
      return true;
    }
    const Lane lane = work_.lane_at(rival.paid->lane);
    const DrawSite& site = work_.code.town.places[place_of(*rival.paid)].door_draw;
    rival.draw = philox::unit(work_.draw_words(site, lane, work_.draw_step(lane)).a);
    rival.agent = lane.at(kAgentColumn);
    return false;
  });
  std::ranges::sort(rivals_, [](const Rival& a, const Rival& b) {
    return std::tie(a.cell, b.draw, b.agent) < std::tie(b.cell, a.draw, a.agent);
  });
  for (const Rival& rival : rivals_) {
    if (!is_overfull(rival)) {
      effects_.let_in(*rival.paid);
      continue;
    }
    --inside[rival.cell];
    const Lane lane = work_.lane_at(rival.paid->lane);
    effects_.turn_away(*rival.paid);
    note_full(lane, rival.paid->action);
    turned_away_.push_back(*rival.paid);
    if (lane.in(lane.block.watched)) watcher->see_turned_away(lane, rival.paid->action);
  }
  effects_.asking.clear();
}

void Doors::begin_cooldowns() {
  for (const Effects::Paid& paid : turned_away_) {
    const Lane lane = work_.lane_at(paid.lane);
    const Visitor visitor(work_, lane);
    if (visitor.in_mind(work_.code.actions[paid.action].world_place) != visitor.spot()) continue;
    lane.at(work_.catalog.columns.first("ended_minutes") + paid.action) = work_.minutes();
  }
  turned_away_.clear();
}

}  // namespace needsim::detail
