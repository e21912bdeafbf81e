#pragma once

#include <concepts>

#include "state/tile.hpp"

// How work is done on a tile. All that reads the state goes through `make_ready`, which is the one
// place where the inputs that no program computes are brought up to date.
namespace needsim::detail {

/// Work on one block at a time. If it takes `(Tile& hand, Block&)`, it touches only that block and
/// what belongs to that hand, so a crew can share it. If it takes a block alone, one thread does
/// it.
template <class Work>
struct Stage {
  /// Those of the programs that it runs.
  Inputs inputs;
  /// When it happens.
  const double* moment;
  Work work;
};

template <class Work>
Stage(Inputs, const double*, Work) -> Stage<Work>;

/// Computes those of the tile's inputs, for all its blocks at once.
void refresh(Tile& tile, Inputs stale);

/// Makes ready to run what has those inputs, at that moment.
inline void make_ready(Tile& tile, Inputs inputs, const double* moment) {
  tile.set_moment(moment);
  if (const Inputs stale = inputs & ~tile.fresh; stale != 0) [[unlikely]]
    refresh(tile, stale);
}

/// Runs the stages in turn on all blocks. They run fused, so that a large tile passes through the
/// cache only once, unless a later one has to wait for an input that is made from the whole tile.
template <class First, class... Works>
[[gnu::always_inline]] inline void over_blocks(Tile& tile, const Stage<First>& first,
                                               const Stage<Works>&... later) {
  const auto run_fused = [&]<class... Each>(const Stage<Each>&... stages) {
    if constexpr ((std::invocable<Each, Tile&, Block&> && ...)) {
      tile.share_blocks([&](Tile& hand, std::span<Block> blocks) {
        for (Block& block : blocks)
          ((hand.set_moment(stages.moment), stages.work(hand, block)), ...);
      });
    } else {
      for (Block& block : tile.blocks())
        ((tile.set_moment(stages.moment), stages.work(block)), ...);
    }
  };
  if ((later.inputs | ... | 0) == 0) [[likely]] {
    make_ready(tile, first.inputs, first.moment);
    return run_fused(first, later...);
  }
  const auto run_apart = [&](const auto& stage) {
    make_ready(tile, stage.inputs, stage.moment);
    run_fused(stage);
  };
  (run_apart(first), ..., run_apart(later));
}

/// Calls `read(block, frame)` with the frame that holds a query's outputs, for each block that has
/// a lane in the mask `wanted`, or for all.
template <class Read>
void run_query(Tile& tile, const Query& query, const Read& read,
               LaneMask Block::* wanted = &Block::present) {
  make_ready(tile, query.program.inputs, tile.moment());
  tile.prepare(query);
  for (Block& block : tile.blocks()) {
    if (block.*wanted != 0) read(block, tile.run(query, block));
  }
}

}  // namespace needsim::detail
