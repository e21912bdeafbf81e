// How the Chooser finds who considers what, for a whole block at once.

#include <algorithm>

#include "step/chooser.hpp"

namespace needsim::detail {

void Chooser::score(Block& block) {
  const StepCode& code = work_.code;
  const LaneMask idle = block.idle();
  // Any idle agent may be asked to join another, and any who are together may be left.
  const LaneMask may_be_partners = has_joint_actions_ ? idle | block.together() : 0;
  const LaneMask ignores_threshold = block.watched | may_be_partners;
  const LaneMask open = idle | block.yielding();
  block.deciding = 0;
  if ((open | ignores_threshold) == 0) return;
  work_.run(code.alarm, block, open | ignores_threshold);
  LaneMask critical_lanes = 0;
  for (const auto& alarm : code.alarms) {
    critical_lanes |= work_.test(alarm.second, block, open, [&] { return alarm.first; });
  }
  if ((idle | critical_lanes | ignores_threshold) == 0) return;

  work_.run(code.score, block, idle | critical_lanes | ignores_threshold);
  if (!code.costly_scores.empty()) score_where_wanted(block, critical_lanes, may_be_partners);
  LaneMask wanting = code.suspect_availability ? idle : 0;
  for (const Option& option : code.options) wanting |= block.words[option.worth_weighing_word];
  block.deciding = (idle & wanting) | critical_lanes | ignores_threshold;
  if (block.deciding == 0) return;
  for (const Option& option : code.options) {
    block.words[option.considered_word] = (idle & block.words[option.worth_weighing_word]) |
                                          (critical_lanes & block.words[option.critical.word]);
  }
  work_.run(code.detail, block, block.deciding);
  if (may_be_partners != 0) partners_.note_free(block);
}

void Chooser::score_where_wanted(Block& block, LaneMask critical_lanes, LaneMask may_be_partners) {
  const std::vector<Option>& options = work_.code.options;
  for (const CostlyScores& scores : work_.code.costly_scores) {
    LaneMask wanted = block.watched | (scores.joint ? may_be_partners : 0);
    for (const int index : scores.options) {
      wanted |= (block.idle() & block.words[options[index].may_pass_threshold_word]) |
                (critical_lanes & block.words[options[index].critical.word]);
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
