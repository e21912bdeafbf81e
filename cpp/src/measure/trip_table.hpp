#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "needsim/state.hpp"

namespace needsim::detail {

/// Sums weights by world and kind of trip, in memory that grows only with the kinds.
class TripTable {
 public:
  struct Key {
    bool operator==(const Key&) const = default;

    /// Two zones, a goal and a mode.
    std::uint64_t trip = kUnused;
    std::int64_t world = 0;
  };
  struct Entry {
    Key key;
    double weight = 0;
    /// What `weight` was when the last slice was kept, or kNone if there was no such trip then.
    double kept = kNone;
  };

  /// Throws std::length_error if they outgrow memory.
  void add(std::span<const std::pair<Key, double>> trips);
  void keep();
  /// Goes back to what was last kept.
  void cut();
  /// By world and then trip.
  std::vector<Entry> take();

 private:
  static constexpr std::uint64_t kUnused = ~std::uint64_t{0};

  std::size_t home_of(const Key& key) const;
  Entry& find(const Key& key);
  void rebuild(std::size_t size);

  /// Open addressing, in a power of two.
  std::vector<Entry> entries_;
  std::size_t used_ = 0;
};

}  // namespace needsim::detail
