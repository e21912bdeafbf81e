// How the Chooser finds who considers what, for many agents at once.

#include <algorithm>

#include "step/chooser.hpp"
#include "step/town.hpp"

namespace needsim::detail {

/// Any idle agent may be asked to join another, and any who are together may be left.
inline LaneMask Chooser::may_be_partners(const Block& block) const {
  return has_joint_actions_ ? block.idle() | block.together() : 0;
}

[[gnu::always_inline]] inline LaneMask Chooser::find_who_may_decide(Block& block) const {
  const LaneMask ignores_threshold = block.watched | may_be_partners(block);
  const LaneMask open = block.idle() | block.yielding();
  block.deciding = block.critical = 0;
  if ((open | ignores_threshold) == 0) return 0;
  work_.run(work_.code.alarm, block, open | ignores_threshold);
  LaneMask critical = 0;
  for (const auto& alarm : work_.code.alarms)
    critical |= work_.test(alarm.second, block, open, [&] { return alarm.first; });
  block.critical = critical;
  return block.idle() | critical | ignores_threshold;
}

/// Returns who decides. The block's `score` must have run.
[[gnu::always_inline]] inline LaneMask Chooser::note_considered(Block& block) {
  const StepCode& code = work_.code;
  if (!code.costly_scores.empty()) score_where_wanted(block);
  const LaneMask idle = block.idle();
  const LaneMask critical = block.critical;
  LaneMask* const words = block.words;
  LaneMask wanting = code.suspect_availability ? idle : 0;
  for (const Option& option : code.options) wanting |= words[option.worth_weighing_word];
  block.deciding =
      (idle & wanting) | critical | block.watched | may_be_partners(block) | roaming(block);
  if (block.deciding == 0) return 0;
  for (const Option& option : code.options) {
    words[option.considered_word] =
        (idle & words[option.worth_weighing_word]) | (critical & words[option.critical.word]);
  }
  return block.deciding;
}

[[gnu::always_inline]] inline void Chooser::score_block(Block& block, bool chooses) {
  const StepCode& code = work_.code;
  const LaneMask wanted = find_who_may_decide(block);
  if (wanted == 0) return;
  // A block of a packet or two is as quick in place.
  constexpr int kFewestLanes = 16;
  const bool may_pack = code.most_worth_packing > 0 && block.lanes > kFewestLanes;
  const int count = may_pack ? count_lanes(wanted) : 0;
  const bool are_few = may_pack && count * kLanes <= block.lanes * code.most_worth_packing;
  if (!pack_.empty() && (!are_few || pack_.lanes() + count > kLanes)) score_pack(chooses);
  if (are_few) return pack_.add(block, wanted);
  work_.run(code.score, block, wanted);
  if (note_considered(block) == 0) return;
  work_.run(code.detail, block, block.deciding);
  if (has_joint_actions_) partners_.note_free(block);
  if (!chooses) return;
  choose_among_options({&block, ~LaneMask{0}, 0});
  if (contest_.entrants() != 0) settle_contest();
}

template <bool kInTown>
void Chooser::score_each(std::span<Block> blocks, bool chooses) {
  for (Block& block : blocks) {
    if (kInTown) work_.ahead.aim_beyond(block, work_.code.touched.decision);
    if (kInTown && chooses && !work_.code.town.sums.empty())
      hold_summands(work_, block, block.flag("living"));
    score_block(block, chooses);
    // Households take their turns while they are in the cache, and on every thread.
    if (!kInTown || !chooses || !work_.is_vast() || claims_.empty()) continue;
    take_early_turns(blocks.front().first,
                     pack_.empty() ? block.first + kLanes : pack_.parts().front().block->first);
  }
  if (!pack_.empty()) score_pack(chooses);
}

void Chooser::score(std::span<Block> blocks, bool chooses) {
  meets_ ? score_each<true>(blocks, chooses) : score_each<false>(blocks, chooses);
}

[[gnu::noinline]] void Chooser::score_pack(bool chooses) {
  pack_.run(work_.code.score_daily);
  pack_.run(work_.code.score);
  LaneMask deciding = 0;
  for (const Pack::Part& part : pack_.parts()) deciding |= note_considered(*part.block);
  if (deciding != 0) pack_.run(work_.code.detail);
  for (const Pack::Part& part : pack_.parts()) {
    if (part.block->deciding == 0) continue;
    if (has_joint_actions_) partners_.note_free(*part.block);
    if (chooses) choose_among_options(part);
  }
  if (contest_.entrants() != 0) settle_contest();
  pack_.clear();
}

[[gnu::noinline]] void Chooser::score_where_wanted(Block& block) {
  const std::vector<Option>& options = work_.code.options;
  for (const CostlyScores& scores : work_.code.costly_scores) {
    LaneMask wanted = block.watched | (scores.joint ? may_be_partners(block) : 0);
    for (const int index : scores.options) {
      wanted |= (block.idle() & block.words[options[index].may_pass_threshold_word]) |
                (block.critical & block.words[options[index].critical.word]);
    }
    if (wanted != 0) work_.run_aside(scores.program, block, wanted);
    for (const int index : scores.options) {
      const Option& option = options[index];
      block.words[option.worth_weighing_word] =
          block.words[option.may_pass_threshold_word] & block.words[option.above_threshold.word];
    }
  }
}

void Chooser::apply_threshold(const Block& block) const {
  for (const Option& option : work_.code.options) {
    block.words[option.considered_word] &=
        block.words[option.above_threshold.word] | block.words[option.critical.word];
  }
}

/// A busy agent ignores a critical drive that its action serves or relieves.
void Chooser::drop_covered_drives(Block& block, LaneMask busy) const {
  const std::vector<Option>& options = work_.code.options;
  for (auto first = options.begin(); first != options.end() && !first->is_forced();) {
    const int drive = first->drive;
    const auto end = std::find_if(first, options.end(),
                                  [&](const Option& option) { return option.drive != drive; });
    if ((busy & block.words[first->critical.word]) == 0) {
      first = end;
      continue;
    }
    LaneMask covered = 0;
    for_each_lane(busy & block.words[first->critical.word], [&](int index) {
      if (Lane{block, index}.at("drive") == drive) covered |= bit(index);
    });
    for (auto option = first; option != end; ++option) {
      covered |= block.doing[option->action] & block.words[option->relieves.word];
    }
    for (; first != end; ++first) block.words[first->considered_word] &= ~covered;
  }
}

}  // namespace needsim::detail
