#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/actor.hpp"
#include "engine/planner.hpp"

namespace needsim::detail {

/// What the decider found for one agent, kept so that it can be explained.
struct Trace {
  struct Row {
    bool available = false;
    /// Whether its drive was critical, or its score high enough, for this agent as it was.
    bool considered = false;
    bool critical = false;
    double score = 0;
    double relief = 0;
    std::optional<Shortage> shortage;
    /// The chain that leads to it, if it is available and there is one.
    std::vector<int> plan;
  };

  /// In the tile.
  int lane = kNone;
  /// For each option.
  std::vector<Row> rows;
  /// The option that ended the agent's turn.
  int winner = kNone;
};

/// Phase 1 of a step. Scores are computed for whole blocks, and only the few agents that have
/// something to consider are then looked at one by one.
class Decider {
 public:
  Decider(Tile& tile, Actor& actor)
      : tile_(tile),
        actor_(actor),
        planner_(tile, actor),
        open_options_(tile.code.options.size()) {}

  void decide(Trace* trace = nullptr);

 private:
  struct Candidate {
    const Option* option;
    bool critical;
    double score;
    double relief;
  };

  /// An agent waiting for its turn at the world's stocks, with its candidates in order of rank.
  struct Claim {
    int world_lane;
    bool critical;
    double score;
    double paid_minutes;
    int lane;
    std::size_t first;
    std::size_t count;
  };

  void screen(Block& block);
  void drop_covered_drives(Block& block, Word busy) const;
  void choose(Block& block);
  void rank(Seat seat);
  void take_turns();
  void take_turn(Seat seat, std::span<const Candidate> candidates);
  Word available(const Block& block, int action, Word among) const;

  bool traces(const Block& block) const {
    return trace_ != nullptr && trace_->lane / kLanes == block.first / kLanes;
  }
  bool traces(Seat seat) const { return trace_ != nullptr && trace_->lane == seat.in_tile(); }
  void trace_options(Seat seat) const;
  void trace_plans(Seat seat);

  Tile& tile_;
  Actor& actor_;
  Planner planner_;
  Trace* trace_ = nullptr;
  /// The options that someone in the block has, with who has them.
  std::vector<std::pair<const Option*, Word>> open_options_;
  std::size_t open_count_ = 0;
  std::vector<Candidate> candidates_;
  std::vector<Claim> claims_;
};

}  // namespace needsim::detail
