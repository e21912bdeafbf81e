#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "lower/moment.hpp"
#include "needsim/state.hpp"
#include "state/notices.hpp"
#include "state/scenario.hpp"
#include "state/tile.hpp"

namespace needsim::detail {

/// What a cutting into tiles keeps together. No result depends on it but a series' rounding.
struct Tiling {
  bool operator==(const Tiling&) const = default;

  Reach reach = Reach::kAgent;
  /// Whether a tile holds whole worlds, or else every world is cut in the same places.
  bool worlds_alike = false;
};

/// The one store of the agents' state: tiles, which hold the population's positions in order.
class Store {
 public:
  struct Place {
    Tile* tile = nullptr;
    int lane = 0;
  };

  /// Tiles that begin at `cuts`, which ends with the count of lanes. Their lanes are not filled in.
  /// All that allocates throws std::length_error if it would not fit in memory.
  Store(const Scenario& scenario, std::vector<std::int64_t> cuts, bool mid_step);
  Store(const Scenario& scenario, Tiling wanted, bool mid_step)
      : Store(scenario, scenario.cut_into_tiles(wanted.reach, wanted.worlds_alike), mid_step) {
    note_tiling(scenario, wanted);
  }
  Store(const Scenario& scenario, const Store& other, bool mid_step);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store() = default;

  std::span<Tile> tiles() { return tiles_; }
  const std::vector<std::int64_t>& cuts() const { return cuts_; }
  Place locate(std::int64_t position) {
    int index = tile_at_[position / kLanes];
    while (position >= cuts_[index + 1]) ++index;
    return {&tiles_[index], static_cast<int>(position - cuts_[index])};
  }

  /// Its cuts are those of `wanted`.
  void note_tiling(const Scenario& scenario, Tiling wanted) {
    tiling = wanted;
    has_grown = false;
    for (Tile& tile : tiles_) tile.is_wide = scenario.has_wide_tiles(wanted.reach);
  }

  /// Makes or drops the room for slopes and anchors.
  void add_lines(const Catalog& catalog);
  void drop_lines();
  /// Gives each block at least that many words.
  void widen_words(int words);

  /// Adds lanes, which come to have those ascending positions. Each has the identity and the
  /// household's state of the lane before it. If it throws, it has added none.
  void insert(const Scenario& scenario, std::span<const std::int64_t> positions, bool mid_step);
  /// Takes that back.
  void erase(const Catalog& catalog, std::span<const std::int64_t> positions, bool mid_step);

  Tiling tiling;
  /// Whether lanes were inserted since it was cut.
  bool has_grown = false;

 private:
  template <class Number>
  void allocate(Sheet<Number> Tile::* sheet, std::ptrdiff_t block_size);
  void require_room(double columns) const;
  void note_cuts();

  std::vector<Tile> tiles_;
  std::vector<std::int64_t> cuts_;
  /// The tile of every kLanes-th position.
  std::vector<int> tile_at_;
};

/// All that changes as a simulation runs.
struct StoredState {
  /// Whether the step under way has had its decision, and its slopes.
  bool in_mid_step() const { return time.in_mid_step(); }
  double hours_into_step(const Catalog& catalog) const {
    return catalog.minutes_at(time.into_step()) / 60;
  }
  double minutes(const Catalog& catalog) const {
    std::array<double, kBaseMomentSize> moment{};
    describe_moment(catalog, time.step, time.into_step(), moment.data());
    return moment[kMinutes];
  }

  GameTime time;
  /// Only a State that was handed out shares it.
  std::shared_ptr<Store> store;
  /// What belongs to the next step to end. Each `row` here is the Population's key for that row.
  std::vector<PendingCount> pending;
  std::vector<Episode> interrupted;
  /// Whether a lack of memory has left its tiles at different moments.
  bool is_torn = false;
  Notices notices = {};
  /// These wait for the next step to end too.
  std::vector<Passage> passages = {};

  /// Drops those of all three lists for which that holds.
  template <class Test>
  void forget_waiting_if(const Test& test) {
    std::erase_if(pending, test);
    std::erase_if(interrupted, test);
    std::erase_if(passages, test);
  }
};

/// Pending counts, episodes or passages, with the Population's rows in place of its keys.
template <class Record>
std::vector<Record> by_row(const Population& population, std::vector<Record> records) {
  for (Record& record : records) record.row = population.row_of(record.row);
  std::ranges::stable_sort(records, {}, &Record::row);
  return records;
}

/// Whether nothing else holds what `owner` points to, so that it may be changed.
template <class Thing>
bool is_sole_owner(const std::shared_ptr<Thing>& owner) {
  // Releasing a copy orders this thread after those that have let go of theirs.
  return owner.use_count() == 1 && std::shared_ptr<Thing>(owner) != nullptr;
}

}  // namespace needsim::detail
