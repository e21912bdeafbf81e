#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "model/catalog.hpp"
#include "needsim/result.hpp"

namespace needsim::detail {

/// What an entry of `Ledger::episodes` stands for.
enum class EntryKind : std::uint8_t { kEpisode, kEvent, kBirth, kDeath };

template <class Entry>
EntryKind kind_of(const Entry& entry, int action_count) {
  if (entry.action != kNone)
    return entry.action < action_count ? EntryKind::kEpisode : EntryKind::kEvent;
  return entry.outcome == Outcome::kRunning ? EntryKind::kBirth : EntryKind::kDeath;
}

/// Keeps the ledgers' entries for some rows as they come, and sorts them by row at the end.
class EpisodeLog {
 public:
  /// `rows` must outlive it. Throws std::invalid_argument unless they ascend, below `row_count`.
  EpisodeLog(const Catalog& catalog, std::span<const std::int64_t> rows, std::int64_t row_count);

  /// Among its rows, or kNone.
  std::int64_t place_of(std::int64_t row) const {
    const auto index = static_cast<std::size_t>(row - first_row_);
    return index < places_.size() ? places_[index] : kNone;
  }
  std::size_t size() const { return size_; }

  /// Leaves out those of other rows. Throws std::length_error if they outgrow memory.
  void add(std::span<const Episode> entries);
  /// Forgets all but the first `size`.
  void cut(std::size_t size);
  /// Moves them into the result's episodes and events, and the lives of its history.
  void finish(Result& result);

 private:
  /// One row's entries of each kind.
  using Counts = std::array<std::int64_t, 4>;

  /// An Episode but for its part for a town, which only a model with one keeps.
  struct Entry {
    double start;
    double end;
    /// Among the rows.
    std::uint32_t place;
    std::int32_t host;
    std::int16_t action;
    std::int16_t drive;
    Outcome outcome;
    std::int16_t goal;
  };
  struct Whereabouts {
    std::int32_t venue;
    std::int32_t origin;
    std::int32_t destination;
  };
  struct Chunk {
    std::vector<Entry> entries;
    std::vector<Whereabouts> whereabouts;
  };

  std::int64_t& count_of(std::int64_t place, EntryKind kind) {
    return counts_[place][static_cast<int>(kind)];
  }
  void add_chunk();
  /// Turns each row's count into the index of its first such entry, and gives the sum.
  Eigen::Index lay_out(EntryKind kind);
  /// Once each row's count has come to the index past its last such entry.
  void write_rows(EntryKind kind, Eigen::Index size, Eigen::ArrayX<std::int64_t>& column);

  std::span<const std::int64_t> rows_;
  int action_count_;
  bool has_hosts_;
  bool has_town_;
  std::int64_t first_row_ = 0;
  /// For each row from the first of its own to the last.
  std::vector<std::int64_t> places_;
  /// By place, from the first entry on.
  std::vector<Counts> counts_;
  /// Each is filled and never moved.
  std::vector<Chunk> chunks_;
  std::size_t size_ = 0;
};

}  // namespace needsim::detail
