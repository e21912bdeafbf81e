#include "step/town.hpp"

#include <algorithm>
#include <array>

#include "step/orders.hpp"
#include "step/telling.hpp"

namespace needsim::detail {
namespace {

/// The venue that a draw's first two words pick.
template <class Words>
int venue_drawn(const Workspace& work, Lane lane, int place, const Words& words) {
  return work.scenario.venue_tables->draw(place, lane.whole<std::int64_t>(kWorldColumn),
                                          lane.whole(work.code.town.home_zone_column),
                                          philox::unit(words.a), philox::unit(words.b));
}

LaneMask due_a_draw(const TownCode& town, const Block& block) {
  LaneMask due = 0;
  for (const WorldPlaceCode& place : town.places) due |= block.words[place.due_word];
  return due;
}

void redraw_in_block(Workspace& work, Block& block) {
  const TownCode& town = work.code.town;
  if (const Block* const later = work.ahead.beyond(block))
    Foresight::fetch(*later, due_a_draw(town, *later), work.code.touched.draw);
  const LaneMask due = due_a_draw(town, block);
  if (due == 0) return;
  work.run(town.keeps, block, due);
  for (int index = 0; const WorldPlaceCode& place : town.places) {
    const LaneMask lanes = std::exchange(block.words[place.due_word], 0) & block.flag("living");
    for_each_lane(lanes, [&](int at) {
      const Lane lane{block, at};
      const double keep = work.read_finite(place.keep, lane, [&] {
        return path_of(work.catalog.world_place(index).name, &Place::keep);
      });
      if (keep >= 1) return;
      const auto words = work.draw_words(place.later_draw, lane, work.draw_step(lane));
      if (philox::unit(words.c) < keep) return;
      Visitor(work, lane).keep_in_mind(index, venue_drawn(work, lane, index, words));
    });
    ++index;
  }
}

void take_sum(Worker& worker, const SumCode& sum) {
  Workspace& work = worker.work;
  const BlockRun blocks = work.all_blocks();
  const auto [space, offset] = sum.summand.at;
  std::array<double, kLanes> common;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  LaneColumn own{common.data(), 0};
  if (space == Space::kWork) {
    own = {blocks.work + offset, blocks.work_size};
  } else if (space == Space::kBlock) {
    own = {blocks.columns + offset, blocks.block_size};
  } else {
    common.fill(work.read(sum.summand, work.lane_at(0)));
  }
  worker.presence.sum(sum.aggregation, own, blocks.column(sum.column));
}

void take_some_sums(Worker& worker, std::span<const int> sums) {
  Workspace& work = worker.work;
  const std::vector<SumCode>& all = work.code.town.sums;
  worker.presence.find(work.all_blocks(), kAliveColumn, *work.scenario.population, work.crew);
  for (int index = 0; index < std::ssize(all); ++index) {
    if (sums.empty() || std::ranges::count(sums, index) > 0) take_sum(worker, all[index]);
  }
  work.fresh = 0;
  work.count_work(work.lanes() / 4);
}

}  // namespace

void hold_summands(Workspace& work, const Block& block, LaneMask checked) {
  const TownCode& town = work.code.town;
  work.run(town.summands, block);
  for (int index = 0; const SumCode& sum : town.sums) {
    if (const LaneMask broken = block.words[sum.broken.word] & checked; broken != 0) {
      const Sum& written = work.catalog.sums[index];
      work.fault(sum.checked, block, broken,
                 [&] { return written.call->text + "() in " + written.path; });
    }
    ++index;
  }
}

void hold_summands(Worker& worker) {
  Workspace& work = worker.work;
  const Program& summands = work.code.town.summands;
  if (summands.empty() && !work.code.may_fault())
    return make_ready(work, summands.inputs, work.moment());
  over_blocks(work, Stage{summands.inputs, work.moment(), [](Workspace& hand, Block& block) {
                            hold_summands(hand, block, block.flag("living"));
                          }});
}

void redraw_venues(Worker& worker) {
  Workspace& work = worker.work;
  over_blocks(work, Stage{work.code.town.keeps.inputs, work.moment(), &redraw_in_block});
  worker.doors.begin_cooldowns();
}

void take_sums(Worker& worker) { take_some_sums(worker, {}); }

void take_sums_now(Worker& worker, std::span<const int> sums) {
  if (worker.work.code.town.sums.empty()) return;
  hold_summands(worker);
  take_some_sums(worker, sums);
}

void take_newcomers_sums(Worker& worker) {
  Workspace& work = worker.work;
  const TownCode& town = work.code.town;
  if (town.sums.empty()) return;
  const auto size = static_cast<int>(work.scenario.population->rows_per_world());
  const auto take = [&](Block& block) {
    if (block.ordered == 0) return;
    hold_summands(work, block, block.ordered & block.flag("living"));
    for_each_lane(block.ordered, [&](int index) {
      const Lane lane{block, index};
      const int other = lane.in_tile() + (lane.in_tile() % size == 0 ? 1 : -1);
      for (const SumCode& sum : town.sums) {
        lane.at(sum.column) = sum.aggregation == Aggregation::kWorldMean && size > 1
                                  ? work.lane_at(other).at(sum.column)
                                  : work.read(sum.summand, lane);
      }
    });
  };
  over_blocks(work, Stage{town.summands.inputs, work.moment(), take});
  work.fresh = 0;
}

void draw_first_venues(Workspace& work, int place) {
  for (int index = 0; const WorldPlaceCode& code : work.code.town.places) {
    const auto draw = [&](Lane lane) {
      const int given =
          work.scenario.venues().first_venue(index, lane.whole<std::int64_t>(kDrawNumberColumn));
      Visitor(work, lane)
          .keep_in_mind(index, given != kNone
                                   ? given
                                   : venue_drawn(work, lane, index,
                                                 work.draw_words(code.first_draw, lane, 0)));
    };
    if (work.scenario.population->agents() > 0 && (place == kNone || place == index))
      for_each_ordered(work, draw);
    ++index;
  }
}

void put_outside(Worker& worker, bool lingers) {
  Workspace& work = worker.work;
  for (Block& block : work.blocks()) {
    LaneMask indoors = 0;
    for (const WorldPlaceCode& place : work.code.town.places) {
      for (const int action : place.actions) indoors |= block.doing[action];
    }
    // No decision is under way, so its mask can hold who is put out.
    block.deciding = block.ordered;
    block.ordered &= indoors;
  }
  stop_actions(worker, lingers);
  for (Block& block : work.blocks())
    for_each_lane(block.deciding, [&](int lane) { Visitor(work, {block, lane}).step_outside(); });
}

void close_venues(Worker& worker) {
  Workspace& work = worker.work;
  const TownCode& town = work.code.town;
  worker.doors.look();
  const Doorways& doorways = work.doorways();
  if (std::ranges::none_of(doorways.has_closed, std::identity{})) return;
  LaneMask any = 0;
  for (Block& block : work.blocks()) {
    block.ordered = 0;
    for (int place = 0; place < std::ssize(town.places); ++place) {
      if (doorways.has_closed[place] == 0) continue;
      for_each_lane(block.words[town.places[place].inside_word], [&](int index) {
        const Lane lane{block, index};
        lane.put(block.ordered, !work.is_open(lane, place, lane.whole(town.spot_column)));
      });
    }
    any |= block.ordered;
  }
  if (any != 0) tell_as(work, Phase::kClosing, [&] { put_outside(worker, true); });
}

}  // namespace needsim::detail
