// Events fire in rounds. The first has all that are due, and each further one has the next
// occurrence of those that come several times in the step.

#include "step/events.hpp"

#include <atomic>
#include <cmath>

#include "base/text.hpp"
#include "work/stage.hpp"

namespace needsim::detail {
namespace {

constexpr int kMostRounds = 1000;
/// What each further round adds to the step in the counter of its draws.
constexpr double kStepsBetweenRounds = 0x1p43;

/// The greatest k for which `uniform` is below the chance of k or more, up to one past kMostRounds.
/// It must be below that of 1 or more.
int poisson_count(double uniform, double mean) {
  double chance_of_more = 1 - std::exp(-mean);
  double log_chance = -mean;
  int count = 1;
  for (; count <= kMostRounds; ++count) {
    log_chance += std::log(mean / count);
    chance_of_more -= std::exp(log_chance);
    // Far out in the tail, what is left of the chance is rounding.
    if (uniform >= chance_of_more || (count > mean && log_chance < -40)) break;
  }
  return count;
}

/// A household's event is tested and kept in all its lanes, whoever lives.
LaneMask reached_by(const EventPlace& event, const Block& block) {
  return event.scope == Scope::kHousehold ? block.present : block.flag("living");
}

LaneMask test_event(const Workspace& work, int event, Flag EventCode::* test, const Block& block,
                    LaneMask among) {
  return work.test(work.code.events[event].*test, block, among,
                   [&] { return "the test of " + work.catalog.spec.events[event].name; });
}

/// Notes how often the event comes for those lanes, and which of them have more to come.
void count_occurrences(const Workspace& work, const EventCode& event, Block& block,
                       LaneMask lanes) {
  for_each_lane(lanes, [&](int index) {
    const Lane lane{block, index};
    const double expected = lane.work_at(event.expected_column) = work.read(event.expected, lane);
    const int count = poisson_count(work.read(event.draw, lane), expected);
    lane.work_at(event.count_column) = count;
    lane.put(block.words[event.repeat_word], count > 1);
  });
}

/// Returns who has an event that is to be tested again, or to come again.
LaneMask fire_first(Worker& worker, Block& block) {
  LaneMask unfinished = 0;
  Workspace& work = worker.work;
  work.ahead.aim_beyond(block, work.code.tests.columns);
  work.run(work.code.tests, block);
  bool has_amounts = false;
  for (int index = 0; index < work.catalog.event_count(); ++index) {
    const EventPlace& place = work.catalog.events[index];
    const EventCode& event = work.code.events[index];
    const LaneMask reached = reached_by(place, block);
    const LaneMask holds = test_event(work, index, &EventCode::holds, block, reached);
    const LaneMask comes = test_event(work, index, &EventCode::comes, block, reached);
    const LaneMask by_chance = block.words[event.by_chance.word];
    LaneMask& held = block.words[place.last_test_word];
    const LaneMask fired = holds & (by_chance | ~held);
    held = holds & ~by_chance;
    block.words[event.retest_word] = fired & ~by_chance;
    block.words[event.repeat_word] = 0;
    if ((fired | comes) == 0) continue;
    if (!std::exchange(has_amounts, true)) work.run(work.code.changes, block);
    count_occurrences(work, event, block, comes);
    for_each_lane(fired, [&](int lane) { worker.effects.fire({block, lane}, index); });
    unfinished |= block.words[event.retest_word] | block.words[event.repeat_word];
  }
  return unfinished;
}

bool has_any(const StepCode& code, const Block& block, int EventCode::* word) {
  return std::ranges::any_of(code.events,
                             [&](const EventCode& event) { return block.words[event.*word] != 0; });
}

bool has_any(Workspace& work, int EventCode::* word) {
  return std::ranges::any_of(work.blocks(),
                             [&](const Block& block) { return has_any(work.code, block, word); });
}

[[noreturn, gnu::cold]] void refuse_rounds(const Workspace& work, int event, const Block& block,
                                           LaneMask lanes) {
  const ModelSpec& spec = work.catalog.spec;
  work.refuse(block, lanes, path_of(spec.events[event].name, &Event::per_hour),
              "comes more than " + std::to_string(kMostRounds) + " times in one step",
              "lower step_minutes from " + show(spec.step_minutes) +
                  ", or write so steady a flow as a level's rate");
}

/// Where earlier occurrences have lowered an event's rate, further ones are thinned to match.
LaneMask still_coming(const Workspace& work, const EventCode& event, Block& block, LaneMask lanes) {
  LaneMask coming = 0;
  for_each_lane(lanes, [&](int index) {
    const Lane lane{block, index};
    const double first = lane.work_at(event.expected_column);
    const double now = work.read(event.still_expected, lane);
    if (now >= first || work.read(event.draw, lane) * first < now) coming |= bit(index);
  });
  return coming;
}

void fire_again(Worker& worker, Block& block, int round) {
  Workspace& work = worker.work;
  if (!has_any(work.code, block, &EventCode::repeat_word)) return;
  work.run(work.code.tests, block);
  work.run(work.code.changes, block);
  for (int index = 0; index < work.catalog.event_count(); ++index) {
    const EventCode& event = work.code.events[index];
    LaneMask& repeating = block.words[event.repeat_word];
    if (repeating == 0) continue;
    const LaneMask fired = test_event(work, index, &EventCode::when, block, repeating);
    repeating &= fired | block.words[event.is_when_drawn.word];
    if (round > kMostRounds && repeating != 0) refuse_rounds(work, index, block, repeating);
    for_each_lane(still_coming(work, event, block, fired),
                  [&](int lane) { worker.effects.fire({block, lane}, index); });
    for_each_lane(repeating, [&](int lane) {
      if (block.work_at(event.count_column, lane) == round) repeating &= ~bit(lane);
    });
  }
}

[[gnu::noinline]] void fire_further_rounds(Worker& worker) {
  Workspace& work = worker.work;
  const double* const now = work.moment();
  std::vector<double> moment(now, now + work.moment_size());
  for (int round = 2; has_any(work, &EventCode::repeat_word); ++round) {
    moment[kStep] += kStepsBetweenRounds;
    work.fresh = 0;
    over_blocks(worker, Stage{work.code.tests.inputs | work.code.changes.inputs, moment.data(),
                              [&](Workspace& hand, Block& block) {
                                fire_again(worker.of(hand), block, round);
                              }});
    worker.effects.settle_stocks();
  }
  work.fresh = 0;
  work.set_moment(now);
}

/// So that an event which undoes its own cause can fire again at once.
void retest(Workspace& work, Block& block) {
  if (!has_any(work.code, block, &EventCode::retest_word)) return;
  work.run(work.code.tests, block);
  for (int index = 0; index < work.catalog.event_count(); ++index) {
    const LaneMask again = block.words[work.code.events[index].retest_word];
    LaneMask& held = block.words[work.catalog.events[index].last_test_word];
    held = (held & ~again) | test_event(work, index, &EventCode::holds, block, again);
  }
}

}  // namespace

void fire_events(Worker& worker) {
  Workspace& work = worker.work;
  const StepCode& code = work.code;
  std::atomic<bool> goes_on = false;
  over_blocks(worker, Stage{code.tests.inputs | code.changes.inputs, work.moment(),
                            [&](Workspace& hand, Block& block) {
                              if (fire_first(worker.of(hand), block) != 0)
                                goes_on.store(true, std::memory_order_relaxed);
                            }});
  worker.effects.settle_stocks();
  if (!goes_on.load(std::memory_order_relaxed)) return;
  if (has_any(work, &EventCode::repeat_word)) fire_further_rounds(worker);
  if (has_any(work, &EventCode::retest_word))
    over_blocks(work, Stage{code.tests.inputs, work.moment(), &retest});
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

}  // namespace needsim::detail
