#include "step/happen.hpp"

#include "state/stage.hpp"
#include "step/orders.hpp"

namespace needsim::detail {
namespace {

/// A household's event is tested and kept in all its lanes, whoever lives.
LaneMask reached_by(const EventPlace& event, const Block& block) {
  return event.scope == Scope::kHousehold ? block.present : block.flag("living");
}

LaneMask test_event(const Tile& tile, int event, const Block& block, LaneMask among) {
  return tile.test(tile.code.events[event].holds, block, among,
                   [&] { return "the test of " + tile.catalog.spec.events[event].name; });
}

void test_and_fire(Worker& worker, Block& block) {
  Tile& tile = worker.tile;
  tile.run(tile.code.tests, block);
  bool has_amounts = false;
  for (int index = 0; index < tile.catalog.event_count(); ++index) {
    const EventPlace& place = tile.catalog.events[index];
    const EventCode& event = tile.code.events[index];
    const LaneMask holds = test_event(tile, index, block, reached_by(place, block));
    const LaneMask by_chance = block.words[event.by_chance.word];
    LaneMask& held = block.words[place.last_test_word];
    const LaneMask fired = holds & (by_chance | ~held);
    held = holds & ~by_chance;
    block.words[event.retest_word] = fired & ~by_chance;
    if (fired == 0) continue;
    if (!std::exchange(has_amounts, true)) tile.run(tile.code.changes, block);
    for_each_lane(fired, [&](int lane) { worker.effects.fire({block, lane}, index); });
  }
}

bool needs_retest(const StepCode& code, const Block& block) {
  return std::ranges::any_of(
      code.events, [&](const EventCode& event) { return block.words[event.retest_word] != 0; });
}

/// So that an event which undoes its own cause can fire again at once.
void retest(Tile& tile, Block& block) {
  if (!needs_retest(tile.code, block)) return;
  tile.run(tile.code.tests, block);
  for (int index = 0; index < tile.catalog.event_count(); ++index) {
    const LaneMask again = block.words[tile.code.events[index].retest_word];
    LaneMask& held = block.words[tile.catalog.events[index].last_test_word];
    held = (held & ~again) | test_event(tile, index, block, again);
  }
}

LaneMask test_life(const Tile& tile, const Flag& flag, FieldName field, const Block& block,
                   LaneMask among) {
  return tile.test(flag, block, among, [&] { return path_of(&ModelSpec::life, field); });
}

}  // namespace

void fire_events(Worker& worker) {
  Tile& tile = worker.tile;
  const StepCode& code = tile.code;
  over_blocks(worker,
              Stage{code.tests.inputs | code.changes.inputs, tile.moment(),
                    [&](Tile& hand, Block& block) { test_and_fire(worker.of(hand), block); }});
  worker.effects.settle_stocks();
  if (std::ranges::any_of(tile.blocks(),
                          [&](const Block& block) { return needs_retest(code, block); }))
    over_blocks(tile, Stage{code.tests.inputs, tile.moment(), &retest});
}

void begin_and_end_lives(Worker& worker) {
  Tile& tile = worker.tile;
  const StepCode& code = tile.code;
  if (tile.scenario.population->agents() == 0) return;
  over_blocks(tile,
              Stage{code.life.inputs, tile.moment(), [&](Tile& hand, Block& block) {
                      hand.run(code.life, block);
                      block.ordered =
                          test_life(hand, code.begins, &Life::begins, block, block.waiting()) |
                          test_life(hand, code.ends, &Life::ends, block, block.flag("living"));
                    }});
  if (std::ranges::none_of(tile.blocks(), &Block::ordered)) return;
  stop_actions(worker, true);
  for_each_ordered(tile, [&](Lane lane) { worker.effects.turn_life(lane); });
}

bool trigger_event(Worker& worker, int event) {
  Tile& tile = worker.tile;
  const StepCode& code = tile.code;
  LaneMask any = 0;
  over_blocks(
      tile,
      Stage{code.tests.inputs | code.changes.inputs, tile.moment(), [&](Block& block) {
              const LaneMask fired = block.ordered & reached_by(tile.catalog.events[event], block);
              if (fired == 0) return;
              any |= fired;
              tile.run(code.tests, block);
              tile.run(code.changes, block);
              for_each_lane(fired, [&](int lane) { worker.effects.fire({block, lane}, event); });
            }});
  worker.effects.settle_stocks();
  return any != 0;
}

void keep_those_who_begin(Worker& worker) {
  Tile& tile = worker.tile;
  over_blocks(tile, Stage{tile.code.life.inputs, tile.moment(), [&](Block& block) {
                            tile.run(tile.code.life, block);
                            block.ordered = test_life(tile, tile.code.begins, &Life::begins, block,
                                                      block.ordered);
                          }});
}

bool end_lives(Worker& worker) {
  Tile& tile = worker.tile;
  for (Block& block : tile.blocks()) block.ordered &= ~block.flag("gone");
  stop_actions(worker, false);
  return for_each_ordered(tile, [&](Lane lane) {
    tile.show_action(lane, kNone);
    tile.set_life(lane, false);
  });
}

}  // namespace needsim::detail
