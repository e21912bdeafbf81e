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
/// Without anchors, `levels` must be the block's own.
template <class Meanwhile>
[[gnu::always_inline]] inline void Levels::compute(int store, int block, double* levels,
                                                   const Meanwhile& meanwhile) const {
  const int first = block * kLanes;
  // In pairs, as Eigen's loop over any number of lanes costs more than a small household's work.
  const auto pair = [](const double* numbers, int lane) {
    return Eigen::Map<const Eigen::Array2d, Eigen::Aligned16>(numbers + lane);
  };
  const Slot& bound = bounds_[store];
  const double* const capacities =
      bound.at.space == Space::kConstant ? nullptr : &tile_.at(bound.at.offset / kLanes, first);
  const Eigen::Array2d least = Eigen::Array2d::Constant(catalog_.stored(store).min);
  const Eigen::Array2d most = Eigen::Array2d::Constant(bound.number);
  const Eigen::Array2d hours = Eigen::Array2d::Constant(hours_);
  const double* const slopes = &slope(store, first);
  const double* const anchors = tile_.is_anchored ? &stored(store, first) : levels;
  const double* const sinces = tile_.is_anchored ? &since(store, first) : nullptr;
  for (int lane = 0, count = tile_.lanes_in(block); lane < count; lane += 2) {
    meanwhile(lane);
    const Eigen::Array2d passed = sinces == nullptr ? hours : (hours - pair(sinces, lane)).eval();
    Eigen::Map<Eigen::Array2d, Eigen::Aligned16>(levels + lane) =
        (pair(anchors, lane) + pair(slopes, lane) * passed)
            .max(least)
            .min(capacities == nullptr ? most : pair(capacities, lane).eval());
  }
}

void Levels::show(int block) const {
  for (int store = 0; hours_ > 0 && store < catalog_.store_count(); ++store)
    compute(store, block, &tile_.at(store_column(store), block * kLanes), [](int) {});
}

void Levels::show_and_fetch(int block, const double* columns_ahead) const {
  for (int store = 0; store < catalog_.store_count(); ++store) {
    const double* const levels = columns_ahead + column_offset(store_column(store));
    const double* const slopes = tile_.slopes.block(block + 2) + column_offset(store);
    compute(store, block, &tile_.at(store_column(store), block * kLanes),
            [&](int lane) { __builtin_prefetch((lane % 4 == 0 ? levels : slopes) + lane, 0, 1); });
  }
}

void Levels::keep_changes(int block) const {
  alignas(64) std::array<double, kLanes> shown;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (int store = 0; hours_ > 0 && store < catalog_.store_count(); ++store) {
    compute(store, block, shown.data(), [](int) {});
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
