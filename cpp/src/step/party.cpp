#include "step/party.hpp"

namespace needsim::detail {

void Party::gather_for(int action) {
  action_ = action;
  members_.clear();
  seats_ = 0;
  promised_.assign(work_.code.actions[action].may_cost ? work_.catalog.store_count() : 0, 0);
}

bool Party::admit(const Member& member) {
  const Lane lane = work_.lane_at(member.lane);
  if (!would_admit(lane)) return false;
  members_.push_back(member);
  if (effects_.seats.needs_one(lane, action_)) ++seats_;
  for (const Effect& effect : work_.code.actions[action_].on_start) {
    if (effect.may_cost && effect.on_stock) promised_[effect.store] += effects_.cost(lane, effect);
  }
  return true;
}

void Party::start() {
  for (const Member& member : members_) {
    effects_.start(work_.lane_at(member.lane), action_, member.drive, member.urgent);
  }
  if (!work_.code.actions[action_].is_joint()) return;
  const Lane host = work_.lane_at(members_[0].lane);
  for (const Member& member : members_) work_.join(work_.lane_at(member.lane), host);
}

}  // namespace needsim::detail
