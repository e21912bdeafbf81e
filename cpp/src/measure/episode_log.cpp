#include "measure/episode_log.hpp"

#include <algorithm>
#include <functional>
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
  first_row_ = rows.front();
  places_.assign(rows.back() - first_row_ + 1, kNone);
  for (std::int64_t place = 0; place < std::ssize(rows); ++place)
    places_[rows[place] - first_row_] = place;
}

void EpisodeLog::add(std::span<const Episode> entries) {
  for (const Episode& entry : entries) {
    const std::int64_t place = place_of(entry.row);
    if (place == kNone) continue;
    if (chunks_.empty() || chunks_.back().size() == chunks_.back().capacity()) add_chunk();
    chunks_.back().push_back(entry);
    ++count_of(place, kind_of(entry, action_count_));
    ++size_;
  }
}

void EpisodeLog::add_chunk() {
  constexpr std::size_t kFewest = 256;
  constexpr std::size_t kMost = std::size_t{1} << 20U;
  const std::size_t room = std::clamp(size_, kFewest, kMost);
  // Beside the chunk, there is room for the columns of all, which are about as large.
  require_memory(static_cast<double>((size_ + (2 * room)) * sizeof(Episode)),
                 "keeping more than " + std::to_string(size_) + " episodes",
                 "lower `record`, or run for less time at once");
  counts_.resize(rows_.size());
  std::vector<Episode>& chunk = chunks_.emplace_back();
  chunk.reserve(room);
  prefer_large_pages(chunk.data(), room * sizeof(Episode));
}

void EpisodeLog::cut(std::size_t size) {
  for (; size_ > size; --size_) {
    while (chunks_.back().empty()) chunks_.pop_back();
    const Episode& entry = chunks_.back().back();
    --count_of(place_of(entry.row), kind_of(entry, action_count_));
    chunks_.back().pop_back();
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

  for (std::vector<Episode>& chunk : chunks_) {
    for (const Episode& entry : chunk) {
      const std::int64_t place = place_of(entry.row);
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
        episodes.venue[index] = entry.venue;
        episodes.origin[index] = entry.origin;
        episodes.destination[index] = entry.destination;
      } else if (kind == EntryKind::kEvent) {
        events.time[index] = entry.end;
        events.event[index] = static_cast<std::int16_t>(entry.action - action_count_);
      } else {
        result.history.lives(place, kind == EntryKind::kBirth ? 0 : 1) = entry.end;
      }
    }
    chunk = std::vector<Episode>();  // Its memory goes as that of the columns comes.
  }
  write_rows(EntryKind::kEpisode, episode_count, episodes.row);
  write_rows(EntryKind::kEvent, event_count, events.row);
}

}  // namespace needsim::detail
