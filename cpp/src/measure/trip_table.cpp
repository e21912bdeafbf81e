#include "measure/trip_table.hpp"

#include <algorithm>
#include <bit>
#include <string>
#include <tuple>

#include "needsim/machine.hpp"

namespace needsim::detail {

std::size_t TripTable::home_of(const Key& key) const {
  constexpr std::uint64_t kGolden = 0x9E3779B97F4A7C15;
  const std::uint64_t mixed =
      (key.trip ^ (static_cast<std::uint64_t>(key.world) * kGolden)) * kGolden;
  return ((mixed ^ (mixed >> 32U)) * kGolden) >> (std::countl_zero(entries_.size()) + 1U);
}

/// The key's entry, or else the free one that it would take.
TripTable::Entry& TripTable::find(const Key& key) {
  std::size_t place = home_of(key);
  while (entries_[place].key.trip != kUnused && entries_[place].key != key)
    place = (place + 1) & (entries_.size() - 1);
  return entries_[place];
}

void TripTable::rebuild(std::size_t size) {
  require_memory(static_cast<double>(size * sizeof(Entry)),
                 "counting more than " + std::to_string(used_) + " kinds of trip",
                 "merge zones, or lower `worlds`");
  const std::vector<Entry> old = std::exchange(entries_, std::vector<Entry>(size));
  for (const Entry& entry : old) {
    if (entry.key.trip != kUnused) find(entry.key) = entry;
  }
}

void TripTable::add(std::span<const std::pair<Key, double>> trips) {
  constexpr std::size_t kAhead = 8;
  for (std::size_t index = 0; index < trips.size(); ++index) {
    if (4 * used_ >= 3 * entries_.size()) rebuild(std::max<std::size_t>(2 * entries_.size(), 64));
    if (index + kAhead < trips.size())
      __builtin_prefetch(&entries_[home_of(trips[index + kAhead].first)]);
    const auto& [key, weight] = trips[index];
    Entry& entry = find(key);
    used_ += entry.key.trip == kUnused ? 1 : 0;
    entry.key = key;
    entry.weight += weight;
  }
}

void TripTable::keep() {
  for (Entry& entry : entries_) entry.kept = entry.key.trip == kUnused ? kNone : entry.weight;
}

void TripTable::cut() {
  if (used_ == 0) return;
  used_ = 0;
  for (Entry& entry : entries_) {
    entry = entry.kept == kNone ? Entry() : Entry{entry.key, entry.kept, entry.kept};
    used_ += entry.kept == kNone ? 0 : 1;
  }
  rebuild(entries_.size());
}

std::vector<TripTable::Entry> TripTable::take() {
  std::vector<Entry> entries = std::exchange(entries_, {});
  used_ = 0;
  std::erase_if(entries, [](const Entry& entry) { return entry.key.trip == kUnused; });
  std::ranges::sort(entries, [](const Entry& a, const Entry& b) {
    return std::tie(a.key.world, a.key.trip) < std::tie(b.key.world, b.key.trip);
  });
  return entries;
}

}  // namespace needsim::detail
