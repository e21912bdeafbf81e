#include "step/happen.hpp"

#include "step/orders.hpp"
#include "work/stage.hpp"

namespace needsim::detail {
namespace {

/// A household's event is tested and kept in all its lanes, whoever lives.
LaneMask reached_by(const EventPlace& event, const Block& block) {
  return event.scope == Scope::kHousehold ? block.present : block.flag("living");
}

LaneMask test_event(const Workspace& work, int event, const Block& block, LaneMask among) {
  return work.test(work.code.events[event].holds, block, among,
                   [&] { return "the test of " + work.catalog.spec.events[event].name; });
}

void test_and_fire(Worker& worker, Block& block) {
  Workspace& work = worker.work;
  work.run(work.code.tests, block);
  bool has_amounts = false;
  for (int index = 0; index < work.catalog.event_count(); ++index) {
    const EventPlace& place = work.catalog.events[index];
    const EventCode& event = work.code.events[index];
    const LaneMask holds = test_event(work, index, block, reached_by(place, block));
    const LaneMask by_chance = block.words[event.by_chance.word];
    LaneMask& held = block.words[place.last_test_word];
    const LaneMask fired = holds & (by_chance | ~held);
    held = holds & ~by_chance;
    block.words[event.retest_word] = fired & ~by_chance;
    if (fired == 0) continue;
    if (!std::exchange(has_amounts, true)) work.run(work.code.changes, block);
    for_each_lane(fired, [&](int lane) { worker.effects.fire({block, lane}, index); });
  }
}

bool needs_retest(const StepCode& code, const Block& block) {
  return std::ranges::any_of(
      code.events, [&](const EventCode& event) { return block.words[event.retest_word] != 0; });
}

/// So that an event which undoes its own cause can fire again at once.
void retest(Workspace& work, Block& block) {
  if (!needs_retest(work.code, block)) return;
  work.run(work.code.tests, block);
  for (int index = 0; index < work.catalog.event_count(); ++index) {
    const LaneMask again = block.words[work.code.events[index].retest_word];
    LaneMask& held = block.words[work.catalog.events[index].last_test_word];
    held = (held & ~again) | test_event(work, index, block, again);
  }
}

LaneMask test_life(const Workspace& work, const Flag& flag, FieldName field, const Block& block,
                   LaneMask among) {
  return work.test(flag, block, among, [&] { return path_of(&ModelSpec::life, field); });
}

}  // namespace

void fire_events(Worker& worker) {
  Workspace& work = worker.work;
  const StepCode& code = work.code;
  over_blocks(worker,
              Stage{code.tests.inputs | code.changes.inputs, work.moment(),
                    [&](Workspace& hand, Block& block) { test_and_fire(worker.of(hand), block); }});
  worker.effects.settle_stocks();
  if (std::ranges::any_of(work.blocks(),
                          [&](const Block& block) { return needs_retest(code, block); }))
    over_blocks(work, Stage{code.tests.inputs, work.moment(), &retest});
}

void begin_and_end_lives(Worker& worker) {
  Workspace& work = worker.work;
  const StepCode& code = work.code;
  if (work.scenario.population->agents() == 0) return;
  over_blocks(work,
              Stage{code.life.inputs, work.moment(), [&](Workspace& hand, Block& block) {
                      hand.run(code.life, block);
                      block.ordered =
                          test_life(hand, code.begins, &Life::begins, block, block.waiting()) |
                          test_life(hand, code.ends, &Life::ends, block, block.flag("living"));
                    }});
  if (std::ranges::none_of(work.blocks(), &Block::ordered)) return;
  stop_actions(worker, true);
  for_each_ordered(work, [&](Lane lane) { worker.effects.turn_life(lane); });
}

void trigger_event(Worker& worker, int event) {
  Workspace& work = worker.work;
  const StepCode& code = work.code;
  over_blocks(
      work,
      Stage{code.tests.inputs | code.changes.inputs, work.moment(), [&](Block& block) {
              const LaneMask fired = block.ordered & reached_by(work.catalog.events[event], block);
              if (fired == 0) return;
              work.run(code.tests, block);
              work.run(code.changes, block);
              for_each_lane(fired, [&](int lane) { worker.effects.fire({block, lane}, event); });
            }});
  worker.effects.settle_stocks();
}

void begin_new_lives(Worker& worker) {
  Workspace& work = worker.work;
  over_blocks(work, Stage{work.code.life.inputs, work.moment(), [&](Block& block) {
                            if (block.ordered == 0) return;
                            work.run(work.code.life, block);
                            block.deciding = test_life(work, work.code.begins, &Life::begins, block,
                                                       block.ordered);
                          }});
  for (Block& block : work.blocks()) {
    if (block.ordered == 0) continue;
    for_each_lane(block.deciding, [&](int lane) { work.set_life({block, lane}, true); });
    work.set_counted(block, block.flag("counted") | block.deciding);
  }
}

void end_lives(Worker& worker, bool mid_step) {
  Workspace& work = worker.work;
  for (Block& block : work.blocks()) block.ordered &= ~block.flag("gone");
  stop_actions(worker, false);
  for_each_ordered(work, [&](Lane lane) {
    work.show_action(lane, kNone);
    work.set_life(lane, false);
    if (!mid_step) work.set_counted(lane.block, lane.block.flag("counted") & ~bit(lane.index));
  });
}

}  // namespace needsim::detail
