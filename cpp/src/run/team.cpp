#include "run/team.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "base/growth.hpp"
#include "needsim/errors.hpp"
#include "state/levels.hpp"

namespace needsim::detail {
namespace {

/// Unwinds a thread whose work is no longer wanted.
struct Stopped : std::exception {};

template <class Record>
void append_by_key(const Population& population, std::vector<Record>& from,
                   std::vector<Record>& to) {
  make_room_for(to, from.size());
  for (Record record : from) {
    record.row = population.key_of(record.row);
    to.push_back(record);
  }
  from.clear();
}

}  // namespace

/// One task, while it is under way.
class Team::Pass {
 public:
  Pass(Team& team, StoredState& state, const Task& task)
      : team_(team), state_(state), task_(task), limit_(task.steps) {
    if (task.threads == 1) return;
    for (const Tile* tile : task.tiles) lanes_ += tile->lanes;
  }

  Failure run() {
    Worker& leader = team_.worker_;
    if (!task_.is_sure) leader.work.poll = [this] { poll(); };
    std::int64_t left = tiles();
    for (std::int64_t index = 0; task_.threads > 1 && index < tiles() && limit_ >= 0; ++index) {
      if (members_for(index) == 1) continue;
      --left;
      guard(index, own_step_, [&] {
        Crew crew(members_for(index));
        leader.lead(&crew);
        run_tile(leader, index, nullptr, own_step_);
      });
      leader.lead(nullptr);
    }
    if (const auto members = std::min<std::int64_t>(task_.threads, left); members > 1) {
      const auto keep_polling = [&] { guard(0, kNone, [&] { leader.work.poll_now(); }); };
      guard(0, kNone, [&] {
        Crew(static_cast<int>(members)).run([&](int member) { serve(member); }, keep_polling);
      });
    } else {
      guard(0, kNone, [&] { take_tiles(leader, own_step_); });
    }
    leader.work.poll = nullptr;
    return failure_;
  }

 private:
  std::int64_t tiles() const { return std::ssize(task_.tiles); }

  /// Several, if the tile is more than one thread's share.
  int members_for(std::int64_t index) const {
    const std::int64_t lanes = task_.tiles[index]->lanes;
    if (task_.threads == 1 || lanes * task_.threads <= lanes_) return 1;
    return static_cast<int>(std::clamp<std::int64_t>(lanes / kLanesOfAMember, 1, task_.threads));
  }

  void stop_if_told() const {
    if (limit_.load(std::memory_order_relaxed) < 0) throw Stopped{};
  }

  void poll() {
    stop_if_told();
    if (task_.poller == nullptr) return;
    const auto tiles_done = static_cast<double>(tiles_done_.load(std::memory_order_relaxed));
    task_.poller->offer(static_cast<double>(state_.time.step) +
                        (((tiles_done * task_.steps) + own_step_) / static_cast<double>(tiles())));
  }

  void serve(int member) {
    if (member == 0) return take_tiles(team_.worker_, own_step_);
    Worker worker(team_.scenario_, team_.blueprint_);
    worker.work.poll = [this] { stop_if_told(); };
    int step = 0;
    take_tiles(worker, step);
  }

