#pragma once

#include <cmath>
#include <vector>

#include "state/stage.hpp"
#include "step/worker.hpp"

// The stages of a step that work block by block. step.cpp puts them in order.
namespace needsim::detail::stages {

/// Keeps what stands still in Advance as the decision sees it.
inline auto hold(const Program& program, const double* now) {
  return Stage{program.inputs, now,
               [&program](Tile& hand, Block& block) { hand.run(program, block); }};
}

/// The same only where nothing is held yet.
inline auto hold_unseen(Worker& worker, const Program& program, const double* now) {
  Tile& tile = worker.tile;
  return Stage{
      program.inputs, now, [&tile, &program](Block& block) {
        const BlockColumns& places = tile.code.columns;
        for (const int column : tile.code.modest_columns) {
          // Under other rules, an aggregate may have been held that these could never give.
          block.column(column) =
              (block.column(column).abs() <= kModest).select(block.column(column), kNaN);
        }
        std::vector<std::pair<double*, double>> seen;
        for (int id = 0; id < kColumnKinds; ++id) {
          if (!kColumns.at(id).only_in_mid_step()) continue;
          for (double& held : std::span(block.columns + column_offset(places.firsts.at(id)),
                                        column_offset(places.widths.at(id)))) {
            if (!std::isnan(held)) seen.emplace_back(&held, held);
          }
        }
        tile.run(program, block);
        for (const auto& [held, number] : seen) *held = number;
      }};
}

inline auto score(Worker& worker, const double* now) {
  const StepCode& code = worker.tile.code;
  return Stage{code.alarm.inputs | code.score.inputs | code.detail.inputs, now,
               [&worker](Tile& hand, Block& block) { worker.of(hand).chooser.score(block); }};
}

inline auto choose(Worker& worker, const double* now) {
  return Stage{worker.tile.code.weigh.inputs, now,
               [&worker](Tile& hand, Block& block) { worker.of(hand).chooser.choose(block); }};
}

/// Whoever finished in the last step and has started nothing now shows as idle.
inline auto go_idle(const double* now) {
  return Stage{0, now, [](Tile& hand, Block& block) {
                 for_each_lane(block.lingering,
                               [&](int lane) { hand.show_action({block, lane}, kNone); });
               }};
}

[[gnu::noinline]] inline void check_rates(Tile& tile, const Block& block) {
  tile.run(tile.code.rates, block);
  for (const RateCheck& check : tile.code.rate_checks) {
    LaneMask broken =
        block.words[check.broken.word] & (check.of_stock ? block.present : block.flag("living"));
    if (broken == 0) continue;
    LaneMask listed = 0;
    for (const int action : check.actions) listed |= block.doing[action];
    broken &= check.own ? ~listed : listed;
    if (broken != 0) tile.fault(check.rate, block, broken, [&] { return check.path; });
  }
}

/// Moves the levels from `now` to the next moment.
inline auto advance(const Worker& worker, const double* now) {
  const StepCode& code = worker.tile.code;
  return Stage{code.rates.inputs | code.move.inputs, now,
               [](Tile& tile, Block& block) __attribute__((always_inline)) {
                 if (!tile.code.rate_checks.empty()) check_rates(tile, block);
                 tile.run(tile.code.move, block);
                 tile.fresh = 0;
                 tile.count_work(1);
               }};
}

[[gnu::noinline]] inline void check_untils(const Tile& tile, const Block& block) {
  const LaneMask* doing = block.doing;
  for (const ActionCode& action : tile.code.actions) {
    tile.test(action.until, block, *doing++ & ~block.following,
              [&] { return path_of(action.name, &Action::until); });
  }
}

/// Ends the actions whose time is up or whose `until` holds. A joint action's host decides that.
inline auto finish(Worker& worker, const double* next) {
  const StepCode& code = worker.tile.code;
  return Stage{code.until.inputs | code.rewards.inputs, next,
               [&worker, &code](Tile& tile, Block& block) __attribute__((always_inline)) {
                 if (block.flag("running") == 0) return;
                 tile.run(code.until, block, block.flag("running"));
                 if (code.suspect_until) check_untils(tile, block);
                 LaneMask ended = block.flag("running") & block.words[code.due.word];
                 for (const auto& [action, word] : code.untils)
                   ended |= block.doing[action] & block.words[word];
                 ended &= ~block.following;
                 // A partner's host may be in another block.
                 if ((ended | block.following) == 0) return;
                 tile.run(code.rewards, block, ended | block.following);
                 worker.of(tile).effects.finish(block, ended);
               }};
}

}  // namespace needsim::detail::stages
