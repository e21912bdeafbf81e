#include "run/scheduler.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "needsim/errors.hpp"
#include "needsim/machine.hpp"
#include "run/poller.hpp"
#include "step/orders.hpp"

namespace needsim::detail {
namespace {

/// Two blocks share a step's fixed costs, and their busy columns still fit the first cache.
constexpr int kTileLanes = 2 * kLanes;

/// Large, so that an equation written for arrays is called seldom.
constexpr int kExternalTileLanes = 4096;

/// The fewest that repay a thread's waits within a step.
constexpr int kLanesOfACrewMember = 4096;

/// Unwinds a thread whose work is no longer wanted.
struct Stopped : std::exception {};

}  // namespace

/// One pass of all tiles through some steps.
class Scheduler::Slice {
 public:
  Slice(Scheduler& scheduler, const StoredState& state, int steps, Meter* meter, Poller& poller)
      : scheduler_(scheduler),
        state_(state),
        steps_(steps),
        meter_(meter),
        poller_(poller),
        threads_(scheduler.thread_count(steps)),
        limit_(steps) {}

  /// Fills the scheduler's spare columns, unless it leaves `error` set.
  void run() {
    scheduler_.worker_.tile.poll = [this] {
      stop_if_told();
      poll();
    };
    const std::int64_t left = scheduler_.tiles() - run_large_tiles();
    std::vector<std::thread> helpers;
    const std::int64_t wanted = std::min<std::int64_t>(threads_, left) - 1;
    helpers.reserve(threads_);
    try {
      while (std::ssize(helpers) < wanted) helpers.emplace_back([this] { help(); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do.
    }
    work(scheduler_.worker_, own_step_);
    wait_for(helpers.size());
    for (std::thread& helper : helpers) helper.join();
  }

  std::exception_ptr error;
  /// The step in the slice that raised a SimulationError; kNone for any other error.
  int faulty_step = kNone;

 private:
  void stop_if_told() const {
    if (limit_.load(std::memory_order_relaxed) < 0) throw Stopped{};
  }

  void poll() {
    const auto tiles_done = static_cast<double>(tiles_done_.load(std::memory_order_relaxed));
    poller_.offer(static_cast<double>(state_.time.step) +
                  (((tiles_done * steps_) + own_step_) / static_cast<double>(scheduler_.tiles())));
  }
  /// How many threads work on a tile: several, if it is more than one thread's share of the rows.
  int crew_size(std::int64_t index) const {
    const std::int64_t lanes = scheduler_.cuts_[index + 1] - scheduler_.cuts_[index];
    if (lanes * threads_ <= scheduler_.cuts_.back()) return 1;
    return static_cast<int>(std::clamp<std::int64_t>(lanes / kLanesOfACrewMember, 1, threads_));
  }

  /// Runs those that take a crew, one after another, and returns how many there are.
  std::int64_t run_large_tiles() {
    Worker& worker = scheduler_.worker_;
    std::int64_t count = 0;
    for (std::int64_t index = 0; threads_ > 1 && index < scheduler_.tiles(); ++index) {
      if (crew_size(index) == 1) continue;
      ++count;
      if (limit_ < 0) continue;
      Crew crew(crew_size(index));
      worker.lead(&crew);
      try_tile(worker, index, own_step_);
      worker.lead(nullptr);
    }
    return count;
  }

  void help() {
    try {
      Worker worker(scheduler_.scenario_, scheduler_.blueprint_);
      worker.tile.poll = [this] { stop_if_told(); };
      int step = 0;
      work(worker, step);
    } catch (...) {
      fail(kNone, 0);
    }
    const std::scoped_lock lock(mutex_);
    ++helpers_done_;
    finished_.notify_one();
  }

  void wait_for(std::size_t helpers) {
    own_step_ = 0;
    std::unique_lock lock(mutex_);
    const auto all_done = [&] { return helpers_done_ == helpers; };
    constexpr std::chrono::milliseconds kLongestWait{25};
    while (!finished_.wait_until(lock, std::chrono::system_clock::now() + kLongestWait, all_done)) {
      lock.unlock();
      try {
        if (limit_ >= 0) poll();
      } catch (...) {
        fail(kNone, 0);
      }
      lock.lock();
    }
  }

  void work(Worker& worker, int& step) {
    for (std::int64_t index = next_tile_++; index < scheduler_.tiles() && limit_ >= 0;
         index = next_tile_++) {
      if (threads_ == 1 || crew_size(index) == 1) try_tile(worker, index, step);
    }
  }

  void try_tile(Worker& worker, std::int64_t index, int& step) {
    try {
      step = 0;
      run_tile(worker, index, step);
      ++tiles_done_;
    } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): whoever stopped it has the error.
    } catch (const SimulationError&) {
      fail(step, index);
    } catch (...) {
      fail(kNone, index);
    }
  }

