#include "measure/episode_log.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <stdexcept>
#include <string>
#include <utility>

#include "base/pages.hpp"
#include "measure/large_array.hpp"
#include "needsim/machine.hpp"

namespace needsim::detail {

EpisodeLog::EpisodeLog(const Catalog& catalog, std::span<const std::int64_t> rows,
                       std::int64_t row_count)
    : rows_(rows),
      action_count_(catalog.action_count()),
      has_hosts_(catalog.columns.width("host") > 0),
      has_town_(catalog.has_town()) {
  if (rows.empty()) return;
  if (rows.front() < 0 || rows.back() >= row_count ||
      std::ranges::adjacent_find(rows, std::greater_equal{}) != rows.end()) {
    throw std::invalid_argument("record must list rows of the simulation, in ascending order");
  }
  if (rows.size() > std::numeric_limits<std::uint32_t>::max())
    throw std::length_error("at most 4 billion agents can be recorded; lower `record`");
  first_row_ = rows.front();
  places_.assign(rows.back() - first_row_ + 1, kNone);
  for (std::int64_t place = 0; place < std::ssize(rows); ++place)
    places_[rows[place] - first_row_] = place;
}

void EpisodeLog::add(std::span<const Episode> entries) {
  for (const Episode& entry : entries) {
    const std::int64_t place = place_of(entry.row);
    if (place == kNone) continue;
    if (chunks_.empty() || chunks_.back().entries.size() == chunks_.back().entries.capacity())
      add_chunk();
    Chunk& chunk = chunks_.back();
    chunk.entries.push_back({entry.start, entry.end, static_cast<std::uint32_t>(place), entry.host,
                             entry.action, entry.drive, entry.outcome, entry.goal});
    if (has_town_) chunk.whereabouts.push_back({entry.venue, entry.origin, entry.destination});
    ++count_of(place, kind_of(entry, action_count_));
    ++size_;
  }
}

void EpisodeLog::add_chunk() {
  constexpr std::size_t kFewest = 256;
  constexpr std::size_t kMost = std::size_t{1} << 20U;
  const std::size_t room = std::clamp(size_, kFewest, kMost);
  // Beside the chunk, there is room for the columns of all, which are about as large.
  require_memory(
      static_cast<double>((size_ + (2 * room)) * (sizeof(Entry) + sizeof(std::int64_t) +
                                                  (has_town_ ? sizeof(Whereabouts) : 0))),
      "keeping more than " + std::to_string(size_) + " episodes",
      "lower `record`, or run for less time at once");
  counts_.resize(rows_.size());
  Chunk chunk;
  chunk.entries.reserve(room);
  chunk.whereabouts.reserve(has_town_ ? chunk.entries.capacity() : 0);
  prefer_large_pages(chunk.entries.data(), room * sizeof(Entry));
  chunks_.push_back(std::move(chunk));
}

void EpisodeLog::cut(std::size_t size) {
  for (; size_ > size; --size_) {
    while (chunks_.back().entries.empty()) chunks_.pop_back();
    Chunk& chunk = chunks_.back();
    --count_of(chunk.entries.back().place, kind_of(chunk.entries.back(), action_count_));
    chunk.entries.pop_back();
    if (has_town_) chunk.whereabouts.pop_back();
  }
}

Eigen::Index EpisodeLog::lay_out(EntryKind kind) {
  Eigen::Index sum = 0;
  for (std::int64_t place = 0; place < std::ssize(counts_); ++place)
    sum += std::exchange(count_of(place, kind), std::int64_t{sum});
  return sum;
}

void EpisodeLog::write_rows(EntryKind kind, Eigen::Index size,
                            Eigen::ArrayX<std::int64_t>& column) {
  allocate_large(column, size);
  Eigen::Index first = 0;
  for (std::int64_t place = 0; place < std::ssize(counts_); ++place) {
    column.segment(first, count_of(place, kind) - first).setConstant(rows_[place]);
    first = count_of(place, kind);
  }
}

void EpisodeLog::finish(Result& result) {
  Episodes& episodes = result.episodes;
  Occurrences& events = result.events;
  const Eigen::Index episode_count = lay_out(EntryKind::kEpisode);
  const Eigen::Index event_count = lay_out(EntryKind::kEvent);
  allocate_large(episodes.start, episode_count);
  allocate_large(episodes.end, episode_count);
  allocate_large(episodes.action, episode_count);
  allocate_large(episodes.drive, episode_count);
  allocate_large(episodes.outcome, episode_count);
  allocate_large(episodes.host, has_hosts_ ? episode_count : 0);
  allocate_large(episodes.goal, has_town_ ? episode_count : 0);
  for (auto* column : {&episodes.venue, &episodes.origin, &episodes.destination})
    allocate_large(*column, episodes.goal.size());
  allocate_large(events.time, event_count);
  allocate_large(events.event, event_count);

  for (Chunk& chunk : chunks_) {
    for (const Entry& entry : chunk.entries) {
      const std::int64_t place = entry.place;
      const EntryKind kind = kind_of(entry, action_count_);
      const Eigen::Index index = count_of(place, kind)++;
      if (kind == EntryKind::kEpisode) {
        episodes.start[index] = entry.start;
        episodes.end[index] = entry.end;
        episodes.action[index] = entry.action;
        episodes.drive[index] = entry.drive;
        episodes.outcome[index] = static_cast<std::int8_t>(entry.outcome);
        if (has_hosts_) episodes.host[index] = entry.host;
        if (!has_town_) continue;
        episodes.goal[index] = entry.goal;
        const Whereabouts& where = chunk.whereabouts[&entry - chunk.entries.data()];
        episodes.venue[index] = where.venue;
        episodes.origin[index] = where.origin;
        episodes.destination[index] = where.destination;
      } else if (kind == EntryKind::kEvent) {
        events.time[index] = entry.end;
        events.event[index] = static_cast<std::int16_t>(entry.action - action_count_);
      } else {
        result.history.lives(place, kind == EntryKind::kBirth ? 0 : 1) = entry.end;
      }
    }
    chunk = Chunk();  // Its memory goes as that of the columns comes.
  }
  write_rows(EntryKind::kEpisode, episode_count, episodes.row);
  write_rows(EntryKind::kEvent, event_count, events.row);
}

}  // namespace needsim::detail
