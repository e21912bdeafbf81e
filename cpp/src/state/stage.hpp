#pragma once

#include "state/tile.hpp"

// How work is done on a tile. All that reads the state goes through `make_ready`, which is the one
// place where the inputs that no program computes are brought up to date.
namespace needsim::detail {

/// Work on one block at a time.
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
  const auto run_on = [&](const auto& stage, Block& block) {
    tile.set_moment(stage.moment);
    stage.work(block);
  };
  if ((later.inputs | ... | 0) == 0) [[likely]] {
    make_ready(tile, first.inputs, first.moment);
    for (Block& block : tile.blocks()) (run_on(first, block), ..., run_on(later, block));
    return;
  }
  const auto run_apart = [&](const auto& stage) {
    make_ready(tile, stage.inputs, stage.moment);
    for (Block& block : tile.blocks()) run_on(stage, block);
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
