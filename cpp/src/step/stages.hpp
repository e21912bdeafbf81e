#pragma once

#include <cmath>
#include <vector>

#include "state/levels.hpp"
#include "step/lengths.hpp"
#include "step/worker.hpp"
#include "work/stage.hpp"

// The stages of a step that work block by block. step.cpp puts them in order.
namespace needsim::detail::stages {

/// Keeps what stands still in Advance as the decision sees it.
inline auto hold(const Program& program, const double* now) {
  return Stage{program.inputs, now,
               [&program](Workspace& hand, Block& block) { hand.run(program, block); }};
}

/// Only for external equations, which are asked about all who decide at once.
inline auto score(Worker& worker, const double* now) {
  return Stage{worker.work.code.score_inputs(), now,
               [&worker](Workspace& hand, std::span<Block> blocks) {
                 worker.of(hand).chooser.score(blocks);
               }};
}

inline auto choose(Worker& worker, const double* now) {
  const StepCode& code = worker.work.code;
  return Stage{
      code.asks_equations() ? code.weigh.inputs : code.score_inputs() | code.town.summands.inputs,
      now, [&worker](Workspace& hand, std::span<Block> blocks) {
        worker.of(hand).chooser.choose(blocks);
      }};
}

inline auto draw_lengths(Worker& worker, const double* now) {
  return Stage{0, now, [&worker](Workspace& hand, std::span<Block> blocks) {
                 detail::draw_lengths(hand, worker.of(hand).pack, blocks);
               }};
}

[[gnu::noinline]] inline void drop_spent_goals(Workspace& work, Block& block) {
  drop_goals(work, block, block.present);
  if (const Block* const later = work.ahead.beyond(block)) {
    Foresight::fetch(*later, later->lingering(), work.code.touched.action);
    Foresight::fetch(*later, with_spent_goals(work, *later), work.code.touched.goal);
  }
}

/// Whoever finished in the last step and has started nothing now shows as idle, and has no goal.
inline auto go_idle(const double* now) {
  return Stage{0, now, [](Workspace& hand, Block& block) __attribute__((always_inline)) {
                 for_each_lane(block.lingering(),
                               [&](int lane) { hand.show_action({block, lane}, kNone); });
                 if (hand.code.town.exists) drop_spent_goals(hand, block);
               }};
}

[[gnu::noinline]] inline void check_rates(Workspace& work, const Block& block) {
  work.run(work.code.rates, block);
  for (const RateCheck& check : work.code.rate_checks) {
    LaneMask broken =
        block.words[check.broken.word] & (check.of_stock ? block.present : block.flag("living"));
    if (broken == 0) continue;
    LaneMask listed = 0;
    for (const int action : check.actions) listed |= block.doing[action];
    broken &= check.own ? ~listed : listed;
    if (broken == 0) continue;
    if (check.is_of_pull) {
      work.refuse(block, broken, check.path, "would bring its level to rest within half a step",
                  "lower step_minutes from " + show(work.catalog.spec.step_minutes) +
                      ", or make the rate fade more slowly");
    }
    work.fault(check.rate, block, broken, [&] { return check.path; });
  }
}

[[gnu::noinline]] inline void fetch_for_advance(Workspace& work, const Block& block) {
  if (work.ahead.aim_beyond(block, work.code.move.columns) == nullptr) return;
  const Block& next = (&block)[1];
  Foresight::fetch(next, next.words[work.code.town.travelling_word], work.code.touched.arrival);
}

/// Moves the levels from `now` to the next boundary.
inline auto advance(const Worker& worker, const double* now) {
  const StepCode& code = worker.work.code;
  return Stage{code.rates.inputs | code.move.inputs, now,
               [](Workspace& work, Block& block) __attribute__((always_inline)) {
                 if (block.columns_ahead != nullptr) [[unlikely]]
                   fetch_for_advance(work, block);
                 if (!work.code.rate_checks.empty()) check_rates(work, block);
                 work.run(work.code.move, block);
                 work.fresh = 0;
                 work.count_work(1);
               }};
}

/// In its place, for a step that is taken in parts: finds the slopes, and later follows them.
inline auto fix_slopes(const Worker& worker, const double* now) {
  const StepCode& code = worker.work.code;
  return Stage{code.rates.inputs | code.slopes.inputs, now, [](Workspace& work, Block& block) {
                 if (!work.code.rate_checks.empty()) check_rates(work, block);
                 work.run_into(work.code.slopes, block, work.tile().slopes.block(block.index()));
               }};
}

inline auto follow_slopes(const double* now) {
  return Stage{0, now, [](Workspace& work, Block& block) {
                 const double hours = work.catalog.minutes_at(1) / 60;
                 const Levels levels(work.scenario, work.tile(), hours, true);
                 levels.show(block.index(), block.columns_ahead);
                 work.run(work.code.test_levels, block);
                 work.fresh = 0;
               }};
}

[[gnu::noinline]] inline void check_untils(const Workspace& work, const Block& block) {
  const LaneMask* doing = block.doing;
  for (const ActionCode& action : work.code.actions) {
    work.test(action.until, block, *doing++ & ~block.following(),
              [&] { return path_of(action.name, &Action::until); });
  }
}

/// Ends the actions whose time is up or whose `until` holds. A joint action's host decides that.
inline auto finish(Worker& worker, const double* next) {
  const StepCode& code = worker.work.code;
  return Stage{code.until.inputs | code.rewards.inputs, next,
               [&worker, &code](Workspace& work, Block& block) __attribute__((always_inline)) {
                 if (block.flag("running") == 0) return;
                 work.run(code.until, block, block.flag("running"));
                 if (code.suspect_until) check_untils(work, block);
                 LaneMask ended = block.flag("running") & block.words[code.due.word];
                 for (const auto& [action, word] : code.untils)
                   ended = keep_scalar(ended | (block.doing[action] & block.words[word]));
                 ended &= ~block.following();
                 // A partner's host may be in another block.
                 if ((ended | block.following()) == 0) return;
                 work.run(code.rewards, block, ended | block.following());
                 worker.of(work).effects.finish(block, ended);
               }};
}

}  // namespace needsim::detail::stages
