#include "state/links.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

#include "base/text.hpp"
#include "graph/graph.hpp"

namespace needsim::detail {
namespace {

std::shared_ptr<const Network> checked_links(std::shared_ptr<const Network> given) {
  bool has_zeros = false;
  for (Eigen::Index agent = 0; agent < given->rows(); ++agent) {
    for (Network::InnerIterator link(*given, agent); link; ++link) {
      has_zeros = has_zeros || link.value() == 0;
      if (link.value() >= 0 && link.value() <= kHeaviestLink) continue;
      throw std::invalid_argument("network: the weight that agent " + std::to_string(agent) +
                                  " gives to agent " + std::to_string(link.index()) + " is " +
                                  show(link.value()) + ", but must lie between 0 and " +
                                  show(kHeaviestLink));
    }
  }
  // A weight of 0 is no link, so not even a NaN passes along it.
  if (has_zeros || !given->isCompressed()) return std::make_shared<Network>(given->pruned(0, 0));
  return given;
}

/// Each row's length and index, in whole sheaves.
std::vector<std::pair<std::int32_t, std::int32_t>> rows_by_length(const Network& matrix) {
  // Few enough that their results stay in the cache.
  constexpr std::ptrdiff_t kWindow = 1024;
  const auto* const starts = matrix.outerIndexPtr();
  std::vector<std::pair<std::int32_t, std::int32_t>> rows;
  rows.reserve(matrix.rows() + Links::kSheafRows);
  for (int row = 0; row < matrix.rows(); ++row)
    rows.emplace_back(starts[row + 1] - starts[row], row);
  while (rows.size() % Links::kSheafRows != 0) rows.emplace_back(0, Links::kNoRow);
  for (std::ptrdiff_t first = 0; first < std::ssize(rows); first += kWindow) {
    std::stable_sort(rows.begin() + first,
                     rows.begin() + std::min(first + kWindow, std::ssize(rows)),
                     [](const auto& a, const auto& b) { return a.first < b.first; });
  }
  return rows;
}

}  // namespace

Links::Links(std::shared_ptr<const Network> given) : matrix(checked_links(std::move(given))) {
  const auto rows = rows_by_length(*matrix);
  sheaves.resize(rows.size() / kSheafRows);
  starts.reserve(sheaves.size());
  others.resize(matrix->nonZeros());
  weights.resize(matrix->nonZeros());
  std::int32_t filled = 0;
  auto next = rows.begin();
  for (Sheaf& sheaf : sheaves) {
    starts.push_back(filled);
    for (int row = 0; row < kSheafRows; ++row)
      std::tie(sheaf.lengths[row], sheaf.rows[row]) = *next++;
    const auto take = [&](int row, int link) {
      const auto at = matrix->outerIndexPtr()[sheaf.rows[row]] + link;
      others[filled] = matrix->innerIndexPtr()[at];
      weights[filled++] = matrix->valuePtr()[at];
    };
    for (int link = 0; link < sheaf.lengths[0]; ++link) {
      for (int row = 0; row < kSheafRows; ++row) take(row, link);
    }
    for (int row = 1; row < kSheafRows; ++row) {
      for (int link = sheaf.lengths[0]; link < sheaf.lengths[row]; ++link) take(row, link);
    }
  }
}

}  // namespace needsim::detail
