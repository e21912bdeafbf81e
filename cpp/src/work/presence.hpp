#pragma once

#include <cstdint>
#include <vector>

#include "base/crew.hpp"
#include "state/population.hpp"
#include "work/block_run.hpp"

namespace needsim::detail {

/// Sums over those who are together: inside one venue, at one home, or in one world. Each is taken
/// in the order of the agents' indices.
class Presence {
 public:
  /// Finds who is with whom, among those who have 1 in the column `members`. The blocks must hold
  /// whole worlds, and outlast the sums. `crew` may be null.
  void find(const BlockRun& blocks, int members, const Population& population, Crew* crew);

  void sum(Aggregation aggregation, LaneColumn own, LaneColumn result);

 private:
  /// In the place of a group: one who is alone, and one who is not among the members.
  static constexpr std::int32_t kAlone = -1;
  static constexpr std::int32_t kAbsent = -2;

  void find_groups(const BlockRun& blocks, int members, int first, int end);
  template <class Visit>
  void in_order_of_indices(int first_lane, LaneColumn own, const Visit& visit) const;
  void sum_here(bool is_mean, LaneColumn own, LaneColumn result);
  void average_worlds(LaneColumn own, LaneColumn result) const;

  const Population* population_ = nullptr;
  Crew* crew_ = nullptr;
  /// By lane. A world's groups are its venues and then its homes.
  std::vector<std::int32_t> groups_;
  std::int32_t venues_ = 0;
  /// By group, in one world.
  std::vector<double> sums_;
  std::vector<std::int32_t> counts_;
};

}  // namespace needsim::detail
