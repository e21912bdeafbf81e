#include "state/levels.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace needsim::detail {

void anchor(const Catalog& catalog, Tile& tile, double hours) {
  if (std::exchange(tile.is_anchored, true)) return;
  const std::ptrdiff_t size = column_offset(catalog.store_count());
  auto anchors = tile.anchors.matrix(tile.blocks());
  anchors.topRows(size) =
      tile.columns.matrix(tile.blocks()).middleRows(column_offset(store_column(0)), size);
  anchors.bottomRows(size).setConstant(hours);
}

/// It rounds as the kernel's whole step does, so a step that is taken in parts ends the same.
[[gnu::always_inline]] inline void Levels::compute(int store, int block, double* levels) const {
  const int first = block * kLanes;
  const auto lanes = [count = tile_.lanes_in(block)](double& number) {
    return Eigen::Map<Eigen::ArrayXd, Eigen::Aligned64>(&number, count);
  };
  const auto clamp_into_levels = [&](const auto& line) {
    const auto raised = line.max(catalog_.stored(store).min);
    if (const Slot& bound = bounds_[store]; bound.at.space == Space::kConstant) {
      lanes(*levels) = raised.min(bound.number);
    } else {
      lanes(*levels) = raised.min(lanes(tile_.at(bound.at.offset / kLanes, first)));
    }
  };
  const auto slopes = lanes(slope(store, first));
  if (tile_.is_anchored) {
    clamp_into_levels(lanes(stored(store, first)) + slopes * (hours_ - lanes(since(store, first))));
  } else {
    clamp_into_levels(lanes(tile_.at(store_column(store), first)) + slopes * hours_);
  }
}

void Levels::show(int block) const {
  for (int store = 0; hours_ > 0 && store < catalog_.store_count(); ++store)
    compute(store, block, &tile_.at(store_column(store), block * kLanes));
}

void Levels::keep_changes(int block) const {
  alignas(64) std::array<double, kLanes> shown;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (int store = 0; hours_ > 0 && store < catalog_.store_count(); ++store) {
    compute(store, block, shown.data());
    const double* const levels = &tile_.at(store_column(store), block * kLanes);
    for (int lane = 0, count = tile_.lanes_in(block); lane < count; ++lane) {
      if (levels[lane] == shown[lane]) continue;
      const int own = (block * kLanes) + lane;
      const auto [first, end] =
          store < catalog_.first_stock ? HouseholdLanes{own, own + 1} : tile_.household(own);
      for (int member = own; own == first && member < end; ++member)
        set(store, member, levels[lane]);
    }
  }
}

}  // namespace needsim::detail
