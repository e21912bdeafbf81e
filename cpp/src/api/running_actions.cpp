#include "api/running_actions.hpp"

#include <span>

namespace needsim::detail {

void RunningActions::take(const ColumnStore& columns) {
  const auto [count, room] = columns.extent(Scope::kAgent);
  // Without spare slots, all the worlds are one run.
  const std::int64_t runs = count == room ? 1 : columns.worlds();
  const std::int64_t length = count * columns.worlds() / runs;
  for (std::int64_t run = 0; run < runs; ++run) {
    const std::int16_t* const running = columns.wholes("running").data() + (run * room);
    const std::int16_t* const actions = columns.wholes("action").data() + (run * room);
    std::int16_t* const own = actions_.data() + (run * length);
    for (std::int64_t at = 0; at < length; ++at) {
      const std::int16_t action = actions[at];
      own[at] = running[at] != 0 ? action : std::int16_t{kNone};
    }
  }
}

void RunningActions::take(Tile& tile) noexcept {
  for (Block& block : tile.blocks()) {
    const std::int64_t* const rows = tile.rows(block);
    for (int lane = 0; lane < block.lanes; ++lane) actions_[rows[lane]] = kNone;
    for_each_lane(block.flag("running"), [&](int lane) {
      actions_[rows[lane]] = static_cast<std::int16_t>(Lane{block, lane}.whole("action"));
    });
    for (auto& [action, mask] : masks_) {
      for (const std::int64_t row : std::span(rows, block.lanes))
        mask[row] = actions_[row] == action;
    }
  }
}

const RunningActions::Mask& RunningActions::running(int action) {
  constexpr std::size_t kMostKept = 8;
  if (const auto found = masks_.find(action); found != masks_.end()) return found->second;
  if (masks_.size() == kMostKept) masks_.clear();
  return masks_.emplace(action, compared(action, true)).first->second;
}

RunningActions::Mask RunningActions::compared(int action, bool is_equal) const {
  Mask mask(actions_.size());
  const auto wanted = static_cast<std::int16_t>(action);
  bool* out = mask.data();
  for (const std::int16_t own : actions_) *out++ = (own == wanted) == is_equal;
  return mask;
}

}  // namespace needsim::detail
