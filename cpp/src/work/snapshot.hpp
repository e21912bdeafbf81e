#pragma once

#include <Eigen/Core>
#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "work/workspace.hpp"

namespace needsim::detail {

/// A copy of some blocks' identity and state at one moment, from which anything can be read later.
class Snapshot {
 public:
  /// They must hold all whom the model's aggregates reach from those who are read. If it is for an
  /// equation, reads are held to what that one may see.
  Snapshot(const Workspace& work, std::span<const Block> blocks,
           std::optional<int> for_equation = {});

  /// Each has one element a lane.
  const Eigen::ArrayXd& read(const std::string& name);
  const Eigen::ArrayXd& evaluate(const Expr& expression);
  /// `amounts` belong to `lanes`, and so does the result.
  Eigen::ArrayXd shift(const Expr& expression, const std::string& target,
                       std::span<const int> lanes, const Eigen::ArrayXd& amounts);

  /// One of the columns that hold an index.
  std::int64_t index(int column, int lane) const {
    return static_cast<std::int64_t>(columns_[position(column, lane)]);
  }
  const Scenario& scenario() const { return scenario_; }

 private:
  struct Release {
    void operator()(double* memory) const { AlignedAllocator<double>().deallocate(memory, 0); }
  };

  std::ptrdiff_t position(int column, int lane) const {
    return (lane / kLanes * block_size_) + column_offset(column) + (lane % kLanes);
  }
  /// Checks that it may be read, and computes its aggregates.
  void prepare(const Query& query, const std::string& what);
  Frame frame_at(int first_lane);
  Frame run(const Query& query, int first_lane);
  Eigen::ArrayXd compute(const Query& query, const std::string& what);

  Scenario scenario_;
  std::optional<int> equation_;
  std::ptrdiff_t block_size_;
  int lanes_ = 0;
  /// Not `Columns`, which would be zeroed first.
  std::unique_ptr<double[], Release> columns_;  // NOLINT(modernize-avoid-c-arrays)
  std::ptrdiff_t words_size_;
  std::vector<Word> words_;
  /// By block. The others may show stale levels, so a NaN there is no fault.
  std::vector<LaneMask> concerned_;
  /// kArgumentColumn, of each block.
  Columns arguments_;
  std::vector<int> household_starts_;
  Columns scratch_;
  Aggregates aggregates_;
  std::array<double, kBaseMomentSize> moment_{};
  std::unordered_map<std::string, Eigen::ArrayXd> by_name_;
  std::unordered_map<std::shared_ptr<const Query>, Eigen::ArrayXd> by_query_;
};

}  // namespace needsim::detail
