#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <map>
#include <vector>

#include "state/tile.hpp"

namespace needsim::detail {

/// The action that each row is running. An order answers with all who run its action, so this is
/// kept between orders, and each brings only its own rows up to date.
class RunningActions {
 public:
  using Mask = Eigen::Array<bool, Eigen::Dynamic, 1>;

  explicit RunningActions(std::int64_t rows) : actions_(rows, kNone) {}

  /// Only before it is first asked.
  void take(const ColumnStore& columns);
  void take(Tile& tile) noexcept;

  const Mask& running(int action);
  Mask running_any() const { return compared(kNone, false); }

 private:
  Mask compared(int action, bool is_equal) const;

  std::vector<std::int16_t> actions_;
  /// The last few answers, by action.
  std::map<int, Mask> masks_;
};

}  // namespace needsim::detail
