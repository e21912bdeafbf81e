#include "state/links.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <stdexcept>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "graph/graph.hpp"

namespace needsim::detail {
namespace {

std::vector<std::int32_t> rows_by_length(const Network& matrix) {
  constexpr int kWindow = 256;
  constexpr int kLongest = 63;
  const auto rows = static_cast<int>(matrix.rows());
  const auto length = [starts = matrix.outerIndexPtr()](int row) {
    return std::min(starts[row + 1] - starts[row], int{kLongest});
  };
  std::vector<std::int32_t> order(rows);
  for (int first = 0; first < rows; first += kWindow) {
    const int end = first + std::min(kWindow, rows - first);
    std::array<int, kLongest + 1> next{};
    for (int row = first; row < end; ++row) ++next.at(length(row));
    std::exclusive_scan(next.begin(), next.end(), next.begin(), first);
    for (int row = first; row < end; ++row) order[next.at(length(row))++] = row;
  }
  return order;
}

}  // namespace

Links::Links(std::shared_ptr<const Network> given) : weights(given->rows()) {
  bool has_zeros = false;
  for (Eigen::Index agent = 0; agent < given->rows(); ++agent) {
    for (Network::InnerIterator link(*given, agent); link; ++link) {
      has_zeros = has_zeros || link.value() == 0;
      weights[agent] += link.value();
      if (link.value() >= 0 && link.value() <= kHeaviestLink) continue;
      throw std::invalid_argument("network: the weight that agent " + std::to_string(agent) +
                                  " gives to agent " + std::to_string(link.index()) + " is " +
                                  show(link.value()) + ", but must lie between 0 and " +
                                  show(kHeaviestLink));
    }
  }
  // A weight of 0 is no link, so not even a NaN passes along it.
  matrix = has_zeros || !given->isCompressed() ? std::make_shared<Network>(given->pruned(0, 0))
                                               : std::move(given);
  order = rows_by_length(*matrix);
}

}  // namespace needsim::detail
