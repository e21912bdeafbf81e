#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "step/contest.hpp"
#include "step/effects.hpp"
#include "step/partners.hpp"
#include "step/planner.hpp"
#include "step/rank.hpp"
#include "work/pack.hpp"

namespace needsim::detail {

/// Is shown the decisions of a tile's watched lanes as they are made, and changes none of them.
class Watcher {
 public:
  Watcher() = default;
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  virtual ~Watcher() = default;

  /// The options' words and slots are now those of the agent's block.
  virtual void see_options(Lane lane) = 0;
  /// The agent's turn, in which `winner` is about to be started or planned for; null for none.
  virtual void see_turn(Lane lane, const Option* winner) = 0;
  /// The agent is about to join another in `action`, with its `best` option for that, or null.
  virtual void see_joining(Lane lane, int action, const Option* best) = 0;
  /// What it started in its turn has found no seat at the door.
  virtual void see_turned_away(Lane lane, int action) = 0;
};

/// The stages of a decision. Scores are computed for a whole block where many in it decide, and
/// otherwise for a Pack of those who do. Few agents are then looked at one by one.
class Chooser {
 public:
  Chooser(Workspace& work, Pack& pack, Effects& effects, Travel& travel, Planner& planner,
          Partners& partners)
      : work_(work),
        pack_(pack),
        effects_(effects),
        travel_(travel),
        planner_(planner),
        partners_(partners),
        open_(work.code.options.size() + kOpenAtATime) {}

  /// Notes who considers each option, and computes no more than that calls for.
  void score(std::span<Block> blocks) { score(blocks, false); }
  /// Does that too, unless the model `asks_equations`, and ranks each agent's options. It takes its
  /// turn at once, unless that could affect others. Where it scores, it first holds the summands.
  void choose(std::span<Block> blocks);
  /// The turns of those who waited, household by household.
  void take_turns() {
    if (claims_.empty()) return;
    take_waiting_turns(claims_);
    drop_claims();
  }
  /// Takes those who wait with a mate.
  void take_over(Chooser& mate);
  /// Drops what a phase that threw left behind.
  void reset() {
    drop_claims();
    contest_.reset();
  }

  /// Needed only if a lane is watched.
  Watcher* watcher = nullptr;

 private:
  struct Candidate {
    const Option* option;
    bool critical;
    double score;
    /// The score, with its draw under a temperature. This and the relief wait for `rank`.
    double rank;
    double relief;
    bool comes_before(const Candidate& other, double Candidate::* by) const {
      return Rank{option, critical, this->*by, relief}.comes_before(
          {other.option, other.critical, other.*by, other.relief});
    }
  };

  /// An agent waiting for its turn, with its candidates in order of rank.
  struct Claim {
    /// The household's first lane.
    int household;
    int lane;
    double score;
    double paid_minutes;
    std::size_t first;
    int count;
    bool critical;
  };

  /// What starts for an option: the action itself, the first of a plan, or kNone if it is refused;
  /// and the travel action by which the agent goes there, or kNone.
  struct Step {
    int action = kNone;
    int mode = kNone;
  };

  /// Who in a block has an option: any, one whose action is contested, and more than one.
  struct Choosing {
    LaneMask any = 0;
    LaneMask contested = 0;
    LaneMask in_doubt = 0;
    /// Those whose options must be gone through: they are watched or roaming, or one is suspect or
    /// critical.
    LaneMask special = 0;
  };
  static constexpr std::size_t kOpenAtATime = 4;

  void drop_claims() {
    waiting_ = 0;
    claims_.clear();
  }
  void score(std::span<Block> blocks, bool chooses);
  template <bool kInTown>
  void score_each(std::span<Block> blocks, bool chooses);
  LaneMask find_who_may_decide(Block& block) const;
  LaneMask may_be_partners(const Block& block) const;
  /// The idle who have come for something, or are away from home. Each has a turn.
  LaneMask roaming(const Block& block) const {
    const TownCode& town = work_.code.town;
    return block.idle() & (block.words[town.goal_word] | block.words[town.away_word]);
  }
  void score_block(Block& block, bool chooses);
  void score_pack(bool chooses);
  LaneMask note_considered(Block& block);
  void score_where_wanted(Block& block);
  /// In place, the part is the whole block.
  void choose_among_options(const Pack::Part& part);
  void settle_contest();
  void fetch_ways(Block& block) const;
  void apply_threshold(const Block& block) const;
  void drop_covered_drives(Block& block, LaneMask busy) const;
  LaneMask available(const Block& block, int action, LaneMask among) const;
  Choosing list_open(const Block& block);
  void set_apart(const Block& block, Choosing& choosing);
  void start_unless_doing(Lane lane, const Option& option, bool critical);
  template <class Visit>
  void for_each_open(const Visit& visit) const;
  Candidate only_candidate(Lane lane) const;
  /// Takes the agent's place in the contest, or kNone without a temperature.
  void weigh(Lane lane, int entrant, LaneMask rivals);
  std::span<Candidate> gather(Lane lane);
  void rank(Lane lane, int entrant, std::span<Candidate> candidates) const;
  std::span<Candidate> add_errands(Lane lane, std::span<Candidate> ranked) const;
  void note_pressed(Lane lane, std::span<const Candidate> candidates) const;
  bool has_no_rival(Lane lane, LaneMask rivals) const;
  bool needs_no_turn(Lane lane, const Option& option) const;
  void start_together(Lane host, int action);
  void take_waiting_turns(std::span<Claim> claims);
  void take_early_turns(int first_lane, int end_lane);
  void take_turn(Lane lane, std::span<const Candidate> candidates);
  template <bool kInTown>
  void try_in_order(Lane lane, std::span<const Candidate> candidates);
  template <bool kInTown>
  Step first_step_for(Lane lane, const Travel::Errand& errand);

  Workspace& work_;
  Pack& pack_;
  Effects& effects_;
  Travel& travel_;
  Planner& planner_;
  Partners& partners_;
  Contest contest_{work_};
  bool shares_ = work_.catalog.households_share();
  bool meets_ = work_.catalog.households_meet();
  /// Whether the model has joint actions.
  bool has_joint_actions_ = !work_.code.joint_actions.empty();
  bool has_suspects_ = std::ranges::any_of(work_.code.options, &Option::suspect);
  /// Those of the block that was last listed.
  std::vector<OpenOption> open_;
  std::size_t open_count_ = 0;
  /// The first `waiting_` belong to the claims.
  std::vector<Candidate> candidates_;
  std::size_t waiting_ = 0;
  std::vector<Claim> claims_;
};

}  // namespace needsim::detail
