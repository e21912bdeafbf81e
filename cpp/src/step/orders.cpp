#include "step/orders.hpp"

#include <algorithm>
#include <array>

#include "step/intervention.hpp"
#include "step/lengths.hpp"
#include "step/rank.hpp"
#include "step/telling.hpp"

namespace needsim::detail {
namespace {

auto programs_of_orders(const StepCode& code) {
  return std::array{&code.alarm, &code.score, &code.detail, &code.order};
}

Inputs inputs_of_orders(const StepCode& code) {
  Inputs inputs = 0;
  for (const Program* program : programs_of_orders(code)) inputs |= program->inputs;
  return inputs;
}

/// Computes each action's `when` and all that a start reads, for the ordered lanes and for the
/// partners whom they may leave.
void compute_for_orders(Workspace& work) {
  over_blocks(work, Stage{inputs_of_orders(work.code), work.moment(), [&](Block& block) {
                            if ((block.ordered | block.together()) == 0) return;

                            for (const Program* program : programs_of_orders(work.code))
                              work.run(*program, block);
                          }});
}

/// Those of `among` who are living, are not doing the action, and for whom its `when` holds.
LaneMask willing(const Workspace& work, const Block& block, int action, LaneMask among) {
  const ActionCode& code = work.code.actions[action];
  if (work.catalog.is_travel(action)) return 0;
  return work.test(code.when, block, among & block.flag("living") & ~block.doing[action],
                   [&] { return path_of(code.name, &Action::when); });
}

/// Those who are on their way to the action.
LaneMask bound_for(const Workspace& work, const Block& block, int action) {
  const TownCode& town = work.code.town;
  LaneMask lanes = 0;
  for_each_lane(block.words[town.travelling_word] & block.words[town.goal_word], [&](int lane) {
    lanes |= block.at(town.goal_column, lane) == action ? bit(lane) : 0;
  });
  return lanes;
}

/// What would come of an order to one agent, given partners.
struct Prospect {
  enum class Kind : std::uint8_t { kStarts, kSetsOut, kRefused, kRebuffed, kFindsItFull };
  Kind kind;
  int mode = kNone;
};

Prospect prospect_of(Worker& worker, Lane lane, int action) {
  using enum Prospect::Kind;
  const Travel& travel = worker.travel;
  if (travel.is_closed(lane, action)) return {kRebuffed};
  if (!travel.has_seat(lane, action) || worker.effects.shortage(lane, action)) return {kRefused};
  if (travel.must_travel(lane, action)) {
    const int mode = travel.way_to(lane, action);
    return {mode == kNone ? kRebuffed : kSetsOut, mode};
  }
  const int place = worker.work.code.actions[action].world_place;
  if (place == kNone) return {kStarts};
  return {Visitor(worker.work, lane).is_inside(place) || worker.doors.has_seat(lane, place)
              ? kStarts
              : kFindsItFull};
}

void obey_alone(Worker& worker, Lane lane, int action) {
  using enum Prospect::Kind;
  const auto [kind, mode] = prospect_of(worker, lane, action);
  const Travel::Errand errand{.action = action, .is_ordered = true};
  if (kind == kRebuffed) worker.travel.rebuff(lane, action);
  if (kind == kFindsItFull) worker.doors.note_full(lane, action);
  if (kind == kSetsOut) worker.travel.set_out(lane, mode, errand);
  if (kind != kStarts) return;
  const int place = worker.work.code.actions[action].world_place;
  if (place != kNone && !Visitor(worker.work, lane).is_inside(place))
    worker.doors.take_seat(lane, place);
  worker.travel.start(lane, errand, true);
}

/// Starts the first of `turns` if it can, with those of the rest who have the same joint action and
/// need not travel. Nobody who is asked has a turn of its own afterwards.
void take_turn(Worker& worker, std::span<OrderTurn> turns) {
  Workspace& work = worker.work;
  const int action = turns[0].action;
  const Lane lane = work.lane_at(turns[0].lane);
  if (!work.code.actions[action].is_joint() || worker.travel.must_travel(lane, action))
    return obey_alone(worker, lane, action);
  Party& party = worker.partners.party;
  party.gather_for(action);
  if (!party.admit({turns[0].lane})) return;
  for (OrderTurn& turn : turns.subspan(1)) {
    if (turn.household != turns[0].household) return;
    if (turn.action != action || worker.travel.must_travel(work.lane_at(turn.lane), action))
      continue;
    turn.action = kNone;
    if (!party.admit({turn.lane}) || !party.is_full()) continue;
    party.start();
    for (const Party::Member& member : party.members()) {
      if (work.code.town.exists) worker.travel.be_there(work.lane_at(member.lane), action);
    }
    return;
  }
}

/// Makes ready all that `prospect_of` reads, for those actions. Returns whether any has a world
/// place.
bool open_for_orders(Worker& worker, std::span<const ActionCode> actions) {
  compute_for_orders(worker.work);
  worker.effects.seats.open();
  const auto has_venues = [](const ActionCode& action) { return action.world_place != kNone; };
  if (worker.work.code.town.places.empty() || std::ranges::none_of(actions, has_venues))
    return false;
  worker.doors.look();
  worker.doors.count_all();
  return true;
}

/// Carries out the orders of the `ordered` lanes, where `given(block, action)` has those for one.
template <class Given>
void carry_out(Worker& worker, int first_action, int end_action, const Given& given) {
  Workspace& work = worker.work;
  const TownCode& town = work.code.town;
  work.doorways().follows_leavers =
      open_for_orders(worker, std::span(work.code.actions).first(end_action).subspan(first_action));
  std::vector<OrderTurn>& turns = worker.order_turns;
  turns.clear();
  for (Block& block : work.blocks()) {
    for (int action = first_action; block.ordered != 0 && action < end_action; ++action) {
      const bool is_contested = work.code.actions[action].contested;
      LaneMask lanes = given(block, action);
      if (town.exists && lanes != 0) {
        const LaneMask going_on = lanes & bound_for(work, block, action);
        block.words[town.goal_ordered_word] |= going_on;
        lanes &= ~going_on;
      }
      for_each_lane(willing(work, block, action, lanes), [&](int index) {
        const Lane lane{block, index};
        if (!is_contested) return worker.effects.start(lane, action, kNone, false);
        turns.push_back(
            {work.household(lane).first, lane.in_tile(), lane.at("paid_minutes"), action});
      });
    }
  }
  std::ranges::sort(turns, [](const OrderTurn& a, const OrderTurn& b) {
    if (a.household != b.household) return a.household < b.household;
    return is_next_of_equals(a.paid_minutes, a.lane, b.paid_minutes, b.lane);
  });
  for (std::size_t turn = 0; turn < turns.size(); ++turn) {
    if (turns[turn].action != kNone) take_turn(worker, std::span(turns).subspan(turn));
  }
  work.doorways().follows_leavers = false;
  // One who has started something here has no goal any more.
  for (Block& block : town.exists ? work.blocks() : std::span<Block>())
    drop_goals(work, block, block.flag("running"));
  if (!work.code.lengths.empty()) draw_lengths(work, worker.pack, work.blocks());
  worker.effects.settle_stocks();
}

}  // namespace

void give_order(Worker& worker, int action) {
  carry_out(worker, action, action + 1, [](const Block& block, int) { return block.ordered; });
}

void resume_orders(Worker& worker) {
  Workspace& work = worker.work;
  const TownCode& town = work.code.town;
  LaneMask any = 0;
  for (Block& block : work.blocks())
    any |= block.ordered = block.words[town.goal_ordered_word] & ~block.words[town.travelling_word];
  if (any == 0) return;
  const auto given = [&](const Block& block, int action) {
    LaneMask lanes = 0;
    for_each_lane(block.ordered & block.idle(), [&](int lane) {
      lanes |= block.at(town.goal_column, lane) == action ? bit(lane) : 0;
    });
    return lanes;
  };
  tell_as(work, Phase::kOrdersAgain,
          [&] { carry_out(worker, 0, work.catalog.action_count(), given); });
  for (Block& block : work.blocks()) drop_goals(work, block, block.ordered);
}

void give_orders(Worker& worker, std::span<const int> by_row, double hours, bool* obeyed) {
  Workspace& work = worker.work;
  const int actions = work.catalog.action_count();
  // For each block: who has no order, and then who has each.
  std::vector<LaneMask>& masks = worker.order_masks;
  masks.assign(work.blocks().size() * (actions + 1), 0);
  const auto given = [&](const Block& block, int action) -> LaneMask& {
    return masks[(static_cast<std::size_t>(block.index()) * (actions + 1)) + 1 + action];
  };
  LaneMask any = 0;
  for (Block& block : work.blocks()) {
    LaneMask* const own = &given(block, kNone) + 1;
    work.for_each_row(block, [&](int lane, std::int64_t row) { own[by_row[row]] |= bit(lane); });
    block.ordered = 0;
    for (int action = 0; action < actions; ++action)
      block.ordered |= own[action] & ~block.doing[action];
    any |= block.ordered;
  }
  if (any != 0) {
    tell_as(work, Phase::kOrders,
            [&] { intervene(work, hours, [&] { carry_out(worker, 0, actions, given); }); });
  }
  for (const Block& block : work.blocks()) {
    LaneMask doing = 0;
    for (int action = 0; action < actions; ++action)
      doing |= given(block, action) & block.doing[action];
    const TownCode& town = work.code.town;
    doing &= ~block.words[town.travelling_word];
    for_each_lane(block.words[town.travelling_word] & block.words[town.goal_word], [&](int lane) {
      doing |= given(block, static_cast<int>(block.at(town.goal_column, lane))) & bit(lane);
    });
    for_each_lane(doing, [&](int lane) { obeyed[work.row(block.first + lane)] = true; });
  }
}

void find_who_can_start(Worker& worker, bool* by_row) {
  Workspace& work = worker.work;
  const int actions = work.catalog.action_count();
  for (Block& block : work.blocks()) block.ordered = block.present;
  open_for_orders(worker, work.code.actions);
  for (int action = 0; action < actions; ++action) {
    const ActionCode& code = work.code.actions[action];
    const bool needs_nothing = !code.may_cost && !code.meets() && !code.is_sited();
    for (Block& block : work.blocks()) {
      LaneMask able = willing(work, block, action, block.present);
      for_each_lane(needs_nothing ? 0 : able, [&](int lane) {
        if (prospect_of(worker, {block, lane}, action).kind > Prospect::Kind::kSetsOut)
          able &= ~bit(lane);
      });
      if (!work.catalog.is_travel(action))
        able |= block.doing[action] | bound_for(work, block, action);
      work.for_each_row(block, [&](int lane, std::int64_t row) {
        by_row[(row * actions) + action] = (able & bit(lane)) != 0;
      });
    }
  }
}

void stop_actions(Worker& worker, bool lingers) {
  Workspace& work = worker.work;
  for (Block& block : work.blocks()) drop_goals(work, block, block.ordered);
  const auto is_stopped = [](const Block& block) {
    return (block.ordered & block.flag("running")) != 0;
  };
  if (std::ranges::none_of(work.blocks(), is_stopped)) return;
  over_blocks(work, Stage{work.code.stops.inputs, work.moment(), [&](Block& block) {
                            if (is_stopped(block) || block.together() != 0)
                              work.run(work.code.stops, block);
                          }});
  for_each_ordered(work, [&](Lane lane) {
    if (lane.is("running")) worker.effects.stop(lane, lingers);
  });
  worker.effects.settle_stocks();
}

void finish_actions(Worker& worker) {
  Workspace& work = worker.work;
  const StepCode& code = work.code;
  for (Block& block : work.blocks()) block.ordered &= block.flag("running");
  if (std::ranges::none_of(work.blocks(), &Block::ordered)) return;
  for_each_ordered(work, [&](Lane lane) {
    if (!lane.in(lane.block.together())) return;
    for (int next = work.next_together(lane.in_tile()); next != lane.in_tile();
         next = work.next_together(next)) {
      const Lane partner = work.lane_at(next);
      partner.put(partner.block.ordered, true);
    }
  });
  over_blocks(work,
              Stage{code.until.inputs | code.rewards.inputs, work.moment(), [&](Block& block) {
                      if (block.ordered == 0) return;
                      work.run(code.test_levels, block);
                      work.run(code.until, block, block.ordered);
                      work.run(code.rewards, block, block.ordered);
                      worker.effects.finish(block, block.ordered & ~block.following());
                    }});
  worker.effects.settle_finishes();
  for_each_ordered(work, [&](Lane lane) { work.show_action(lane, kNone); });
}

}  // namespace needsim::detail