  void run_tile(Worker& worker, std::int64_t index, int& done) {
    const Timetable& timetable = scheduler_.timetable_;
    const std::vector<std::int64_t>& cuts = scheduler_.cuts_;
    Tile& tile = worker.tile;
    tile.ledger.counters = nullptr;
    worker.chooses = scheduler_.policy_.chooses;
    const Span span{cuts[index], cuts[index + 1] - cuts[index]};
    load(worker, state_, {&span, 1}, timetable.moment(0));
    tile.keep_days(steps_);
    if (meter_ != nullptr) meter_->open(tile);
    if (!scheduler_.policy_.orders.empty()) give_orders(worker, scheduler_.policy_.orders);
    for (; done < steps_; ++done) {
      // After a fault, other tiles go only far enough to show whether theirs comes earlier.
      if (done > limit_.load(std::memory_order_relaxed)) return;
      step(worker, timetable.moment(done + 1), meter_);
    }
    if (meter_ != nullptr) meter_->close(tile);
    tile.store(*scheduler_.spare_);
  }

  /// Keeps the earliest fault, so that which is reported does not depend on the threads.
  void fail(int step, std::int64_t tile) {
    const std::scoped_lock lock(mutex_);
    if (error && std::pair(faulty_step, faulty_tile_) <= std::pair(step, tile)) return;
    error = std::current_exception();
    faulty_step = step;
    faulty_tile_ = tile;
    limit_ = step;
  }

  Scheduler& scheduler_;
  const StoredState& state_;
  int steps_;
  Meter* meter_;
  Poller& poller_;
  int threads_;
  std::int64_t faulty_tile_ = 0;
  std::mutex mutex_;
  std::condition_variable finished_;
  std::size_t helpers_done_ = 0;
  // Each on a cache line of its own: one thread writes it often, or all read it at every step.
  alignas(64) int own_step_ = 0;
  alignas(64) std::atomic<int> limit_;
  alignas(64) std::atomic<std::int64_t> next_tile_ = 0;
  std::atomic<std::int64_t> tiles_done_ = 0;
};

Scheduler::Scheduler(const Scenario& scenario, const Pacing& pacing, Meter* meter)
    : scenario_(scenario),
      pacing_(pacing),
      meter_(meter),
      blueprint_(meter != nullptr ? meter->totals.blueprint() : scenario.compiled->step.blueprint),
      cuts_(scenario.population->cut_into_tiles(
          scenario.catalog().has_external ? kExternalTileLanes : kTileLanes,
          scenario.reach(blueprint_.graph->reach()), meter != nullptr && meter->series)),
      timetable_(scenario.catalog(), blueprint_),
      worker_(scenario, blueprint_) {}

/// Long enough that loading a tile costs little, and short enough that Ctrl-C loses little.
int Scheduler::slice_steps() const {
  const bool external = scenario_.catalog().has_external;
  const std::int64_t for_work = (external ? 100'000 : 50'000'000) / scenario_.population->rows();
  const std::int64_t for_cache = 65'536 / blueprint_.layout.moment_size;
  return static_cast<int>(std::max<std::int64_t>(
      std::min(std::max<std::int64_t>(for_work, external ? 16 : 1024), for_cache), 1));
}

int Scheduler::thread_count(int steps) const {
  constexpr std::int64_t kAgentStepsWorthAThread = 100'000;
  const std::int64_t rows = scenario_.population->rows();
  if (tiles() == 1 && rows < std::int64_t{2} * kLanesOfACrewMember) return 1;
  const Catalog& catalog = scenario_.catalog();
  for (const EquationDrive& equation : catalog.equations) {
    if (!catalog.drive_type(equation).equation->concurrent()) return 1;
  }
  std::int64_t count = pacing_.threads;
  if (count == 0) {
    count = rows * steps / kAgentStepsWorthAThread;
    if (count > 1) count = std::min<std::int64_t>(count, usable_processors());
  }
  return static_cast<int>(std::clamp<std::int64_t>(count, 1, 1024));
}

void Scheduler::run(StoredState& state, GameTime target, const Poll& poll, const Policy& policy) {
  policy_ = policy;
  Poller poller(poll, pacing_.poll_interval, state.time.step, target.step);
  // Returns the error that stopped it, if one did.
  const auto advance = [&](int steps, Meter* meter) -> std::pair<std::exception_ptr, int> {
    if (!spare_) spare_ = scenario_.blank(*state.columns, false);
    timetable_.fill_steps(state.time.step, state.settled, steps);
    Slice slice(*this, state, steps, meter, poller);
    slice.run();
    if (!slice.error) {
      // The old columns serve as the next spare, if they are of that shape and nobody's.
      std::shared_ptr<ColumnStore> old = std::exchange(state.columns, std::move(spare_));
      if (is_sole_owner(old) && !old->in_mid_step()) spare_ = std::move(old);
      state.note_steps(steps);
      policy_.orders = {};
    }
    return {slice.error, slice.faulty_step};
  };
  while (state.time.step < target.step) {
    auto steps =
        static_cast<int>(std::min<std::int64_t>(slice_steps(), target.step - state.time.step));
    if (meter_ != nullptr && meter_->series)
      steps = meter_->series->bins.fit_slice(state.time.step, steps);
    const auto [error, faulty_step] = advance(steps, meter_);
    if (!error) continue;
    const std::exception_ptr interruption =
        faulty_step > 0 ? advance(faulty_step, nullptr).first : nullptr;
    std::rethrow_exception(interruption ? interruption : error);
  }
  state.time = target;
}

}  // namespace needsim::detail
