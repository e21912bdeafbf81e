#pragma once

#include <Eigen/Core>
#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "model/catalog.hpp"
#include "needsim/state.hpp"

namespace needsim::detail {

/// How many agents or households each world has, and how many it has room for.
struct Extent {
  std::int64_t count = 0;
  std::int64_t room = 0;
};

/// One Eigen matrix for each kind of state in the table of columns, with a *slot* (a row) for each
/// agent or household. Each world has spare slots once it has grown, so that growth is cheap.
class ColumnStore {
 public:
  using Wholes = Eigen::Matrix<std::int16_t, Eigen::Dynamic, Eigen::Dynamic>;
  /// By Scope.
  using Extents = std::array<Extent, 2>;
  /// By kind, as a StepCode has them.
  using Widths = std::array<int, kColumnKinds>;

  /// Its numbers are not set. Throws std::length_error if it would not fit in memory.
  ColumnStore(const Widths& widths, std::int64_t worlds, const Extents& extents, bool mid_step);

  /// The memory for that many agents and households in all.
  static double bytes(const Widths& widths, double agents, double households,
                      bool mid_step = false);

  /// Another with the same slots, whose numbers are not set.
  std::shared_ptr<ColumnStore> blank(const Widths& widths, bool mid_step) const;
  /// A copy with room for at least that many agents and households in each world.
  std::shared_ptr<ColumnStore> copy(std::int64_t agents = 0, std::int64_t households = 0) const;

  std::int64_t worlds() const { return worlds_; }
  const Extent& extent(Scope scope) const { return extents_[static_cast<int>(scope)]; }
  /// There must be room.
  void set_count(Scope scope, std::int64_t count) {
    extents_[static_cast<int>(scope)].count = count;
  }
  std::int64_t slot(Scope scope, std::int64_t world, std::int64_t index) const {
    return (world * extent(scope).room) + index;
  }
  /// Of an agent or household that is counted world after world.
  std::int64_t slot(Scope scope, std::int64_t counted) const {
    const std::int64_t count = extent(scope).count;
    return slot(scope, counted / count, counted % count);
  }

  bool in_mid_step() const { return mid_step_; }
  /// Whether it has the kind `id` at all.
  bool has(int id) const { return mid_step_ || !kColumns.at(id).only_in_mid_step(); }
  int width(int id) const {
    return static_cast<int>(kColumns.at(id).is_whole() ? wholes_.at(id).cols()
                                                       : reals_.at(id).cols());
  }

  /// Calls `visit(matrix)` with the matrix of doubles or of whole numbers that holds a kind.
  template <class Visit>
  void visit(int id, const Visit& visit) {
    kColumns.at(id).is_whole() ? visit(wholes_.at(id)) : visit(reals_.at(id));
  }
  template <class Visit>
  void visit(int id, const Visit& visit) const {
    kColumns.at(id).is_whole() ? visit(wholes_.at(id)) : visit(reals_.at(id));
  }
  Eigen::MatrixXd& reals(ColumnId kind) { return reals_.at(kind.id); }
  const Eigen::MatrixXd& reals(ColumnId kind) const { return reals_.at(kind.id); }
  Wholes& wholes(ColumnId kind) { return wholes_.at(kind.id); }
  const Wholes& wholes(ColumnId kind) const { return wholes_.at(kind.id); }

  /// One of a kind's columns, without the spare slots.
  Eigen::ArrayXd get(int id, int column) const;
  /// A number that a whole-number kind cannot hold becomes one that no check passes.
  void set(int id, int column, const Eigen::Ref<const Eigen::ArrayXd>& numbers);
  void fill_initial(int id);
  /// Whether some agent is not alive.
  bool has_absent() const { return (get(ColumnId("living").id, 0) == 0).any(); }

 private:
  std::int64_t worlds_;
  Extents extents_;
  bool mid_step_;
  std::array<Eigen::MatrixXd, kColumnKinds> reals_;
  std::array<Wholes, kColumnKinds> wholes_;
};

/// All that changes as a simulation runs.
struct StoredState {
  /// The columns, to be changed. They are copied first if anything else holds them.
  ColumnStore& writable();
  /// Whether the time is ahead of what the columns include. In a state of format 1, `settled` may
  /// lie up to half a moment off the clock's grid.
  bool is_behind() const { return time.into_step() > settled + (0.6 * kSlack); }
  /// The part of the current step that has passed.
  double passed() const { return is_behind() ? time.into_step() : settled; }
  /// Moves all but the columns on to the boundary at which that many steps have ended.
  void note_steps(std::int64_t steps) {
    time = {time.step + steps};
    settled = 0;
    pending.clear();
    interrupted.clear();
  }

  GameTime time;
  /// How much of the current step the columns include: 0, unless a write kept a partial advance.
  double settled = 0;
  std::shared_ptr<ColumnStore> columns;
  /// What belongs to the next step to end. Each `row` here is the Population's key for that row.
  std::vector<PendingCount> pending;
  std::vector<Episode> interrupted;
};

/// Whether nothing else holds what `owner` points to, so that it may be changed.
template <class Thing>
bool is_sole_owner(const std::shared_ptr<Thing>& owner) {
  // Releasing a copy orders this thread after those that have let go of theirs.
  return owner.use_count() == 1 && std::shared_ptr<Thing>(owner) != nullptr;
}

}  // namespace needsim::detail