  void take_tiles(Worker& worker, int& step) {
    // Several at once: many, where each is quickly done, and otherwise enough that two threads do
    // not work on neighbours, whose cache lines the processor would fetch to and fro.
    const std::int64_t quick =
        std::min<std::int64_t>(tiles() / 16 / task_.threads / task_.steps, 64);
    for (std::int64_t end = 0; end < tiles();) {
      const std::int64_t left = tiles() - next_tile_.load(std::memory_order_relaxed);
      const std::int64_t batch =
          std::max(quick, std::clamp<std::int64_t>(left / 2 / task_.threads, 1, 4));
      const std::int64_t first = next_tile_.fetch_add(batch);
      end = std::min(first + batch, tiles());
      for (std::int64_t index = first; index < end && limit_ >= 0; ++index) {
        if (members_for(index) > 1) continue;
        const Tile* const next = quick > 1 && index + 1 < end ? task_.tiles[index + 1] : nullptr;
        guard(index, step, [&] { run_tile(worker, index, next, step); });
      }
    }
    step = 0;
    const std::scoped_lock lock(mutex_);
    Ledger& ledger = worker.work.ledger;
    append_by_key(*team_.scenario_.population, ledger.pending, state_.pending);
    append_by_key(*team_.scenario_.population, ledger.episodes, state_.interrupted);
    append_by_key(*team_.scenario_.population, ledger.passages, state_.passages);
    std::ranges::copy(ledger.notices, std::back_inserter(state_.notices.waiting));
    ledger.notices.clear();
  }

  void run_tile(Worker& worker, std::int64_t index, const Tile* next, int& step) {
    Tile& tile = *task_.tiles[index];
    worker.work.ledger.keeps_notices = state_.notices.is_on;
    if (task_.redraws_lines) anchor(worker.work.catalog, tile);
    if (!task_.is_sure) team_.backup_.keep(index, tile, task_.changes_only);
    try {
      // After a fault, other tiles go only far enough to show whether theirs comes earlier.
      for (step = 0; step < task_.steps && step <= limit_.load(std::memory_order_relaxed); ++step)
        task_.job(worker, tile, next, step);
    } catch (...) {
      worker.reset();
      throw;
    }
    step = 0;
    // Only polls read it, and it waits for all that the tile has written.
    if (!task_.is_sure) tiles_done_.fetch_add(1, std::memory_order_relaxed);
  }

  /// Notes what `work` throws, with the step that it had then reached.
  template <class Work>
  void guard(std::int64_t tile, const int& step, const Work& work) {
    try {
      work();
    } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): whoever stopped it has the error.
    } catch (const SimulationError&) {
      fail(step, tile);
    } catch (...) {
      fail(kNone, tile);
    }
  }

  void fail(int step, std::int64_t tile) {
    const std::scoped_lock lock(mutex_);
    if (failure_ && std::pair(failure_.step, faulty_tile_) <= std::pair(step, tile)) return;
    failure_ = {std::current_exception(), step};
    faulty_tile_ = tile;
    limit_ = step;
  }

  Team& team_;
  StoredState& state_;
  const Task& task_;
  std::int64_t lanes_ = 0;
  Failure failure_;
  std::int64_t faulty_tile_ = 0;
  std::mutex mutex_;
  // Each on a cache line of its own: one thread writes it often, or all read it at every step.
  alignas(64) int own_step_ = 0;
  alignas(64) std::atomic<int> limit_;
  alignas(64) std::atomic<std::int64_t> next_tile_ = 0;
  std::atomic<std::int64_t> tiles_done_ = 0;
};

Failure Team::run(StoredState& state, const Task& task) {
  if (!task.is_sure) backup_.prepare(scenario_.catalog(), task.tiles, task.redraws_lines);
  const std::size_t pending = state.pending.size();
  const std::size_t interrupted = state.interrupted.size();
  const std::size_t passages = state.passages.size();
  const std::size_t notices = state.notices.waiting.size();
  const Failure failure = Pass(*this, state, task).run();
  if (!failure) {
    state.notices.sort_from(notices);
    return failure;
  }

  // Only a lack of memory stops a task that is sure.
  if (task.is_sure) state.is_torn = true;
  worker_.reset();
  state.pending.resize(pending);
  state.interrupted.resize(interrupted);
  state.passages.resize(passages);
  state.notices.waiting.resize(notices);
  for (std::size_t index = 0; !task.is_sure && index < task.tiles.size(); ++index) {
    if (!backup_.put_back(index, *task.tiles[index])) continue;
    worker_.work.open(*task.tiles[index], nullptr);
    worker_.work.derive();
  }
  return failure;
}

}  // namespace needsim::detail
