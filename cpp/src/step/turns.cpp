// The Chooser's turns, in which agents come to what they may have to share.

#include <algorithm>
#include <cstring>

#include "step/chooser.hpp"
#include "step/rank.hpp"

namespace needsim::detail {

/// For a joint action that can start here, the partners are then gathered.
template <bool kInTown>
[[gnu::always_inline]] inline Chooser::Step Chooser::first_step_for(Lane lane,
                                                                    const Travel::Errand& errand) {
  int action = errand.action;
  const ActionCode& code = work_.code.actions[action];
  if (lane.in(lane.block.doing[action])) return {action};
  if (kInTown && code.world_place != kNone && travel_.is_closed(lane, action)) {
    travel_.rebuff(lane, action);
    return {};
  }
  if (code.place != kNone && !travel_.has_seat(lane, action)) return {};
  if (const auto shortage = effects_.shortage(lane, action)) {
    const std::vector<int>& chain = planner_.plan(lane, action, *shortage);
    if constexpr (kInTown) {
      for (const int supplier : planner_.found_closed()) travel_.rebuff(lane, supplier);
    }
    if (chain.empty()) return {};
    action = chain.front();
    if (lane.in(lane.block.doing[action])) return {action};
  }
  if (kInTown && travel_.must_travel(lane, action)) {
    if (const int mode = travel_.way_to(lane, action); mode != kNone) return {action, mode};
    travel_.rebuff(lane, action);
    return {};
  }
  if (action != errand.action || !code.is_joint()) return {action};
  return {partners_.find({lane.in_tile(), errand.drive, errand.urgent}, action) ? action : kNone};
}

void Chooser::start_together(Lane host, int action) {
  for (const Party::Member& member : partners_.party.members().subspan(1)) {
    const Lane lane = work_.lane_at(member.lane);
    if (lane.in(lane.block.watched))
      watcher->see_joining(lane, action, partners_.best_option(lane, action));
    partners_.note_started(lane);
    lane.put(lane.block.deciding, false);
  }
  partners_.party.start();
  if (work_.code.town.exists) travel_.be_there(host, action);
}

/// The top option by plain scores says for what an agent may still be asked.
void Chooser::note_pressed(Lane lane, std::span<const Candidate> candidates) const {
  const Candidate* top = candidates.data();
  // A goal has its place whatever its score.
  const auto is_plain = [](const Candidate& one) { return one.option->drive != kDriveOfTrip; };
  for (const Candidate& one : candidates) {
    if (is_plain(*top) && is_plain(one) && one.comes_before(*top, &Candidate::score)) top = &one;
  }
  partners_.note_pressed(lane, top->option->action);
}

template <bool kInTown>
[[gnu::noinline]] void Chooser::try_in_order(Lane lane, std::span<const Candidate> candidates) {
  const bool is_watched = lane.in(lane.block.watched);
  if (kInTown) work_.ahead.columns.fetch_one();
  for (auto next = candidates.begin(); next != candidates.end(); ++next) {
    const Option& option = *next->option;
    if (kInTown && &option == &work_.code.homeward) {
      if (is_watched) watcher->see_turn(lane, nullptr);
      return travel_.go_home(lane);
    }
    bool is_refused = false;
    for (auto earlier = candidates.begin(); earlier != next && !is_refused; ++earlier) {
      is_refused = earlier->option->action == option.action;
    }
    if (is_refused) continue;
    Travel::Errand errand{
        option.action, kInTown && option.drive == kDriveOfTrip ? lane.whole("drive") : option.drive,
        next->critical, next->score};
    const auto [action, mode] = first_step_for<kInTown>(lane, errand);
    if (action == kNone) {
      effects_.refuse(lane, option.action);
      continue;
    }
    errand.action = action;
    const bool is_joint =
        has_joint_actions_ && mode == kNone && work_.code.actions[action].is_joint();
    if (is_watched) {
      watcher->see_turn(lane, &option);
      // The watcher may have gathered others.
      if (is_joint && !lane.in(lane.block.doing[action]))
        partners_.find({lane.in_tile(), errand.drive, errand.urgent}, action);
    }
    if (lane.in(lane.block.doing[action])) return;
    if (has_joint_actions_) partners_.note_started(lane);
    if (is_joint) return start_together(lane, action);
    if (mode != kNone) return travel_.set_out(lane, mode, errand);
    if (kInTown) return travel_.start(lane, errand);
    return effects_.start(lane, action, errand.drive, errand.urgent);
  }
  if (is_watched) watcher->see_turn(lane, nullptr);
}

/// The turn is compiled twice, so that a model with no town does not pay for its tests.
void Chooser::take_turn(Lane lane, std::span<const Candidate> candidates) {
  if (work_.code.town.exists) return try_in_order<true>(lane, candidates);
  try_in_order<false>(lane, candidates);
}

void Chooser::take_over(Chooser& mate) {
  for (Claim claim : mate.claims_) {
    claim.first += waiting_;
    claims_.push_back(claim);
  }
  candidates_.resize(std::max(candidates_.size(), waiting_ + mate.waiting_));
  std::copy_n(mate.candidates_.data(), mate.waiting_, candidates_.data() + waiting_);
  waiting_ += mate.waiting_;
  mate.drop_claims();
}

/// Those of the households that lie between two lanes, all of whom have ranked their options.
void Chooser::take_early_turns(int first_lane, int end_lane) {
  const auto must_wait = [&](const Claim& claim) {
    return claim.household < first_lane ||
           work_.household(work_.lane_at(claim.household)).end > end_lane;
  };
  // Those who go on waiting keep their order, which is that of their candidates.
  auto ready = claims_.begin();
  for (Claim& claim : claims_) {
    if (must_wait(claim)) std::swap(claim, *ready++);
  }
  if (ready == claims_.end()) return;
  take_waiting_turns({ready, claims_.end()});
  claims_.erase(ready, claims_.end());
  waiting_ = 0;
  for (Claim& claim : claims_) {
    std::memmove(&candidates_[waiting_], &candidates_[claim.first],
                 claim.count * sizeof(Candidate));
    claim.first = std::exchange(waiting_, waiting_ + claim.count);
  }
}

void Chooser::take_waiting_turns(std::span<Claim> claims) {
  if (claims.size() > 1) {
    std::ranges::sort(claims, [](const Claim& a, const Claim& b) {
      if (a.household != b.household) return a.household < b.household;
      if (a.critical != b.critical) return a.critical;
      if (a.score != b.score) return a.score > b.score;
      return is_next_of_equals(a.paid_minutes, a.lane, b.paid_minutes, b.lane);
    });
  }
  for (std::size_t turn = 0; const Claim& claim : claims) {
    // In a large household, each turn leaps to an agent who has long left the cache.
    constexpr std::size_t kAhead = 8;
    if (++turn + (2 * kAhead) < claims.size() && !work_.is_vast()) [[unlikely]] {
      const Claim& later = claims[turn + (2 * kAhead)];
      __builtin_prefetch(&work_.lane_at(later.lane).block);
      __builtin_prefetch(&work_.lane_at(later.lane).block.watched);
      __builtin_prefetch(&candidates_[later.first]);
      const Lane next = work_.lane_at(claims[turn + kAhead].lane);
      __builtin_prefetch(next.block.words);
      __builtin_prefetch(next.block.doing);
      __builtin_prefetch(&next.at("paid_minutes"), 1);
    }
    // One who has joined another takes no turn.
    const Lane lane = work_.lane_at(claim.lane);
    if (!has_joint_actions_ || lane.in(lane.block.deciding))
      take_turn(lane, std::span(candidates_).subspan(claim.first, claim.count));
  }
}

}  // namespace needsim::detail
