#include "step/planner.hpp"

#include <algorithm>
#include <utility>

namespace needsim::detail {
namespace {

bool is_running(Lane lane, int action) { return lane.in(lane.block.doing[action]); }

}  // namespace

const std::vector<int>& Planner::plan(Lane lane, int goal, const Shortage& lacking) {
  chain_.clear();
  closed_.clear();
  if (work_.code.suppliers[lacking.store].empty()) return chain_;
  links_.assign(1, {goal, kNone, 0, 0, lacking.store});
  reached_.assign(work_.code.actions.size(), kNone);
  reached_[goal] = 0;

  int first = 0;
  for (int length = 2; length <= work_.catalog.spec.decider.plan_depth; ++length) {
    const auto end = static_cast<int>(links_.size());
    extend(lane, std::exchange(first, end), end);
    int best = kNone;
    for (int index = first; std::cmp_less(index, links_.size()); ++index) {
      Link& link = links_[index];
      const auto shortage =
          is_running(lane, link.action) ? std::nullopt : effects_.shortage(lane, link.action);
      link.lacking = shortage ? shortage->store : kNone;
      if (!shortage && (best == kNone || link.minutes < links_[best].minutes)) best = index;
    }
    for (int index = best; index != kNone; index = links_[index].parent) {
      chain_.push_back(links_[index].action);
    }
    if (best != kNone || std::cmp_equal(first, links_.size())) break;
  }
  return chain_;
}

[[gnu::always_inline]] inline bool Planner::supplies(Lane lane, const Supplier& supplier,
                                                     int store) {
  const std::string& name = work_.catalog.action_name(supplier.action);
  const bool usable =
      is_running(lane, supplier.action) ||
      (work_.test(work_.code.actions[supplier.action].available, lane.block, bit(lane.index),
                  [&] { return "the availability of " + name; }) != 0 &&
       (!supplier.has_place || travel_.has_seat(lane, supplier.action)));
  if (!usable) return false;
  const double amount = work_.read_finite(supplier.amount, lane, [&] {
    return "what " + name + " adds to " + work_.catalog.stored(store).name;
  });
  if (amount <= 0) return false;
  if (!supplier.has_place || is_running(lane, supplier.action) ||
      !travel_.is_closed(lane, supplier.action)) {
    return true;
  }
  closed_.push_back(supplier.action);
  return false;
}

/// Adds the layer of actions that supply links `first` to `end`, each by its best chain.
void Planner::extend(Lane lane, int first, int end) {
  for (int parent = first; parent < end; ++parent) {
    const int store = links_[parent].lacking;
    const double so_far = links_[parent].minutes;
    for (const Supplier& supplier : work_.code.suppliers[store]) {
      int& reached = reached_[supplier.action];
      const bool is_new = reached == kNone;
      if (!is_new && reached < end) continue;
      if (!is_new && links_[reached].parent_minutes <= so_far) continue;
      if (!supplies(lane, supplier, store)) continue;
      const double minutes = work_.read_finite(
          work_.code.actions[supplier.action].nominal_minutes, lane,
          [&] { return path_of(work_.catalog.action_name(supplier.action), &Action::minutes); });
      if (is_new) {
        reached = static_cast<int>(links_.size());
        links_.emplace_back();
      }
      links_[reached] = {supplier.action, parent, so_far + minutes, so_far, kNone};
    }
    work_.count_work(static_cast<std::int64_t>(work_.code.suppliers[store].size()));
  }
  std::sort(links_.begin() + end, links_.end(), [](const Link& a, const Link& b) {
    return std::pair(a.parent, a.action) < std::pair(b.parent, b.action);
  });
}

}  // namespace needsim::detail
