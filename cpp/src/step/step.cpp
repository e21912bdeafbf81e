#include "step/step.hpp"

#include "step/events.hpp"
#include "step/life.hpp"
#include "step/orders.hpp"
#include "step/stages.hpp"
#include "step/town.hpp"

namespace needsim::detail {
namespace {

void start_actions(Worker& worker, const double* now) {
  Workspace& work = worker.work;
  if (!work.code.town.places.empty()) worker.doors.look();
  if (work.catalog.meets()) worker.open_turns();
  if (work.code.asks_equations()) over_blocks(worker, stages::score(worker, now));
  over_blocks(worker, stages::choose(worker, now));
  worker.take_turns();
  if (!worker.effects.asking.empty()) worker.doors.admit(worker.chooser.watcher);
  if (!work.code.lengths.empty()) over_blocks(work, stages::draw_lengths(worker, now));
  worker.effects.settle_stocks();
}

}  // namespace

void step(Worker& worker, const double* next, Meter* meter) {
  decide(worker);
  advance_and_finish(worker, next);
  happen(worker);
  measure(worker, meter);
}

void enter_step(Worker& worker) {
  decide(worker);
  over_blocks(worker, stages::fix_slopes(worker, worker.work.moment()));
  worker.work.tile().is_anchored = false;
  worker.work.tile().shown_hours = 0;
}

void leave_step(Worker& worker, const double* next, Meter* meter) {
  over_blocks(worker, stages::follow_slopes(next), stages::finish(worker, next));
  worker.effects.settle_finishes();
  happen(worker);
  measure(worker, meter);
}

void decide(Worker& worker) {
  Workspace& work = worker.work;
  const double* const now = work.moment();
  const TownCode& town = work.code.town;
  if (town.exists) resume_orders(worker);
  if (!work.code.hold.empty()) over_blocks(work, stages::hold(work.code.hold, now));
  // Choosing does this too, while it has each block in the cache.
  if (!town.sums.empty() && !worker.chooses_in_one_pass()) hold_summands(worker);
  if (!work.code.actions.empty()) {
    if (worker.chooses) start_actions(worker, now);
    over_blocks(work, stages::go_idle(now));
  }
  if (!town.places.empty()) redraw_venues(worker);
  if (!town.sums.empty()) take_sums(worker);
}

/// These two run as one, so that a large tile passes through the cache once for both.
void advance_and_finish(Worker& worker, const double* next) {
  over_blocks(worker, stages::advance(worker, worker.work.moment()), stages::finish(worker, next));
  worker.effects.settle_finishes();
}

void happen(Worker& worker) {
  if (!worker.work.code.events.empty()) fire_events(worker);
  if (worker.work.code.mortal) begin_and_end_lives(worker);
}

void measure(Worker& worker, Meter* meter) {
  Workspace& work = worker.work;
  if (meter != nullptr) meter->add_step(work);
  if (!work.code.town.places.empty()) close_venues(worker);
  if (!work.code.mortal) return;
  for (const Block& block : work.blocks()) work.set_counted(block, block.flag("living"));
}

void find_missing_slopes(Worker& worker) {
  Workspace& work = worker.work;
  over_blocks(work, stages::hold(work.code.hold, work.moment()));
  over_blocks(work, Stage{work.code.slopes.inputs, work.moment(), [&](Block& block) {
                            auto slopes = work.tile().slopes.matrix(work.tile().blocks());
                            auto own = slopes.col(block.index()).array().setZero();
                            work.run_into(work.code.slopes, block, &own[0]);
                            own = own.isFinite().select(own, 0);
                          }});
}

}  // namespace needsim::detail
