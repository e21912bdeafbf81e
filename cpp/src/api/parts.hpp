#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>

#include "needsim/errors.hpp"
#include "run/scheduler.hpp"
#include "work/snapshot.hpp"

namespace needsim::detail {

/// What a Simulation is made of. Its state is always current.
struct SimulationParts {
  using RowWork = std::function<void(Worker&)>;

  /// Holds the parts for one call.
  class Use {
   public:
    explicit Use(SimulationParts& parts);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() { parts_.busy_.store(false, std::memory_order_release); }

    SimulationParts* operator->() const { return &parts_; }
    SimulationParts& operator*() const { return parts_; }

   private:
    SimulationParts& parts_;
  };

  SimulationParts(Scenario given, StoredState initial)
      : scenario(std::move(given)),
        state(std::move(initial)),
        agents(population().agents()),
        worlds(population().worlds()) {}

  const Catalog& catalog() const { return scenario.catalog(); }
  const Population& population() const { return *scenario.population; }
  double hours_into_step() const { return state.hours_into_step(catalog()); }
  GameTime after(double game_hours) const {
    return state.time.after(game_hours * catalog().steps_per_day / 24);
  }

  /// The store, to be worked on. It is copied first if a State still holds it.
  Store& store();
  Scheduler& scheduler() {
    return scheduler_ ? *scheduler_ : scheduler_.emplace(scenario, pacing, nullptr);
  }
  /// To be called before the state changes.
  void will_change();
  /// The same state for the same people under another compilation; and how one takes its place.
  std::shared_ptr<SimulationParts> copy_under(Scenario other);
  /// The same with a store that was made for `other`, and is yet to be derived.
  std::shared_ptr<SimulationParts> copy_with(Scenario other, std::shared_ptr<Store> made) const;
  void take(SimulationParts& other) noexcept;
  /// Cuts the store into just those tiles.
  void retile(Tiling tiling);

  /// Calls `visit(worker)` on each tile, as it is now. It must change nothing.
  template <class Visit>
  void look(Reach reach, const Visit& visit, bool needs_timetable = false) {
    if (reach > state.store->tiling.reach) retile({reach});
    const std::span<Tile> tiles = store().tiles();
    Worker& worker = scheduler().team.worker();
    const double* const now = scheduler().now(state, needs_timetable);
    const double hours = hours_into_step();
    for (Tile& tile : tiles) {
      const bool is_far = tiles.size() > kTilesInCache && &tile != &tiles.back();
      worker.work.open(tile, now, is_far ? &tile + 1 : nullptr);
      worker.work.show_levels(hours);
      visit(worker);
    }
  }

  /// The same on each tile that has some of those rows, with their lanes `ordered`. It leaves
  /// showing the levels to `work`.
  void look_at_rows(std::span<const std::int64_t> rows, const RowWork& work) {
    work_on_rows(rows, false, work);
  }
  /// The same as an intervention, which is made wholly or not at all.
  void change_rows(std::span<const std::int64_t> rows, const RowWork& work) {
    work_on_rows(rows, true, work);
  }

  /// One row as it is now, to be read later.
  Agent::Seat seat(std::int64_t row);

  void advance(GameTime target, Meter* meter, const Poll& poll, const Policy& policy = {});

  Scenario scenario;
  StoredState state;
  GameClock clock;
  Pacing pacing;
  bool is_as_built = false;
  /// Whether a State may hold the store.
  bool was_handed_out = false;
  /// The population's counts, which may be read during another call.
  std::atomic<std::int64_t> agents = 0;
  std::atomic<std::int64_t> worlds = 0;
  std::atomic<std::int64_t> revision = 0;

 private:
  static constexpr std::size_t kTilesInCache = 32;

  void work_on_rows(std::span<const std::int64_t> rows, bool changes, const RowWork& work);

  std::optional<Scheduler> scheduler_;
  /// The last whole tile that a `seat` needed, until the state changes.
  std::pair<const Tile*, std::shared_ptr<Snapshot>> seated_;
  std::atomic<bool> busy_ = false;
};

/// Throws std::out_of_range unless each of `rows` lies in 0..count - 1.
void check_rows(std::span<const std::int64_t> rows, std::int64_t count);

/// One of the blocks' words, by row.
Eigen::Array<bool, Eigen::Dynamic, 1> read_word(const SimulationParts& parts, int word);

/// Each agent's goal, or kNone.
Eigen::ArrayXi read_goals(const SimulationParts& parts);

/// Whether anybody is waiting or gone.
bool has_absent(const SimulationParts& parts);

/// Tells that the lives of the living among those rows have begun, if notices are kept.
void tell_of_births(SimulationParts& parts, std::span<const std::int64_t> rows);

/// For a store that is new.
void derive_all(const Scenario& scenario, Store& store);

}  // namespace needsim::detail
