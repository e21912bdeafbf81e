#include "step/partners.hpp"

#include <algorithm>

#include "step/rank.hpp"

namespace needsim::detail {

void require_finite(const Workspace& work, const Option& option, Lane lane) {
  const auto of = [&](const char* what) {
    return what + work.catalog.action_name(option.action) + " for " +
           work.catalog.levels[option.drive].name;
  };
  work.read_finite(option.score, lane, [&] { return of("the score of "); });
  work.read_finite(option.relief, lane, [&] { return of("the relief of "); });
}

void Partners::open() {
  forget();
  for (const int action : work_.code.joint_actions) {
    for (const Block& block : work_.blocks())
      block.words[work_.code.actions[action].askable_word] = 0;
  }
}

void Partners::note_free(Block& block) const {
  for (const int index : work_.code.joint_actions) {
    const ActionCode& action = work_.code.actions[index];
    block.words[action.askable_word] =
        block.idle() & block.words[action.available.word] & ~block.words[work_.code.town.away_word];
  }
}

void Partners::note_pressed(Lane lane, int action) const {
  for (const int other : work_.code.joint_actions) {
    if (other != action) lane.put(lane.block.words[work_.code.actions[other].askable_word], false);
  }
}

const Option* Partners::best_option(Lane lane, int action) const {
  Rank best;
  for (const int index : work_.code.actions[action].options) {
    const Option& option = work_.code.options[index];
    const Flag& is_option = option.is_forced() ? option.critical : option.relieves;
    if (!lane.in(lane.block.words[is_option.word])) continue;
    if (option.suspect) require_finite(work_, option, lane);
    const Rank rank{&option, lane.in(lane.block.words[option.critical.word]),
                    work_.read(option.score, lane), work_.read(option.relief, lane)};
    if (best.option == nullptr || rank.comes_before(best)) best = rank;
  }
  return best.option;
}

void Partners::line_up(Queue& queue, const HouseholdLanes& household, int action) {
  const ActionCode& code = work_.code.actions[action];
  queue.household = kNone;  // Until it is whole, as a score may be at fault.
  queue.asked.clear();
  queue.least_costs.assign(code.on_start.size(), kInfinity);
  for_each_block(work_, household, [&](Block& block, LaneMask members) {
    for_each_lane(members & block.words[code.askable_word], [&](int index) {
      const Lane lane{block, index};
      Asked& asked = queue.asked.emplace_back(Party::Member{lane.in_tile()}, 0, -kInfinity,
                                              lane.at("paid_minutes"));
      if (const Option* best = best_option(lane, action)) {
        asked.member.drive = best->drive;
        asked.member.urgent = lane.in(block.words[best->critical.word]);
        asked.score = work_.read(best->score, lane);
      }
      for (std::size_t entry = 0; entry < code.on_start.size(); ++entry) {
        // One that is not finite is a fault only if that agent is really asked.
        const double amount = work_.read(code.on_start[entry].amount, lane);
        queue.least_costs[entry] =
            std::min(queue.least_costs[entry], std::isfinite(amount) ? -amount : 0);
      }
    });
  });
  std::ranges::sort(queue.asked, [](const Asked& a, const Asked& b) {
    if (a.member.urgent != b.member.urgent) return a.member.urgent;
    if (a.score != b.score) return a.score > b.score;
    return is_next_of_equals(a.paid_minutes, a.member.lane, b.paid_minutes, b.member.lane);
  });
  queue.first = 0;
  for (int place = 0; place < std::ssize(queue.asked); ++place) queue.asked[place].next = place + 1;
  queue.household = household.first;
  work_.count_work(std::ssize(queue.asked));
}

/// So that a shortage does not make every host ask everybody.
bool Partners::could_anyone_pay(const Queue& queue, Lane host, int action) const {
  const std::vector<Effect>& effects = work_.code.actions[action].on_start;
  for (std::size_t entry = 0; entry < effects.size(); ++entry) {
    const Effect& effect = effects[entry];
    if (effect.may_cost && effect.on_stock &&
        effects_.shortage(host, effect, queue.least_costs[entry], party.promised()[effect.store])) {
      return false;
    }
  }
  return true;
}

bool Partners::find(const Party::Member& host, int action) {
  const Lane host_lane = work_.lane_at(host.lane);
  const HouseholdLanes household = work_.household(host_lane);
  const ActionCode& code = work_.code.actions[action];
  Queue& queue = queues_[action];
  if (queue.household != household.first) line_up(queue, household, action);
  party.gather_for(action);
  lacked_seats = false;
  if (!party.admit(host)) return false;

  for (int* link = &queue.first; *link < std::ssize(queue.asked) && !party.is_full();) {
    Asked& asked = queue.asked[*link];
    const Lane lane = work_.lane_at(asked.member.lane);
    work_.count_work(1);
    if (!lane.in(lane.block.words[code.askable_word])) {
      *link = asked.next;
      continue;
    }
    if (asked.member.lane == host.lane) {
      link = &asked.next;
      continue;
    }
    // Those who are asked were idle, so none of them holds a seat.
    lacked_seats = !effects_.seats.has_room(lane, action, party.seats_promised());
    if (lacked_seats || !could_anyone_pay(queue, host_lane, action)) return false;
    // Stocks only fall in this phase, so one who cannot pay even alone never will.
    if (!party.admit(asked.member) && effects_.shortage(lane, action)) {
      *link = asked.next;
    } else {
      link = &asked.next;
    }
  }
  return party.is_full();
}

}  // namespace needsim::detail
